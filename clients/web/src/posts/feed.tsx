import type { Post } from "@hubbub/sdk";
import { ArrowUp, Clapperboard, Compass, ImagePlus, Newspaper } from "lucide-preact";
import { client, me } from "../account/session.ts";
import { feedShows } from "../cache/mutations.ts";
import { useGathered, usePaged } from "../cache/queries.ts";
import { isOffered, offeredTabs } from "../lib/offered.ts";
import { stored } from "../lib/stored.ts";
import { StoryTray } from "../stories/tray.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { Button, type Click, Tabs } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { Select } from "../ui/forms.tsx";
import { Page } from "../ui/page.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { Empty } from "../ui/states.tsx";
import { toast } from "../ui/toasts.tsx";
import { viewPost } from "./links.ts";
import { PostComposer } from "./post-composer.tsx";
import { PostList } from "./post-list.tsx";

const FEEDS = [
  ["feed.get", "For you"],
  ["feed.following", "Following"],
  ["feed.groups", "Groups"],
  ["post.public.list", "Everyone"],
] as const;
const RANKINGS = [
  ["engagement", "Popular first"],
  ["predicted", "Best for me"],
  ["latest", "Newest first"],
] as const;
const ranking = stored<(typeof RANKINGS)[number][0]>("ranking", "engagement");
const chosenFeed = stored<(typeof FEEDS)[number][0]>("feed", "feed.get");

/** Whether someone else has posted since the list was read. Asking also covers the time away from it, or offline. */
function useNews(feed: typeof chosenFeed.value, { items, askedAt }: { items: Post[]; askedAt?: number }): boolean {
  const newest = useGathered("newest", { feed }, async () => {
    const { posts } = await client().call(feed, { limit: 1, ...(feed === "feed.get" && { ranking: "latest" }) });
    return posts
      .filter(({ user }) => user.user_id !== me().user_id)
      .map(({ post_id, created_at }) => ({ post_id, created_at }));
  }).value?.[0];
  const isListed = items.some(({ post_id }) => post_id === newest?.post_id);
  return !!newest && !!askedAt && !isListed && Date.parse(newest.created_at) > askedAt;
}

export function Feed() {
  const [tabs, feed] = offeredTabs(FEEDS, chosenFeed.value);
  const isRanked = feed === "feed.get";
  const posts = usePaged(feed, isRanked ? { ranking: ranking.value } : {}, "posts");
  const hasNews = useNews(feed, posts);
  async function showNews(event: Click) {
    const scroller = event.currentTarget.closest(".scroll");
    await posts.reload();
    scroller?.scrollTo(0, 0);
  }
  function choose(chosen: typeof feed) {
    chosenFeed.value = chosen;
  }
  const isForGroups = feed === "feed.groups";
  function tell(post: Post) {
    if (!feedShows(feed, post)) toast("Posted", viewPost(post));
  }
  const empty = isForGroups ? (
    <Empty icon={Newspaper} title="No posts in your groups" hint="A post in a group is seen only by its members." />
  ) : (
    <Empty
      icon={Newspaper}
      title="Nothing here yet"
      hint={`Follow people to see their posts${isOffered("post.create") ? ", or write the first one" : ""}.`}
    >
      <ScreenLink isControl class="button" to="/people">
        Find people
      </ScreenLink>
    </Empty>
  );
  return (
    <Page
      title="Feed"
      actions={
        <>
          <ScreenLink isControl class="button" to="/explore">
            <Compass />
            Explore
          </ScreenLink>
          <ScreenLink isControl class="button" to="/reels">
            <Clapperboard />
            Reels
          </ScreenLink>
        </>
      }
    >
      <StoryTray />
      {isOffered("post.create") && (
        <button
          type="button"
          class="card row new-post"
          onClick={() => openDialog(<PostComposer groupId={isForGroups ? "" : undefined} onPosted={tell} />)}
        >
          <UserAvatar user={me()} size={40} />
          <span class="grow soft">New post</span>
          <ImagePlus class="accent" />
        </button>
      )}
      {tabs.length > 0 && (
        <div class="line wrap feed-choices">
          <Tabs label="Feed" options={tabs} value={feed} onChange={choose} />
          {isRanked && (
            <Select
              label="Order"
              options={RANKINGS}
              value={ranking.value}
              onChange={(chosen) => {
                ranking.value = chosen;
              }}
            />
          )}
        </div>
      )}
      {hasNews && (
        <Button kind="primary" class="news" icon={ArrowUp} onClick={showNews}>
          New posts
        </Button>
      )}
      {tabs.length > 0 && <PostList posts={posts} isFeed empty={empty} />}
    </Page>
  );
}
