import { HubbubError, type Outgoing } from "@hubbub/sdk";
import { useEffect, useRef, useState } from "preact/hooks";
import { client, isOnline, live } from "../account/session.ts";
import { chatName, maySend } from "../chats/describe.ts";
import { explain } from "../lib/errors.ts";
import { clockTime } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { currentPath, navigate } from "../lib/router.tsx";
import { Attachments } from "../media/attachments.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { toast } from "../ui/toasts.tsx";
import { draftIn, LocalFiles } from "./draft.tsx";
import { goToMessageBox } from "./intent.ts";
import { Ticks } from "./ticks.tsx";

/** Most messages have gone by then, and need no button. */
const SLOW_MS = 2000;

export const unsentIn = (chatId: string) => live("outbox").filter((item) => item.chat_id === chatId);

const Action = ({ label, run }: { label: string; run: () => unknown }) => (
  <button type="button" class="link" onClick={run}>
    {label}
  </button>
);

function Actions({ item: { client_id, chat_id, content, error } }: { item: Outgoing }) {
  const { outbox, drafts } = client();
  const chat = live("chats").get(chat_id);
  const mayTakeBack = chat && maySend(chat) && !content.attachments?.length;
  const discard = <Action label="Discard" run={() => outbox.discard(client_id)} />;
  function takeBack() {
    drafts.takeBack(client_id);
    goToMessageBox();
  }
  if (!error)
    return <small class="send-failure">{mayTakeBack ? <Action label="Cancel" run={takeBack} /> : discard}</small>;
  return (
    <small class="line wrap send-failure" role="alert">
      <span class="alarming">{chat ? explain(new HubbubError(error)) : "You’re no longer in this chat."}</span>
      {chat && isOffered("message.send") && <Action label="Retry" run={() => outbox.retry(client_id)} />}
      {mayTakeBack && <Action label="Edit" run={takeBack} />}
      {discard}
    </small>
  );
}

function Queued({ item }: { item: Outgoing }) {
  const { content, files, created_at, status, error } = item;
  const [isSlow, setIsSlow] = useState(!isOnline.peek());
  useEffect(() => {
    const timer = setTimeout(() => setIsSlow(true), SLOW_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <article class="message mine ends unsent" data-row>
      <div class="bubble">
        <Attachments files={content.attachments ?? []} />
        <LocalFiles files={files} />
        {content.text && <RichText text={content.text} />}
        <span class="meta">
          {clockTime(created_at)}
          <Ticks state={status} />
        </span>
      </div>
      {(isSlow || error) && <Actions item={item} />}
    </article>
  );
}

export const Unsent = ({ chatId }: { chatId: string }) =>
  unsentIn(chatId).map((item) => <Queued key={item.client_id} item={item} />);

/** The draft of a chat that has no message box any longer. */
export function StrandedDraft({ chatId }: { chatId: string }) {
  const { text, files } = draftIn(chatId);
  if (!text && !files.length) return null;
  return (
    <article class="message mine ends unsent" data-row>
      <div class="bubble">
        <LocalFiles files={files} />
        <RichText text={text} />
        <span class="meta">Draft</span>
      </div>
      <small class="send-failure">
        <Action label="Discard" run={() => client().drafts.discard(chatId)} />
      </small>
    </article>
  );
}

/** Tells of a message that fails while its chat is not on screen. */
export function SendFailures() {
  const outbox = live("outbox");
  const pendingIds = useRef(new Set<string>());
  useEffect(() => {
    for (const { client_id, chat_id, status } of outbox) {
      const [path, chat] = [`/chats/${chat_id}`, client().state.chats.get(chat_id)];
      if (status !== "failed" || !pendingIds.current.has(client_id) || currentPath() === path) continue;
      toast(`A message${chat ? ` to ${chatName(chat)}` : ""} wasn’t sent.`, {
        label: "View",
        run: () => navigate(path),
      });
    }
    pendingIds.current = new Set(outbox.flatMap(({ client_id, status }) => (status === "pending" ? client_id : [])));
  }, [outbox]);
  return null;
}
