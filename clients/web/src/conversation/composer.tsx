import type { Chat } from "@hubbub/sdk";
import type { Signal } from "@preact/signals";
import { Check, Mic, Paperclip, Pencil, Reply, SendHorizontal, Smile, X } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, client } from "../account/session.ts";
import { preview } from "../chats/describe.ts";
import { nameOf } from "../lib/names.ts";
import { isSendKey, isTouchScreen } from "../lib/page.ts";
import { Recorder } from "../media/recorder.tsx";
import { FileButton, UploadTray } from "../media/upload-tray.tsx";
import { Button } from "../ui/buttons.tsx";
import { ALL_EMOJI, EmojiChoices } from "../ui/emoji.tsx";
import { GrowingText } from "../ui/forms.tsx";
import { openPopup } from "../ui/menu.tsx";
import { attempt } from "../ui/toasts.tsx";
import { draftOf, saveDraft, setDraft } from "./drafts.ts";
import { edit, type Intent, mayEdit } from "./intent.ts";
import { useMentions } from "./mentions.tsx";
import { send, uploadsFor } from "./sending.ts";

const DRAFT_PAUSE_MS = 2000;
/** The server's limit, which counts code points. */
const MOST_CHARACTERS = 16_000;

function IntentNotice({ intent: { kind, message }, onCancel }: { intent: NonNullable<Intent>; onCancel: () => void }) {
  return (
    <div class="line intent">
      {kind === "edit" ? <Pencil class="accent" /> : <Reply class="accent" />}
      <span class="lines grow">
        <strong class="accent clip">{kind === "edit" ? "Editing" : `Replying to ${nameOf(message.sender)}`}</strong>
        <span class="clip soft">{preview(message).slice(0, 200)}</span>
      </span>
      <Button icon={X} label="Cancel" onClick={onCancel} />
    </div>
  );
}

export function Composer({ chat, intent }: { chat: Chat; intent: Signal<Intent> }) {
  const { chat_id } = chat;
  const box = useRef<HTMLTextAreaElement>(null);
  const [revision, setRevision] = useState("");
  const [isRecording, setIsRecording] = useState(false);
  const current = intent.value;
  const editing = current?.kind === "edit" ? current.message : undefined;
  const draft = draftOf(chat);
  const text = editing ? revision : draft;
  const uploads = uploadsFor(chat_id);
  const canSend = !!text.trim() || (!editing && uploads.items.value.length > 0);
  const mentions = useMentions(chat, text, setText);

  useLayoutEffect(() => {
    if (current?.kind === "edit") setRevision(current.message.text ?? "");
    if (current || !isTouchScreen()) box.current?.focus();
  }, [current]);
  useEffect(() => {
    const timer = setTimeout(() => saveDraft(chat_id), DRAFT_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [chat_id, draft]);
  useEffect(() => () => void saveDraft(chat_id), [chat_id]);

  function setText(next: string) {
    if (editing) return setRevision(next);
    setDraft(chat_id, next);
    client().chats.setTyping(chat_id, !!next);
  }
  function clearIntent() {
    intent.value = undefined;
  }
  async function submit() {
    if (!canSend) return;
    if ([...text.trim()].length > MOST_CHARACTERS)
      throw new Error(`A message holds at most ${MOST_CHARACTERS.toLocaleString()} characters.`);
    if (!editing) {
      send(chat_id, {
        text: text.trim() || undefined,
        reply_to_id: current?.message.message_id,
        mention_ids: mentions.ids(),
      });
      setDraft(chat_id, "");
    } else if (text.trim() !== editing.text) {
      await call("message.edit", { chat_id, message_id: editing.message_id, text: text.trim() });
    }
    clearIntent();
    box.current?.focus();
  }
  function sendVoiceNote(recording: File) {
    uploads.add([recording]);
    send(chat_id, { reply_to_id: current?.message.message_id });
    clearIntent();
  }
  function insert(emoji: string) {
    if (!box.current) return;
    box.current.setRangeText(emoji, box.current.selectionStart, box.current.selectionEnd, "end");
    setText(box.current.value);
    box.current.focus();
  }
  function onKeyDown(event: KeyboardEvent) {
    const latestOwn =
      event.key === "ArrowUp" && !text && client().state.timelines.get(chat_id)?.messages.findLast(mayEdit);
    if (mentions.takeKey(event)) return event.preventDefault();
    if (isSendKey(event)) void attempt(submit);
    else if (event.key === "Escape") clearIntent();
    else if (latestOwn) edit(latestOwn, intent);
    else return;
    event.preventDefault();
  }
  return (
    <div class="composer">
      {mentions.list}
      {current && <IntentNotice intent={current} onCancel={clearIntent} />}
      <UploadTray uploads={uploads} />
      {isRecording ? (
        <Recorder onRecorded={sendVoiceNote} onEnd={() => setIsRecording(false)} />
      ) : (
        <div class="composer-line">
          <FileButton
            icon={Paperclip}
            label="Attach files"
            multiple
            disabled={!!editing}
            onFiles={(files) => uploads.add(files)}
          />
          <GrowingText
            box={box}
            label="Message"
            value={text}
            onChange={setText}
            onKeyDown={onKeyDown}
            onPaste={(event) => uploads.takePasted(event)}
          />
          <Button
            class="wide-only"
            icon={Smile}
            label="Emoji"
            onClick={(event) => openPopup(event, "Emoji", <EmojiChoices emoji={ALL_EMOJI} onPick={insert} />)}
          />
          {canSend || editing ? (
            <Button
              kind="primary"
              icon={editing ? Check : SendHorizontal}
              label={editing ? "Save" : "Send"}
              disabled={!canSend}
              onClick={submit}
            />
          ) : (
            <Button icon={Mic} label="Record a voice note" onClick={() => setIsRecording(true)} />
          )}
        </div>
      )}
    </div>
  );
}
