/** What a chat's message box is being used for, if not a new message. It outlives the chat's screen. */

import type { Message } from "@hubbub/sdk";
import { signal } from "@preact/signals";
import { client, me } from "../account/session.ts";
import { isMe } from "../chats/describe.ts";
import { isOffered } from "../lib/offered.ts";
import { askBeforeClosing, keepText, keptText } from "../lib/unsaved.ts";
import { confirmThen } from "../ui/dialogs.tsx";

export interface Edit {
  message: Message;
  text: string;
}

/** By chat. */
export const edits = signal<Record<string, Edit | undefined>>({});
/** Counts the times that the message box was asked to take the focus. */
export const summons = signal(0);

const isChanged = (edit: Edit | undefined) => edit?.text !== edit?.message.text;

askBeforeClosing(() => Object.values(edits.peek()).some(isChanged));

export function setEdit(chatId: string, edit: Edit | undefined) {
  edits.value = { ...edits.peek(), [chatId]: edit };
  // A disappearing message's text must not outlast it on the device.
  const isKept = edit && isChanged(edit) && !edit.message.expires_at;
  keepText(me().user_id, `edit in ${chatId}`, isKept ? `${edit.message.message_id} ${edit.text}` : undefined);
}

/** Asks first if that would lose a change. */
export function leaveEdit(chatId: string, then = () => setEdit(chatId, undefined)) {
  if (!isChanged(edits.peek()[chatId])) then();
  else confirmThen("Discard your edit?", "The message stays as it was.", "Discard", then);
}

export function goToMessageBox() {
  summons.value++;
}

export function replyTo({ chat_id, message_id }: Message) {
  if (!isChanged(edits.peek()[chat_id])) setEdit(chat_id, undefined);
  client().drafts.update(chat_id, { reply_to_id: message_id });
  goToMessageBox();
}

export const mayEdit = (message: Message) =>
  isMe(message.sender) && !!message.text && !message.forwarded_from && isOffered("message.edit");

export function edit(message: Message) {
  const { chat_id, message_id } = message;
  const [id, ...words] = keptText(me().user_id, `edit in ${chat_id}`)?.split(" ") ?? [];
  const begin = () => {
    setEdit(chat_id, { message, text: id === message_id ? words.join(" ") : (message.text ?? "") });
    setTimeout(goToMessageBox); // after a dialog has given the focus back
  };
  if (edits.peek()[chat_id]?.message.message_id === message_id) goToMessageBox();
  else leaveEdit(chat_id, begin);
}
