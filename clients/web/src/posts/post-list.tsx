import type { Post } from "@hubbub/sdk";
import type { ComponentChildren } from "preact";
import type { Paged } from "../lib/loading.ts";
import { PagedList } from "../ui/states.tsx";
import { PostCard } from "./post-card.tsx";

export function PostList<T extends Post>({ posts, empty }: { posts: Paged<T>; empty: ComponentChildren }) {
  const patch = (id: string) => (changes: Partial<Post>) =>
    posts.change((all) => all.map((post) => (post.post_id === id ? { ...post, ...changes } : post)));
  return (
    <PagedList paged={posts} empty={empty}>
      {(post) => <PostCard key={post.post_id} post={post} onChange={patch(post.post_id)} />}
    </PagedList>
  );
}
