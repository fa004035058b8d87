import type { Post, Why } from "@hubbub/sdk";
import type { ComponentChildren } from "preact";
import type { Paged } from "../lib/loading.ts";
import { PagedList } from "../ui/states.tsx";
import { PostCard } from "./post-card.tsx";

export function patcher<T extends Post>(posts: Paged<T>, { post_id }: Post) {
  return (changes: Partial<Post>) =>
    posts.change((all) => all.map((post) => (post.post_id === post_id ? { ...post, ...changes } : post)));
}

export function PostList<T extends Post & { why?: Why }>({
  posts,
  empty,
}: {
  posts: Paged<T>;
  empty: ComponentChildren;
}) {
  return (
    <PagedList paged={posts} empty={empty}>
      {(post) => <PostCard key={post.post_id} post={post} why={post.why} onChange={patcher(posts, post)} />}
    </PagedList>
  );
}
