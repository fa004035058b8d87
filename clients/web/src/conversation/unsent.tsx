import type { Outgoing } from "@hubbub/sdk";
import { client, live } from "../account/session.ts";
import { clockTime } from "../lib/format.ts";
import { Attachments } from "../media/attachments.tsx";
import { UploadTray } from "../media/upload-tray.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { returnToDraft } from "./drafts.ts";
import { uploading } from "./sending.ts";
import { Ticks } from "./ticks.tsx";

const queuedIn = (chatId: string) => live("outbox").filter((item) => item.chat_id === chatId);
const uploadingIn = (chatId: string) => uploading.value.filter((item) => item.chatId === chatId);

export const unsentIds = (chatId: string) => [
  ...queuedIn(chatId).map((item) => item.client_id),
  ...uploadingIn(chatId).map((item) => item.id),
];

function Queued({ item: { client_id, chat_id, content, created_at, status, error } }: { item: Outgoing }) {
  const { outbox } = client();
  function edit() {
    returnToDraft(chat_id, content.text ?? "");
    outbox.discard(client_id);
  }
  return (
    <article class="message mine ends unsent">
      <div class="bubble">
        <Attachments files={content.attachments ?? []} />
        {content.text && <RichText text={content.text} />}
        <span class="meta">
          {clockTime(created_at)}
          <Ticks state={status} />
        </span>
      </div>
      {error && (
        <small class="line wrap send-failure" role="alert">
          <span class="alarming">{error.message.replaceAll("`", "")}</span>
          <button type="button" class="link" onClick={() => outbox.retry(client_id)}>
            Retry
          </button>
          {!content.attachments?.length && (
            <button type="button" class="link" onClick={edit}>
              Edit
            </button>
          )}
          <button type="button" class="link" onClick={() => outbox.discard(client_id)}>
            Discard
          </button>
        </small>
      )}
    </article>
  );
}

export function Unsent({ chatId }: { chatId: string }) {
  return (
    <>
      {queuedIn(chatId).map((item) => (
        <Queued key={item.client_id} item={item} />
      ))}
      {uploadingIn(chatId).map(({ id, content, uploads }) => (
        <article key={id} class="message mine ends unsent">
          <div class="bubble">
            <UploadTray uploads={uploads} />
            {content.text && <RichText text={content.text} />}
            {uploads.completed() && (
              <span class="meta">
                <Ticks state="pending" />
              </span>
            )}
          </div>
        </article>
      ))}
    </>
  );
}
