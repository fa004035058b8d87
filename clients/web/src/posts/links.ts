import type { Post } from "@hubbub/sdk";
import { isOffered } from "../lib/offered.ts";
import { fullUrl } from "../lib/root.ts";
import { navigate } from "../lib/router.tsx";

export const postPath = ({ post_id }: Post) => `/posts/${post_id}`;
export const linkTo = (post: Post) => fullUrl(postPath(post));

/** A toast's action. */
export const viewPost = (post: Post) =>
  isOffered("post.get") ? { label: "View", run: () => navigate(postPath(post)) } : undefined;
