import type { Post } from "@hubbub/sdk";
import { call } from "../cache/mutations.ts";
import { ago, asWords, fullTime } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { Attachments } from "../media/attachments.tsx";
import { Byline } from "../people/person.tsx";
import { CustomData } from "../ui/custom-data.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { originalOf } from "./describe.ts";
import { postPath } from "./links.ts";

export const PostTime = ({ post }: { post: Post }) => (
  <ScreenLink to={postPath(post)} title={fullTime(post.created_at)}>
    {ago(post.created_at)}
  </ScreenLink>
);

function OwnContent({ post }: { post: Post }) {
  const { post_id, caption, media, kind, custom } = post;
  const onPlaying = () =>
    post.play_count !== null && isOffered("post.play") && call("post.play", { post_id }).catch(() => {});
  return (
    <>
      {caption && <RichText text={caption} entities={post.entities} />}
      <Attachments files={media} owner={{ postedAt: post.created_at, onPlaying }} />
      {!caption && !media.length && custom && (
        <div class="lines">
          {kind && <strong class="clip">{asWords(kind)}</strong>}
          <CustomData custom={custom} />
        </div>
      )}
    </>
  );
}

/** A post as it shows inside a repost of it. */
export function Original({ post }: { post: Post }) {
  const { user } = post;
  return (
    <section class="original" aria-label={`Original by ${user.display_name}`}>
      <div class="line">
        <Byline user={user} size={26} />
        <small class="post-facts">
          <PostTime post={post} />
          {post.repost_of_id && <span>a repost</span>}
        </small>
      </div>
      <OwnContent post={post} />
    </section>
  );
}

export function PostContent({ post }: { post: Post }) {
  const original = originalOf(post);
  return (
    <>
      <OwnContent post={post} />
      {original ? (
        <Original post={original} />
      ) : (
        post.repost_of_id && <p class="original soft">The original has been removed, or isn’t shared with you.</p>
      )}
    </>
  );
}
