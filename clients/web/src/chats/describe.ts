import type { CallSummary, Chat, Message, SystemEvent, UserCard } from "@hubbub/sdk";
import { live, me } from "../account/session.ts";
import { whyUnanswered } from "../calls/outcome.ts";
import { now } from "../lib/clock.ts";
import { duration } from "../lib/format.ts";
import { nameOf } from "../lib/names.ts";
import { isOffered } from "../lib/offered.ts";
import { givenName } from "../media/file-names.ts";

const NAMES = new Intl.ListFormat("en");
export const FILE_KINDS: Record<string, string> = {
  image: "📷 Photo",
  video: "🎬 Video",
  audio: "🎤 Voice note",
  file: "📎 File",
};
export const LIFETIMES = [
  [0, "Off"],
  [3600, "1 hour"],
  [86_400, "1 day"],
  [604_800, "1 week"],
  [7_776_000, "90 days"],
] as const;

export const isMe = (user: UserCard) => user.user_id === me().user_id;
/** Whatever the app's back end does in a chat is done by this card. */
export const isBackEnd = (user: UserCard) => user.user_id === "system";
export const chatName = (chat: Chat) => (chat.peer ? nameOf(chat.peer) : (chat.title ?? "Group"));
/** A message request that waits for this person's answer. */
export const isRequest = (chat: Chat) => chat.requested_of === me().user_id;
export const isMuted = (chat: Chat) => !!chat.muted_until && Date.parse(chat.muted_until) > now();
export const mayManage = (chat: Chat) => !chat.blocked && (chat.chat_type === "private" || chat.role === "admin");
export const mayPost = (chat: Chat) => !chat.blocked && (!chat.admins_only || chat.role === "admin");
export const maySend = (chat: Chat) => mayPost(chat) && isOffered("message.send");
export const mayCall = (chat: Chat) => mayPost(chat) && !chat.requested_of;
export const lifetime = (seconds: number) => LIFETIMES.find(([each]) => each === seconds)?.[1] ?? duration(seconds);

export const chatsNamed = (query: string) =>
  live("chatList").filter((chat) =>
    `${chatName(chat)} ${chat.peer?.username ?? ""}`.toLowerCase().includes(query.toLowerCase()),
  );

export function typingText(users: readonly UserCard[] | undefined, chat: Chat): string | undefined {
  if (!users?.length) return undefined;
  if (chat.peer) return "typing…";
  if (users.length > 2) return "Several people are typing…";
  return `${NAMES.format(users.map((user) => nameOf(user)))} ${users.length > 1 ? "are" : "is"} typing…`;
}

export function preview(message: Message): string {
  if (message.system_event) return systemText(message, message.system_event);
  if (message.deleted_at) return "Message deleted";
  const [file] = message.attachments;
  const name = file && givenName(file);
  if (!file && !message.text && message.custom) return "📋 Details";
  return (
    message.text ||
    (name ? `${file.type === "audio" ? "🎵" : "📎"} ${name}` : (FILE_KINDS[message.message_type] ?? "Message"))
  );
}

function callText(call: CallSummary, isMine: boolean): string {
  const kind = call.call_type === "video" ? "Video call" : "Voice call";
  if (call.duration_seconds !== null) return `${kind} · ${duration(call.duration_seconds)}`;
  if (isMine || call.status === "declined") return `${kind} · ${whyUnanswered(call).toLowerCase()}`;
  return `Missed ${kind.toLowerCase()}`;
}

function settingsText({ title, avatar_url, admins_only, history, disappear_seconds: seconds }: SystemEvent): string {
  const changes = [
    title !== undefined && (title ? `named the group “${title}”` : "removed the group’s name"),
    avatar_url !== undefined && `${avatar_url ? "changed" : "removed"} the group’s picture`,
    admins_only !== undefined && `let ${admins_only ? "only admins" : "everyone"} send messages`,
    history !== undefined &&
      (history === "all" ? "let new members read earlier messages" : "hid earlier messages from new members"),
    seconds !== undefined &&
      (seconds ? `set messages to disappear after ${lifetime(seconds)}` : "turned off disappearing messages"),
  ];
  return NAMES.format(changes.filter((change) => change !== false)) || "changed the chat’s details";
}

function systemText({ sender, text }: Message, event: SystemEvent): string {
  if (event.event === "notice") return text ?? "A notice that has been removed";
  if (event.call) return callText(event.call, isMe(sender));
  const others = NAMES.format(event.users.map((user) => (isMe(user) ? "you" : nameOf(user))));
  const deeds: Record<string, string> = {
    created: "started this chat",
    members_added: `added ${others}`,
    member_joined: "joined",
    member_left: "left",
    member_removed: `removed ${others}`,
    role_changed: `made ${others} ${Object.values(event.roles ?? {}).includes("admin") ? "an admin" : "an ordinary member"}`,
    settings_changed: settingsText(event),
    message_pinned: "pinned a message",
  };
  return `${isMe(sender) ? "You" : nameOf(sender)} ${deeds[event.event] ?? "changed the chat"}`;
}
