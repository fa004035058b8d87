import type { Post } from "@hubbub/sdk";

export interface PostProps {
  post: Post;
  onChange: (changes: Partial<Post>) => void;
}
