/** The system's notifications. No push takes one back in a browser, so the open app does. */

import type { ChatEntry, Notification as Notice, NotificationState } from "@hubbub/sdk";
import { client } from "../account/session.ts";
import { rooted } from "../lib/root.ts";
import { targetOf } from "./activity.tsx";
import { inTurn, readyWorker, shownNotifications } from "./worker.ts";

const PAGE_SIZE = 50;
const MOST_UNREAD = 500;

/** A missed call takes the place of its ring. The service worker tags pushes likewise. */
const tagOf = ({ notification_type, notification_id, entity_id }: Notice) =>
  notification_type.startsWith("call_") ? `call ${entity_id}` : notification_id;

/** To an earlier message, so that the system may still show the deleted one. */
const hasFallenBack = ({ notification_type, meta, version }: Notice) =>
  ["message", "mention"].includes(notification_type) && Number(meta.mention_seq ?? meta.seq) < version;

/** An open tab confirms its notifications, so no push comes for them: the tab must show them itself. */
export async function showInSystem(notice: Notice, body: string) {
  const worker = await readyWorker();
  const options = { body, tag: tagOf(notice), icon: rooted("/icon.svg"), data: targetOf(notice) };
  await inTurn(() => worker.showNotification("Hubbub", options));
}

async function close(tags: Set<string>) {
  for (const shown of await shownNotifications()) if (tags.has(shown.tag)) shown.close();
}

/** Those that have been read or withdrawn, and rings that have stopped. */
export async function closeSettled() {
  const settled = new Set((await shownNotifications()).map(({ tag }) => tag));
  if (!settled.size) return;
  let seen = 0;
  for await (const unread of client().items("notification.list", { unread: true, limit: PAGE_SIZE })) {
    if (!hasFallenBack(unread)) settled.delete(tagOf(unread));
    if (!settled.size || ++seen === MOST_UNREAD) return;
  }
  await close(settled);
}

/** Needs no request, and so works where the list is closed. */
export async function closeNamed({ notification_ids, removed_ids, all }: NotificationState) {
  const tags = all ? (await shownNotifications()).map(({ tag }) => tag) : notification_ids;
  await close(new Set([...tags, ...removed_ids]));
}

/** A message's text must not stay on the screen once it is deleted or edited. */
export async function closeDeleted({ kind, message }: ChatEntry) {
  if (kind !== "delete" && kind !== "edit") return;
  const previews = client().state.notifications.items.filter(({ meta }) => meta.message_id === message?.message_id);
  if (previews.length) await close(new Set(previews.map(tagOf)));
}
