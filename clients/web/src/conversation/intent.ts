/** What a chat's message box is being used for, if not a new message. It outlives the chat's screen. */

import type { Message } from "@hubbub/sdk";
import { signal } from "@preact/signals";
import { client } from "../account/session.ts";
import { isMe } from "../chats/describe.ts";
import { askBeforeClosing } from "../lib/unsaved.ts";

export interface Edit {
  message: Message;
  text: string;
}

/** By chat. */
export const edits = signal<Record<string, Edit | undefined>>({});
/** Counts the times that the message box was asked to take the focus. */
export const summons = signal(0);

askBeforeClosing(() => Object.values(edits.peek()).some((edit) => edit && edit.text !== edit.message.text));

export function setEdit(chatId: string, edit: Edit | undefined) {
  edits.value = { ...edits.peek(), [chatId]: edit };
}

export function goToMessageBox() {
  summons.value++;
}

export function replyTo({ chat_id, message_id }: Message) {
  const editing = edits.peek()[chat_id];
  if (editing?.text === editing?.message.text) setEdit(chat_id, undefined);
  client().drafts.update(chat_id, { reply_to_id: message_id });
  goToMessageBox();
}

export const mayEdit = (message: Message) => isMe(message.sender) && !!message.text && !message.forwarded_from;

export function edit(message: Message) {
  setEdit(message.chat_id, { message, text: message.text ?? "" });
  goToMessageBox();
}
