import type { Chat, ChatEntry, Message } from "../generated/types.ts";
import { patched } from "../util/store.ts";
import { requoted } from "./messages.ts";

const SHARED_FIELDS = [
  "title",
  "avatar_url",
  "member_count",
  "admins_only",
  "blocked",
  "requested_of",
  "disappear_seconds",
  "pinned_message_ids",
  "history",
  "managed",
  "external_id",
  "custom",
] as const;

export function isUnread(message: Message, readSeq: number, userId: string): boolean {
  return message.seq > readSeq && message.sender.user_id !== userId && !message.deleted_at;
}

/** The Chat after its next entry. */
export function advanced(before: Chat, entry: ChatEntry, userId: string): Chat {
  const chat: Chat = { ...before, head_seq: entry.seq, role: entry.roles?.[userId] ?? before.role };
  for (const name of SHARED_FIELDS) {
    if (name in entry) Object.assign(chat, { [name]: entry[name] });
  }
  if (entry.system) chat.last_activity_at = entry.system.created_at;
  const { message } = entry;
  if (!message) return chat;
  if (entry.kind === "message") {
    chat.last_activity_at = message.created_at;
    if (chat.requested_of === message.sender.user_id) chat.requested_of = null; // answering a request accepts it
    if (!message.deleted_at) chat.last_message = message;
    if (isUnread(message, chat.read_seq, userId)) {
      chat.unread_count++;
      if (message.mention_ids?.includes(userId)) chat.unread_mentions++;
    }
  } else if (chat.last_message?.seq === message.seq) {
    chat.last_message = message.deleted_at ? null : message;
  } else if (chat.last_message) {
    chat.last_message = requoted(chat.last_message, message);
  }
  return chat;
}

/** Whether an entry changes the Chat in a way that only the server can work out. */
export function needsServer(before: Chat, entry: ChatEntry, userId: string): boolean {
  if (entry.kind === "members" || entry.blocked !== undefined) return true; // the others' marks
  if (entry.requested_of !== undefined) return true; // and those that a request withholds
  const { message } = entry;
  if (entry.kind === "message" && message?.sender.user_id === before.requested_of) return true;
  // An import's message may be older than the chat's last activity, which then stays.
  if (entry.kind === "message" && message && Date.parse(message.created_at) < Date.parse(before.last_activity_at))
    return true;
  const mayChangeMentions = entry.kind === "edit" || entry.kind === "delete";
  if (mayChangeMentions && (before.unread_mentions > 0 || message?.mention_ids?.includes(userId))) return true;
  if (!message?.deleted_at) return false;
  return message.seq > before.read_seq || message.seq >= (before.last_message?.seq ?? 0);
}

/** With the fields that are the person's own taken from `source`. */
export function withOwnState(chat: Chat, source: Chat): Chat {
  const { read_seq, pinned, archived, muted_until, draft, state_version } = source;
  return patched(chat, { read_seq, pinned, archived, muted_until, draft, state_version });
}

export function inListOrder(chats: Iterable<Chat>): Chat[] {
  return Array.from(chats, (chat) => ({ chat, at: Date.parse(chat.last_activity_at) }))
    .sort((a, b) => +b.chat.pinned - +a.chat.pinned || b.at - a.at || (a.chat.chat_id < b.chat.chat_id ? 1 : -1))
    .map(({ chat }) => chat);
}

export type Ticks = "sent" | "delivered" | "read";

/** How far one's own message has got with all the others. Above 100 members it stays `sent`. */
export function ticks(chat: Chat, message: Pick<Message, "seq">): Ticks {
  if (message.seq <= (chat.others_read_seq ?? 0)) return "read";
  return message.seq <= (chat.others_delivered_seq ?? 0) ? "delivered" : "sent";
}
