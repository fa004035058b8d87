import { type AlertSetting, alertText, mayRing, type Notification as Notice } from "@hubbub/sdk";
import { useEffect } from "preact/hooks";
import { client, isOnline, useEvent } from "../account/session.ts";
import { fetched } from "../cache/queries.ts";
import { now } from "../lib/clock.ts";
import { isOffered } from "../lib/offered.ts";
import { isPageVisible } from "../lib/page.ts";
import { currentPath, navigate } from "../lib/router.tsx";
import { isScreenOffered } from "../lib/screen-needs.ts";
import { dismissToastsAbout, toast } from "../ui/toasts.tsx";
import { isActivity, targetOf } from "./activity.tsx";
import { isOutside } from "./destination.ts";
import { closeDeleted, closeNamed, closeSettled, showInSystem } from "./shown.ts";
import { chime, ring } from "./sounds.ts";
import { isPushOn, renewPush } from "./web-push.ts";

const FRESH_MS = 60_000;
const MOST_REMEMBERED = 500;
/** For when the preferences are closed, and so might forbid previews. */
const DISCREET: AlertSetting["preferences"] = {
  push: {},
  categories: {},
  show_previews: false,
  mentions_in_muted_chats: true,
  badge_counts_muted_chats: false,
  quiet_hours: null,
  calls_in_quiet_hours: false,
};
/** A new socket is sent what it missed, which the badges already show. */
let listeningSince = 0;
const announced = new Map<string, number>();

/** Read each time, since no event tells of a change on another device. */
async function settingFor(chatId: unknown): Promise<AlertSetting> {
  const isKnown = isOffered("notification.preferences.get");
  const preferences = isKnown ? await fetched("notification.preferences.get", {}) : DISCREET;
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

function view(target: string) {
  if (isOutside(target)) return { label: "Open", run: () => open(target, "_blank", "noopener,noreferrer") };
  return isScreenOffered(target) ? { label: "View", run: () => navigate(target) } : undefined;
}

async function announce(heard: Notice) {
  await client().ready(); // which sets the clock
  const target = targetOf(heard);
  // A broadcast's words are not on the screen to which it links.
  const isInView = () => isPageVisible.value && (heard.url ? "/activity" : target.split("?")[0]) === currentPath();
  if (heard.notification_type === "call_cancelled" || !isNews(heard) || isInView()) return;
  const setting = await settingFor(heard.meta.chat_id);
  // It may have been read or withdrawn meanwhile.
  const notice = client().state.notifications.items.find((each) => each.notification_id === heard.notification_id);
  const text = notice && alertText(notice, setting);
  if (!text || isInView()) return;
  if (!isPageVisible.value) return isPushOn.value ? showInSystem(notice, text) : chime();
  if (notice.notification_type === "message") chime();
  if (isActivity(notice) && currentPath() !== "/activity") toast(text, view(target), notice.notification_id);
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
  useEvent("notification.state", (state) => (isOffered("notification.list") ? tidy() : closeNamed(state)));
  useEvent("notification.state", ({ removed_ids }) => dismissToastsAbout(removed_ids));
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
