import type { Chat, Input } from "@hubbub/sdk";
import { Archive, ArchiveRestore, Bell, BellOff, CheckCheck, Pin, PinOff } from "lucide-preact";
import { client } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { now } from "../lib/clock.ts";
import type { MenuItems } from "../ui/menu.tsx";
import { isMuted } from "./describe.ts";

const HOUR = 3_600_000;
const CENTURY = 876_000 * HOUR;

/** What a person sets for themselves alone. */
export function ownOptions(chat: Chat): MenuItems {
  const { chat_id, pinned, archived } = chat;
  const set = (state: Omit<Input<"chat.state.update">, "chat_id">) => call("chat.state.update", { chat_id, ...state });
  const mute = (milliseconds: number) => () => set({ muted_until: new Date(now() + milliseconds).toISOString() });
  const muting = isMuted(chat)
    ? [{ label: "Unmute", icon: Bell, run: () => set({ muted_until: null }) }]
    : [
        { label: "Mute for 8 hours", icon: BellOff, run: mute(8 * HOUR) },
        { label: "Mute always", icon: BellOff, run: mute(CENTURY) },
      ];
  const settings = [
    { label: pinned ? "Unpin chat" : "Pin chat", icon: pinned ? PinOff : Pin, run: () => set({ pinned: !pinned }) },
    ...muting,
    {
      label: archived ? "Unarchive" : "Archive",
      icon: archived ? ArchiveRestore : Archive,
      run: () => set({ archived: !archived }),
    },
  ];
  return [
    chat.unread_count > 0 && {
      label: "Mark as read",
      icon: CheckCheck,
      needs: "chat.read",
      run: () => client().chats.markRead(chat_id),
    },
    ...settings.map((item) => ({ ...item, needs: "chat.state.update" as const })),
  ];
}
