import { Compass } from "lucide-preact";
import type { VNode } from "preact";
import { Route, Router } from "preact-iso/router";
import { Activity } from "../activity/activity.tsx";
import { Admin } from "../admin/admin.tsx";
import { CallHistory } from "../calls/history.tsx";
import { Chats } from "../chats/chats.tsx";
import { Invitation } from "../chats/invites.tsx";
import { rooted } from "../lib/root.ts";
import { usePath } from "../lib/router.tsx";
import { isScreenOffered } from "../lib/screen-needs.ts";
import { Review } from "../moderation/review.tsx";
import { People } from "../people/people.tsx";
import { Profile } from "../people/profile.tsx";
import { Explore, Topic } from "../posts/explore.tsx";
import { Feed } from "../posts/feed.tsx";
import { GroupPosts, PlacePosts, SinglePost, TagPosts } from "../posts/pages.tsx";
import { Reels } from "../posts/reels.tsx";
import { Settings } from "../settings/settings.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, NotOffered } from "../ui/states.tsx";

const chats = ({ id }: { id: string }) => <Chats openId={id} />;

/** server/http/web_app.py serves the page at these first segments. */
const SCREENS: Record<string, (params: { id: string }) => VNode> = {
  "/": chats,
  "/chats/:id?": chats,
  "/join/:id": ({ id }) => <Invitation key={id} code={id} />,
  "/calls": CallHistory,
  "/feed": Feed,
  "/feed/:id": ({ id }) => <GroupPosts key={id} chatId={id} />,
  "/explore": Explore,
  "/explore/:id": ({ id }) => <Topic key={id} id={id} />,
  "/reels": Reels,
  "/posts/:id": ({ id }) => <SinglePost key={id} id={id} />,
  "/tags/:id": ({ id }) => <TagPosts key={id} tag={id} />,
  "/places/:id": ({ id }) => <PlacePosts key={id} id={id} />,
  "/people": People,
  "/people/:id": ({ id }) => <Profile key={id} who={id} />,
  "/activity": Activity,
  "/settings": Settings,
  "/moderation": Review,
  "/admin/:id?": ({ id }) => <Admin userId={id} />,
};

const ToChats = () => (
  <a class="button" href={rooted("/chats")}>
    Go to your chats
  </a>
);

const ClosedPage = () => (
  <Page title="Not available">
    <NotOffered>
      <ToChats />
    </NotOffered>
  </Page>
);

const NoSuchPage = () => (
  <Page title="Not found">
    <Empty icon={Compass} title="There’s no such page">
      <ToChats />
    </Empty>
  </Page>
);

/** The router would throw on an address such as `/tags/%E0`. */
function isWellFormed(path: string): boolean {
  try {
    return !!decodeURIComponent(path);
  } catch {
    return false;
  }
}

export function Screen() {
  const path = usePath();
  if (!isWellFormed(path)) return <NoSuchPage />;
  if (!isScreenOffered(path)) return <ClosedPage />;
  return (
    <Router>
      {/* One key, so that a screen with two addresses keeps its state between them. */}
      {Object.entries(SCREENS).map(([path, screen]) => (
        <Route key="screen" path={rooted(path)} component={screen as () => VNode} />
      ))}
      <Route default component={NoSuchPage} />
    </Router>
  );
}
