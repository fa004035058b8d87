import type { Post } from "@hubbub/sdk";
import type { Entities } from "../cache/entities.ts";

/** It adds nothing to its original. */
export const isBareRepost = (post: Post) => !!post.repost_of_id && !post.caption && !post.media.length && !post.custom;

/** Null too if this page has since seen it go. */
export function originalOf(post: Post): Post | null {
  const original: Entities["post"] | null = post.repost_of;
  return original?.hidden || original?.deleted_at ? null : original;
}

export const isForSome = (post: Post) => !!post.group_id || post.visibility !== "public";
