import type { Chat } from "@hubbub/sdk";
import { isOnline, live } from "../account/session.ts";
import { Avatar, UserAvatar } from "../ui/avatar.tsx";
import { chatName } from "./describe.ts";

export function ChatAvatar({ chat, size }: { chat: Chat; size: number }) {
  if (!chat.peer) return <Avatar id={chat.chat_id} name={chatName(chat)} url={chat.avatar_url} size={size} />;
  return (
    <UserAvatar
      user={chat.peer}
      size={size}
      online={isOnline.value && live("presence").get(chat.peer.user_id)?.status === "online"}
    />
  );
}
