import { type AlertSetting, alertText, mayRing, type Notification as Notice } from "@hubbub/sdk";
import { useEffect } from "preact/hooks";
import { client, isOnline, useEvent } from "../account/session.ts";
import { fetched } from "../cache/queries.ts";
import { now } from "../lib/clock.ts";
import { isPageVisible } from "../lib/page.ts";
import { currentPath, navigate } from "../lib/router.tsx";
import { toast } from "../ui/toasts.tsx";
import { isActivity, screenOf } from "./activity.tsx";
import { closeDeleted, closeSettled, showInSystem } from "./shown.ts";
import { chime, ring } from "./sounds.ts";
import { isPushOn, renewPush } from "./web-push.ts";

const FRESH_MS = 60_000;
const MOST_REMEMBERED = 500;
/** A new socket is sent what it missed, which the badges already show. */
let listeningSince = 0;
const announced = new Map<string, number>();

/** Read each time, since no event tells of a change on another device. */
async function settingFor(chatId: unknown): Promise<AlertSetting> {
  const preferences = await fetched("notification.preferences.get", {});
  return { preferences, chat: client().state.chats.get(String(chatId)), now: now() };
}

function isNews({ notification_id, version, read_at, created_at }: Notice): boolean {
  const isOld = read_at || now() - Date.parse(created_at) > Math.min(performance.now() - listeningSince, FRESH_MS);
  if (isOld || version <= (announced.get(notification_id) ?? 0)) return false;
  announced.set(notification_id, version);
  const [oldest] = announced.keys();
  if (oldest && announced.size > MOST_REMEMBERED) announced.delete(oldest);
  return true;
}

async function announce(heard: Notice) {
  await client().ready(); // which sets the clock
  const screen = screenOf(heard);
  const isInView = () => isPageVisible.value && screen.split("?")[0] === currentPath();
  if (heard.notification_type === "call_cancelled" || !isNews(heard) || isInView()) return;
  const setting = await settingFor(heard.meta.chat_id);
  // It may have been read or withdrawn meanwhile.
  const notice = client().state.notifications.items.find((each) => each.notification_id === heard.notification_id);
  const text = notice && alertText(notice, setting);
  if (!text || isInView()) return;
  if (!isPageVisible.value) return isPushOn.value ? showInSystem(notice, text) : chime();
  if (notice.notification_type === "message") chime();
  if (isActivity(notice) && currentPath() !== "/activity") toast(text, { label: "View", run: () => navigate(screen) });
}

/** Rings for an incoming call, unless the settings forbid it. The call shows either way. */
export function useRinging(chatId: string) {
  useEffect(() => {
    const stopping = settingFor(chatId)
      .then(mayRing, () => true)
      .then((isAllowed) => (isAllowed ? ring("incoming") : undefined));
    return () => void stopping.then((stop) => stop?.());
  }, [chatId]);
}

const tidy = () => closeSettled().catch(() => {}); // the next connection tries again

export function Alerts() {
  const online = isOnline.value;
  useEvent("notification", (notice) => announce(notice).catch(() => {}));
  useEvent("notification", ({ notification_type }) => notification_type === "call_cancelled" && tidy());
  useEvent("notification.state", tidy);
  useEvent("entry", closeDeleted);
  useEffect(() => {
    listeningSince = performance.now();
  }, []);
  useEffect(() => {
    if (!online) return;
    renewPush().catch(() => {});
    void tidy();
  }, [online]);
  return null;
}
