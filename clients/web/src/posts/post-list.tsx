import type { Post, Why } from "@hubbub/sdk";
import type { ComponentChildren } from "preact";
import type { Paged } from "../cache/queries.ts";
import { PagedList } from "../ui/states.tsx";
import { PostCard } from "./post-card.tsx";

export function PostList(props: { posts: Paged<Post & { why?: Why }>; isFeed?: boolean; empty: ComponentChildren }) {
  return (
    <PagedList paged={props.posts} empty={props.empty}>
      {(post) => <PostCard key={post.post_id} post={post} why={post.why} inFeed={props.isFeed} />}
    </PagedList>
  );
}
