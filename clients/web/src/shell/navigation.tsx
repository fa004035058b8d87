import { Bell, MessageCircle, Newspaper, Phone, UsersRound } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { live, me } from "../account/session.ts";
import { useUnreadActivity } from "../activity/activity.tsx";
import { isMuted, isRequest } from "../chats/describe.ts";
import { rooted } from "../lib/root.ts";
import { usePath } from "../lib/router.tsx";
import { isScreenOffered } from "../lib/screen-needs.ts";
import { UserAvatar } from "../ui/avatar.tsx";
import { Badge } from "../ui/buttons.tsx";

const PARENTS: Record<string, string> = {
  join: "chats",
  posts: "feed",
  reels: "feed",
  explore: "feed",
  tags: "feed",
  places: "feed",
  settings: "people/me",
  moderation: "people/me",
  admin: "people/me",
};

function useSection(): string {
  const [screen = "chats", id] = usePath().split("/").filter(Boolean);
  return screen === "people" && (id === "me" || id === me().user_id) ? "people/me" : (PARENTS[screen] ?? screen);
}

function Destination({
  to,
  label,
  count = 0,
  children,
}: {
  to: string;
  label: string;
  count?: number;
  children: ComponentChildren;
}) {
  const isCurrent = useSection() === to;
  // Settings, and signing out, must stay within reach.
  const path = [`/${to}`, ...(to === "people/me" ? ["/settings"] : [])].find(isScreenOffered);
  if (!path) return null;
  return (
    <a href={rooted(path)} aria-current={isCurrent ? "page" : undefined}>
      <span class="navigation-icon">{children}</span>
      {label}
      <Badge count={count} />
    </a>
  );
}

export function Navigation() {
  const unread = live("chatList").filter((chat) => chat.unread_count && !isMuted(chat) && !chat.archived);
  const requests = unread.filter(isRequest).length;
  const messages = unread.reduce((sum, chat) => sum + (isRequest(chat) ? 0 : chat.unread_count), 0);
  const activity = useUnreadActivity();
  const total = messages + activity; // a stranger may show in the app, and not outside it
  useEffect(() => {
    document.title = total ? `(${total}) Hubbub` : "Hubbub";
    navigator.setAppBadge?.(total).catch(() => {});
  }, [total]);
  return (
    <nav class="navigation" aria-label="Main">
      <img src={rooted("/icon.svg")} alt="" width={36} height={36} />
      <Destination to="chats" label="Chats" count={messages + requests}>
        <MessageCircle />
      </Destination>
      <Destination to="calls" label="Calls">
        <Phone />
      </Destination>
      <Destination to="feed" label="Feed">
        <Newspaper />
      </Destination>
      <Destination to="people" label="People">
        <UsersRound />
      </Destination>
      <Destination to="activity" label="Activity" count={activity}>
        <Bell />
      </Destination>
      <Destination to="people/me" label="You">
        <UserAvatar user={me()} size={26} />
      </Destination>
    </nav>
  );
}
