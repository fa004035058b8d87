import {
  type Comment,
  type Hubbub,
  hasCode,
  type Input,
  type OperationName,
  type Post,
  type Result,
} from "@hubbub/sdk";
import { client, me } from "../account/session.ts";
import { askWhatIsClosed } from "../lib/offered.ts";
import { isBareRepost, isForSome } from "../posts/describe.ts";
import { absorb, allHeld, held, patch } from "./entities.ts";
import { addItem, dropItems, forgetUnshown, isRanked, refresh } from "./lists.ts";
import { fetched } from "./queries.ts";

/** Reads, and changes that their own reply or an event describes in full. Any other has the screen read again. */
const SELF_CONTAINED = new RegExp(
  [
    /\.(get|list)$/,
    /^post\.((un)?(like|save|share|dismiss)|play)$/,
    /^(comment|message|location|device)\./,
    /^(chat\.state\.update|story\.(view|reply)|report\.create|user\.delete)$/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** An item of any list that may be about someone. */
interface Listed {
  user_id?: string;
  user?: { user_id: string } | null;
  post?: Listed;
  reel?: Listed;
  reason?: string;
}

const subjectOf = (item: Listed) => item.post ?? item.reel ?? item;
const ownerOf = (item: Listed): string | undefined => subjectOf(item).user?.user_id ?? item.user_id;

function repostedFrom(item: Listed): string | undefined {
  const post = subjectOf(item) as Post;
  return isBareRepost(post) ? post.repost_of?.user?.user_id : undefined;
}

export const dropFromFeeds = (userId: string) =>
  dropItems<Listed>(isRanked, (item) => ownerOf(item) === userId || repostedFrom(item) === userId);

export function feedShows(operation: string, post: Post): boolean {
  const isOpen = !isForSome(post) && me().visibility === "public";
  if (operation === "feed.groups") return !!post.group_id;
  return operation === "feed.get" || (operation === "post.public.list" && isOpen);
}

export const addComment = (comment: Comment) =>
  addItem(
    (operation, { post_id, parent_comment_id }) =>
      operation === "comment.list" &&
      post_id === comment.post_id &&
      (parent_comment_id ?? null) === comment.parent_comment_id,
    comment,
    "last",
  );

export function recheck(post_id: string) {
  fetched("post.get", { post_id }).catch((error) => {
    if (hasCode(error, "not_found")) patch("post", post_id, { hidden: true });
  });
}

const EFFECTS: { [Name in OperationName]?: (input: Input<Name>, result: Result<Name>) => void } = {
  "post.create": (_, post) => addItem((operation) => feedShows(operation, post), post, "first"),
  "post.delete"({ post_id, forever }) {
    const post = held("post", post_id);
    patch("post", post_id, forever ? { hidden: true, deleted_at: null } : { deleted_at: new Date().toISOString() });
    if (post?.repost_of) recheck(post.repost_of.post_id); // for its count
    if (post && isBareRepost(post)) dropItems<Post>(isRanked, (item) => item.post_id === post_id);
  },
  "post.dismiss": ({ post_id }) => patch("post", post_id, { is_dismissed: true }),
  "post.undismiss": ({ post_id }) => patch("post", post_id, { is_dismissed: false }),
  "post.play": ({ post_id }, plays) => patch("post", post_id, plays),
  "comment.create": (_, comment) => addComment(comment),
  "comment.delete": ({ comment_id }) => patch("comment", comment_id, { user: null, text: null }),
  "user.follow": ({ user_id }, { status }) => patch("user", user_id, { follow_status: status }),
  "user.unfollow"({ user_id }) {
    patch("user", user_id, { follow_status: null });
    dropItems<Listed>(isRanked, (item) => ownerOf(item) === user_id && item.reason === "following");
  },
  "user.mute": ({ user_id }) => dropFromFeeds(user_id),
  "user.block"({ user_id }) {
    dropFromFeeds(user_id);
    for (const post of allHeld("post"))
      if (post.user?.user_id === user_id) patch("post", post.post_id, { hidden: true }); // also as a repost's original
    forgetUnshown();
  },
};

/** Runs an operation for the person, and resolves when the screen shows its outcome. */
export const call: Hubbub["call"] = async (name, ...rest) => {
  const result = await client()
    .call(name, ...rest)
    .catch((error) => {
      if (hasCode(error, "not_found", "forbidden", "conflict")) void refresh(); // what offered it was out of date
      if (hasCode(error, "forbidden")) void askWhatIsClosed(client(), "person");
      throw error;
    });
  absorb(result);
  EFFECTS[name]?.(rest[0] as never, result);
  if (!SELF_CONTAINED.test(name)) await refresh();
  return result;
};
