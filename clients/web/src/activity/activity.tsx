import type { Notification } from "@hubbub/sdk";
import { AtSign, Bell, Heart, type LucideIcon, Megaphone, MessageCircle, PhoneMissed, UserRound } from "lucide-preact";
import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { client, isOnline, live } from "../account/session.ts";
import { now } from "../lib/clock.ts";
import { ago, asWords, classes } from "../lib/format.ts";
import { useNow } from "../lib/hooks.ts";
import { isOffered } from "../lib/offered.ts";
import { isPageVisible } from "../lib/page.ts";
import { rooted } from "../lib/root.ts";
import { Requests } from "../people/requests.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { Page } from "../ui/page.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { destinationOf, isOutside } from "./destination.ts";

const EXPIRY_CHECK_MS = 30_000;
const ICONS: Record<string, LucideIcon> = {
  like: Heart,
  comment: MessageCircle,
  mention: AtSign,
  tag: AtSign,
  call_missed: PhoneMissed,
  custom: Megaphone,
};

/** Messages have the chat list, and a ring has its own screen. */
export const isActivity = ({ notification_type: type }: Notification) =>
  type !== "message" && type !== "call_incoming" && type !== "call_cancelled";

function screenOf({ entity_type, entity_id, meta, actor }: Notification): string {
  if (entity_type === "chat" || meta.chat_id)
    return `/chats/${meta.chat_id ?? entity_id}${meta.seq ? `?at=${meta.seq}` : ""}`;
  if (entity_type === "post" || meta.post_id)
    return `/posts/${meta.post_id ?? entity_id}${meta.comment_id ? `?comment=${meta.comment_id}` : ""}`;
  return actor ? `/people/${actor.user_id}` : "/activity";
}

/** One of the app's paths, or a web address. */
export const targetOf = (notification: Notification) => destinationOf(notification.url) ?? screenOf(notification);

/** No event tells of an expiry. */
function useActivity(): Notification[] {
  useNow(EXPIRY_CHECK_MS);
  return live("notifications").items.filter((item) => isActivity(item) && Date.parse(item.expires_at) > now());
}

export function useUnreadActivity(): number {
  const { loaded } = live("notifications");
  const items = useActivity();
  const mayLoad = isOnline.value && isOffered("notification.list");
  useEffect(() => {
    if (mayLoad && !loaded)
      client()
        .notifications.load()
        .catch(() => {});
  }, [mayLoad, loaded]);
  return isOffered("notification.list") ? items.filter((item) => !item.read_at).length : 0;
}

function Notice({ notification }: { notification: Notification }) {
  const { actor, entity_type, notification_type, read_at, title, category } = notification;
  const Icon = ICONS[notification_type] ?? (entity_type === "user" ? UserRound : Bell);
  // It is read as soon as it shows, but looks new for the rest of this visit.
  const wasNew = useRef(false);
  wasNew.current ||= !read_at;
  const target = targetOf(notification);
  const facts = [
    ago(notification.created_at),
    category && asWords(category),
    isOutside(target) && new URL(target).host,
  ];
  const look = classes("row notice", wasNew.current && "unread");
  const content = (
    <>
      {actor ? <UserAvatar user={actor} /> : <img src={rooted("/icon.svg")} alt="" width={44} height={44} />}
      <span class="notice-icon">
        <Icon />
      </span>
      <span class="lines grow">
        {title && <strong dir="auto">{title}</strong>}
        <span dir="auto">{notification.text}</span>
        <small>{facts.filter(Boolean).join(" · ")}</small>
      </span>
    </>
  );
  return isOutside(target) ? (
    <a class={look} href={target} target="_blank" rel="noopener noreferrer">
      {content}
    </a>
  ) : (
    <ScreenLink class={look} to={target}>
      {content}
    </ScreenLink>
  );
}

export function Activity() {
  const list = live("notifications");
  const [error, setError] = useState<unknown>();
  const items = useActivity();
  const unread =
    isPageVisible.value && isOnline.value
      ? items
          .filter((item) => !item.read_at)
          .map((item) => item.notification_id)
          .join()
      : "";
  useEffect(() => {
    if (unread)
      client()
        .notifications.markRead(unread.split(","))
        .catch(() => {});
  }, [unread]);
  // A new function for each page is what asks for the next
  const loadMore = useCallback(
    () =>
      client()
        .notifications.loadMore()
        .then(() => setError(undefined), setError),
    [list.items.length],
  );
  const paged = { items, error, loadMore, hasMore: list.hasMore || !list.loaded, isFirstLoad: false };
  return (
    <Page title="Activity">
      <Requests />
      <div class="card padded">
        <PagedList
          paged={paged}
          empty={
            <Empty icon={Bell} title="All quiet" hint="Likes, comments, mentions and new followers show up here." />
          }
        >
          {(item) => <Notice key={item.notification_id} notification={item} />}
        </PagedList>
      </div>
    </Page>
  );
}
