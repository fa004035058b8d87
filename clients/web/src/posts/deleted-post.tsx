import type { Post } from "@hubbub/sdk";
import { live } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { asWords, fullTime } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { Picture } from "../media/picture.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialogs.tsx";

export const hasLeftGroupOf = ({ group_id }: Post) => !!group_id && live("loaded") && !live("chats").has(group_id);

export const eraseAfterAsking = ({ post_id }: Post, consequence = "This can’t be undone.") =>
  confirmThen("Delete this post for good?", consequence, "Delete", () =>
    call("post.delete", { post_id, forever: true }),
  );

export function DeletedPost({ post }: { post: Post }) {
  const [file] = post.media;
  const hasLeft = hasLeftGroupOf(post);
  return (
    <article class="card row deleted-post">
      {file && <Picture file={file} size="thumbnail" />}
      <span class="lines grow">
        <span class="clip">{post.caption || (post.kind ? asWords(post.kind) : "No caption")}</span>
        <small>
          Posted {fullTime(post.created_at)}.{" "}
          {hasLeft
            ? "It can’t be restored, as you’ve left its group."
            : isOffered("post.restore") && "It can be restored for 30 days."}
        </small>
      </span>
      <span class="row-actions">
        {!hasLeft && (
          <Button needs="post.restore" onClick={() => call("post.restore", { post_id: post.post_id })}>
            Restore
          </Button>
        )}
        <Button needs="post.delete" onClick={() => eraseAfterAsking(post)}>
          Delete for good
        </Button>
      </span>
    </article>
  );
}
