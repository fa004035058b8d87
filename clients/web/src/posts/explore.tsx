import type { ExploreItem } from "@hubbub/sdk";
import { Compass, RotateCw } from "lucide-preact";
import { type Paged, usePaged } from "../cache/queries.ts";
import { Button } from "../ui/buttons.tsx";
import { Page } from "../ui/page.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { PostCard } from "./post-card.tsx";

function Items({ items }: { items: Paged<ExploreItem> }) {
  return (
    <PagedList
      paged={items}
      empty={
        <Empty icon={Compass} title="You’re all caught up" hint="Public posts that you haven’t seen appear here." />
      }
    >
      {({ type, why, ...item }) => {
        const post = item[type];
        return post && <PostCard key={post.post_id} post={post} why={why} inFeed />;
      }}
    </PagedList>
  );
}

export function Explore() {
  const items = usePaged("explore.get", {}, "items");
  const topics = items.firstPage?.topics ?? [];
  return (
    <Page
      title="Explore"
      back="/feed"
      actions={<Button icon={RotateCw} label="Show new posts" onClick={items.reload} />}
    >
      {topics.length > 0 && (
        <nav class="line wrap" aria-label="Topics">
          {topics.map((topic) => (
            <ScreenLink isControl class="chip" key={topic} to={`/explore/${encodeURIComponent(topic)}`}>
              {topic}
            </ScreenLink>
          ))}
        </nav>
      )}
      <Items items={items} />
    </Page>
  );
}

export function Topic({ id }: { id: string }) {
  const items = usePaged("explore.topic.get", { topic_id: id }, "items");
  return (
    <Page title={items.firstPage?.topic.display_name ?? id} back="/explore">
      <Items items={items} />
    </Page>
  );
}
