import type { Message } from "@hubbub/sdk";
import type { Signal } from "@preact/signals";
import { isMe } from "../chats/describe.ts";

/** What the message box is being used for, if not a new message. */
export type Intent = { kind: "reply" | "edit"; message: Message } | undefined;

export function replyTo(message: Message, intent: Signal<Intent>) {
  intent.value = { kind: "reply", message };
}

export const mayEdit = (message: Message) => isMe(message.sender) && !!message.text && !message.forwarded_from;

export function edit(message: Message, intent: Signal<Intent>) {
  intent.value = { kind: "edit", message };
}
