import type { Chat, Message } from "@hubbub/sdk";
import { Check, type LucideIcon, Mic, Paperclip, Pencil, Reply, SendHorizontal, Smile, X } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { client } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { preview } from "../chats/describe.ts";
import { useMessage } from "../chats/living.ts";
import { useLatest } from "../lib/hooks.ts";
import { nameOf } from "../lib/names.ts";
import { isOffered } from "../lib/offered.ts";
import { isSendKey, isTouchScreen } from "../lib/page.ts";
import { TO_UPLOAD } from "../media/needs.ts";
import { Recorder } from "../media/recorder.tsx";
import { FileButton } from "../media/upload-tray.tsx";
import { pastedFiles } from "../media/uploads.ts";
import { Button } from "../ui/buttons.tsx";
import { ALL_EMOJI, EmojiChoices } from "../ui/emoji.tsx";
import { GrowingText } from "../ui/forms.tsx";
import { openPopup } from "../ui/menu.tsx";
import { attempt, toast } from "../ui/toasts.tsx";
import { attach, draftIn, LocalFiles } from "./draft.tsx";
import { type Edit, edit, edits, goToMessageBox, leaveEdit, mayEdit, setEdit, summons } from "./intent.ts";
import { useMentions } from "./mentions.tsx";

/** The server's limit, which counts code points. */
const MOST_CHARACTERS = 16_000;

function Notice(props: { icon: LucideIcon; title: string; message?: Message | null; onCancel: () => void }) {
  return (
    <div class="line intent">
      <props.icon class="accent" />
      <span class="lines grow">
        <strong class="accent clip">{props.title}</strong>
        <span class="clip soft">
          {props.message === null ? "The message has gone." : props.message && preview(props.message).slice(0, 200)}
        </span>
      </span>
      <Button icon={X} label="Cancel" onClick={props.onCancel} />
    </div>
  );
}

function ReplyNotice({ chatId, messageId, onCancel }: { chatId: string; messageId: string; onCancel: () => void }) {
  const message = useMessage(chatId, messageId);
  useEffect(() => {
    // The server would refuse a reply to it.
    if (message === null) client().drafts.update(chatId, { reply_to_id: null });
  }, [chatId, message]);
  const title = message ? `Replying to ${nameOf(message.sender)}` : "Replying";
  return <Notice icon={Reply} title={title} message={message} onCancel={onCancel} />;
}

function EditNotice({ editing: { message: before, text }, onCancel }: { editing: Edit; onCancel: () => void }) {
  const { chat_id } = before;
  const message = useMessage(chat_id, before.message_id);
  const keepRevision = useLatest(() => {
    const revised = text === before.text ? "" : text;
    if (revised) client().drafts.update(chat_id, { text: [revised, draftIn(chat_id).text].filter(Boolean).join("\n") });
    toast(`The message has gone.${revised && " What you wrote is in the message box."}`);
    setEdit(chat_id, undefined);
  });
  useEffect(() => void (message === null && keepRevision.current()), [message, keepRevision]);
  return <Notice icon={Pencil} title="Editing" message={message} onCancel={onCancel} />;
}

export function Composer({ chat }: { chat: Chat }) {
  const { chat_id } = chat;
  const { drafts, outbox, chats } = client();
  const box = useRef<HTMLTextAreaElement>(null);
  const [isRecording, setIsRecording] = useState(false);
  const editing = edits.value[chat_id];
  const draft = draftIn(chat_id);
  const { reply_to_id } = draft;
  const text = editing ? editing.text : draft.text;
  const hasFiles = (editing ? editing.message.attachments : draft.files).length > 0;
  const canSend = !!text.trim() || hasFiles || !!editing?.message.custom;
  const mentions = useMentions(chat, text, setText);

  const atFirst = useRef(summons.peek()).current;
  useLayoutEffect(() => {
    if (summons.value !== atFirst || !isTouchScreen()) box.current?.focus();
  }, [summons.value, atFirst]);

  function setText(text: string) {
    if (editing) return setEdit(chat_id, { ...editing, text });
    drafts.update(chat_id, { text });
    chats.setTyping(chat_id, !!text);
  }
  function cancel() {
    box.current?.focus();
    if (editing) leaveEdit(chat_id);
    else drafts.update(chat_id, { reply_to_id: null });
  }
  function endRecording() {
    setIsRecording(false);
    if (!isTouchScreen()) goToMessageBox();
  }
  async function submit() {
    if (!canSend) return;
    if ([...text.trim()].length > MOST_CHARACTERS)
      throw new Error(`A message holds at most ${MOST_CHARACTERS.toLocaleString()} characters.`);
    box.current?.focus();
    const mentions_from_text = !chat.peer;
    if (!editing) return void drafts.send(chat_id, { mentions_from_text });
    const { message } = editing;
    if (text.trim() !== message.text)
      await call("message.edit", { chat_id, message_id: message.message_id, text: text.trim(), mentions_from_text });
    setEdit(chat_id, undefined);
  }
  function sendVoiceNote(recording: File) {
    void outbox.send(chat_id, { files: [recording], reply_to_id });
    drafts.update(chat_id, { reply_to_id: null });
  }
  function keepVoiceNote(recording: File) {
    drafts.attach(chat_id, [recording]);
    toast("Your recording is kept in that chat’s message box.");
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
    else if (event.key === "Escape" && !event.isComposing) cancel();
    else if (latestOwn) edit(latestOwn);
    else return;
    event.preventDefault();
  }
  return (
    <div class="composer">
      {mentions.list}
      {editing ? (
        <EditNotice editing={editing} onCancel={cancel} />
      ) : (
        reply_to_id && <ReplyNotice chatId={chat_id} messageId={reply_to_id} onCancel={cancel} />
      )}
      {!editing && <LocalFiles files={draft.files} onRemove={(id) => drafts.detach(chat_id, id)} />}
      {isRecording ? (
        <Recorder onRecorded={sendVoiceNote} onInterrupted={keepVoiceNote} onEnd={endRecording} />
      ) : (
        <div class="composer-line">
          <FileButton
            icon={Paperclip}
            label="Attach files"
            multiple
            disabled={!!editing}
            onFiles={(files) => attach(chat_id, files)}
          />
          <GrowingText
            box={box}
            label="Message"
            value={text}
            onChange={setText}
            onKeyDown={onKeyDown}
            onPaste={(event) => editing || pastedFiles(event, (files) => attach(chat_id, files))}
            {...mentions.boxProps}
          />
          <Button
            class="wide-only"
            icon={Smile}
            label="Emoji"
            onClick={(event) => openPopup(event, "Emoji", <EmojiChoices emoji={ALL_EMOJI} onPick={insert} />)}
          />
          {canSend || editing || !isOffered(TO_UPLOAD) ? (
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
