import type { ChatEntry, Message } from "../generated/types.ts";
import { patched } from "../util/store.ts";

type Messages = readonly Message[];

export const PAGE_SIZE = 50;

/** An unbroken part of a chat's history, oldest first. */
export interface Stretch {
  readonly messages: Messages;
  readonly hasOlder: boolean;
  readonly hasNewer: boolean;
}

/** Whether a new message with this seq belongs in the stretch. A replayed one may lie before it. */
export function reaches({ messages, hasOlder, hasNewer }: Stretch, seq: number): boolean {
  return !hasNewer && (!hasOlder || seq >= (messages[0]?.seq ?? 0));
}

/** The same array if no message changes. */
export function rewritten(messages: Messages, change: (message: Message) => Message): Messages {
  const changed = messages.map(change);
  return changed.some((message, at) => message !== messages[at]) ? changed : messages;
}

/** With its quote brought up to date, if it quotes `target`. */
export function requoted(message: Message, target: Message): Message {
  const quote = message.reply_to;
  if (quote?.message_id !== target.message_id) return message;
  const reply_to = patched(quote, { text: target.text, message_type: target.message_type });
  return patched(message, { reply_to });
}

/** Where a seq is, or would go. */
function placeOf(messages: Messages, seq: number): number {
  let [low, high] = [0, messages.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((messages[middle] as Message).seq < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

function findMessage(messages: Messages, seq: number): Message | undefined {
  const message = messages[placeOf(messages, seq)];
  return message?.seq === seq ? message : undefined;
}

function put(messages: Messages, message: Message): Messages {
  const [copy, at] = [[...messages], placeOf(messages, message.seq)];
  copy.splice(at, messages[at]?.seq === message.seq ? 1 : 0, message);
  return copy;
}

/** Adds a copy from an event or an ack, unless a later one is held. Such a copy does not know the viewer's reaction. */
export function withMessage(messages: Messages, message: Message): Messages {
  const held = findMessage(messages, message.seq);
  if (held && held.updated_seq >= message.updated_seq) return messages;
  return put(
    messages,
    held?.my_reaction && !message.deleted_at ? { ...message, my_reaction: held.my_reaction } : message,
  );
}

/** Adds a page of history, whose copies do know it. */
export function withPage(messages: Messages, page: Messages): Messages {
  const bySeq = new Map(messages.map((message) => [message.seq, message]));
  for (const message of page) {
    if ((bySeq.get(message.seq)?.updated_seq ?? 0) <= message.updated_seq) bySeq.set(message.seq, message);
  }
  return [...bySeq.values()].sort((a, b) => a.seq - b.seq);
}

/** Safe to apply twice. New messages are added only if `atEnd`; changes reach only those held. */
export function withEntry(before: Messages, entry: ChatEntry, atEnd: boolean, userId: string): Messages {
  let messages = before;
  const { message, system } = entry;
  if (system && atEnd) messages = withMessage(messages, system);
  if (!message) return messages;
  if (findMessage(messages, message.seq) || (atEnd && entry.kind === "message"))
    messages = withMessage(messages, message);
  const held = findMessage(messages, message.seq);
  if (entry.kind === "reaction" && entry.actor?.user_id === userId && held && !held.deleted_at) {
    const { my_reaction, ...rest } = held;
    if ((my_reaction ?? null) !== entry.emoji) {
      messages = put(messages, entry.emoji ? { ...rest, my_reaction: entry.emoji } : rest);
    }
  }
  if (entry.kind === "edit" || entry.kind === "delete") {
    messages = rewritten(messages, (other) => requoted(other, held ?? message));
  }
  return messages;
}
