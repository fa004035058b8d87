import type { Chat, Notification, NotificationPreferences, QuietHours } from "./generated/types.ts";

/** By the start of a `loc_key`: what is said in place of a preview. */
const WITHOUT_PREVIEW: Record<string, (args: string[]) => string> = {
  message: ([sender]) => `${sender}: New message`,
  group_message: ([sender, group]) => `${sender} in ${group}: New message`,
  group_mention: ([sender, group]) => `${sender} mentioned you in ${group}: New message`,
  custom: () => "New notification",
};

export interface AlertSetting {
  preferences: NotificationPreferences;
  /** The chat that the notification is about, if any. */
  chat: Chat | undefined;
  /** From `hubbub.now()`. */
  now: number;
}

/**
 * What an open app may say aloud or show over other windows, or null if it must stay silent.
 * Sockets get every notification, and confirming one stops its push, so the app has to follow the rules of pushes.
 */
export function alertText(notification: Notification, setting: AlertSetting): string | null {
  const { notification_type, read_at, loc_key, loc_args, text, meta, title, category } = notification;
  if (read_at || !mayAlert(notification_type, setting, "seq" in meta)) return null;
  if (category && setting.preferences.categories[category] === false) return null;
  if (setting.preferences.show_previews) return title ? `${title}: ${text}` : text;
  const hidden = Object.entries(WITHOUT_PREVIEW).find(([start]) => loc_key.startsWith(start));
  return hidden?.[1](loc_args) ?? text;
}

/** Whether a call may ring aloud. */
export function mayRing(setting: AlertSetting): boolean {
  return mayAlert("call_incoming", setting, false);
}

function mayAlert(type: string, { preferences, chat, now }: AlertSetting, isMessage: boolean): boolean {
  const { push, mentions_in_muted_chats, quiet_hours, calls_in_quiet_hours } = preferences;
  if (type === "call_cancelled") return false;
  if (isQuiet(quiet_hours, now) && !(type === "call_incoming" && calls_in_quiet_hours)) return false;
  const isOn = push[type] !== false;
  if (!isMessage) return isOn;
  const isMuted = !!chat?.muted_until && Date.parse(chat.muted_until) > now;
  const asMention = type === "mention" && isOn && (mentions_in_muted_chats || !isMuted);
  return asMention || (push.message !== false && !isMuted);
}

function isQuiet(hours: QuietHours | null, now: number): boolean {
  if (!hours) return false;
  const { start, end, time_zone: timeZone } = hours;
  const time = new Date(now).toLocaleTimeString("en-GB", { timeZone, hour: "2-digit", minute: "2-digit" });
  return start < end ? start <= time && time < end : start <= time || time < end;
}
