/** Keeps the cache current from the socket. */

import type { ChatEntry, Hubbub, Notification, PostActivity } from "@hubbub/sdk";
import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { absorb, cache, ENTITY, held, heldSince, patch } from "./entities.ts";
import { refresh, refreshStories } from "./lists.ts";
import { addComment, dropFromFeeds, recheck } from "./mutations.ts";
import { fetched } from "./queries.ts";

const ABOUT_TIES = /^(user\.(get|lookup|relationship)|(follow|friend)\w*\.list|(post|story|highlight)\.list)$/;

/** A post that was read before this time may have changed unannounced. */
const doubtedAt = signal(0);

function doubt() {
  doubtedAt.value = Date.now();
  // Unlike a block, a mute on another device does not show in reading a post again.
  if (!cache.getQueryCache().find({ queryKey: [ENTITY, "post"], exact: false })) return;
  fetched("muted.list", {}).then(
    ({ users }) => users.map(({ user_id }) => dropFromFeeds(user_id)),
    () => {},
  );
}

/** For a post in a ranked list, which is not read again as a whole. */
export function useRechecked(postId: string, isNear: boolean) {
  const since = doubtedAt.value;
  useEffect(() => {
    if (!isNear) return;
    // A post that came as another's original is fresh, but its own original is not.
    const ids = [postId, held("post", postId)?.repost_of?.post_id];
    if (ids.some((id) => id && heldSince("post", id) < since)) recheck(postId);
  }, [postId, isNear, since]);
}

const refreshComments = (post_id: string) =>
  refresh((operation, input) => operation === "comment.list" && input.post_id === post_id);

function takeActivity({ post_id, counts, comments, has_more }: PostActivity) {
  patch("post", post_id, counts ?? { hidden: true });
  for (const comment of comments) {
    const known = held("comment", comment.comment_id);
    // The event does not know the viewer's own reaction.
    addComment({ ...comment, has_liked: known?.has_liked ?? false, my_reaction: known?.my_reaction ?? null });
  }
  if (has_more) void refreshComments(post_id);
}

function takeEntry({ kind, chat_id }: ChatEntry) {
  const affected = {
    members: /^chat\./,
    edit: /^message\./,
    delete: /^message\./,
    reaction: /^message\.reaction/,
    message: /^message\.media/,
  }[kind as string];
  if (affected) void refresh((operation, input) => affected.test(operation) && (input.chat_id ?? chat_id) === chat_id);
}

function takeNotification({ notification_type, meta }: Notification) {
  if (/^(follow|friend)/.test(notification_type)) void refresh((operation) => ABOUT_TIES.test(operation));
  else if (typeof meta.post_id === "string" && held("post", meta.post_id)) recheck(meta.post_id);
}

export function followEvents(hubbub: Hubbub) {
  hubbub.on("synced", () => {
    doubt();
    void refresh();
  });
  hubbub.on("post.activity", takeActivity);
  hubbub.on("entry", takeEntry);
  hubbub.on("notification", takeNotification);
  hubbub.on("notification.state", ({ removed_ids }) => {
    // A request that is taken back withdraws its notification, and one answered elsewhere reads it.
    const affected = removed_ids.length ? ABOUT_TIES : /_request\.list$/;
    void refresh((operation) => affected.test(operation));
  });
  hubbub.on("feed.new", ({ user_id, group_id }) => {
    void refresh((operation) => operation === "newest" || operation.startsWith("feed."));
    void refresh((operation, input) =>
      operation === "post.group.list"
        ? input.chat_id === group_id
        : operation === "post.list" && input.user_id === user_id,
    );
  });
  hubbub.on("story.new", () => void refreshStories());
  hubbub.on("call.state", ({ ended_at }) => ended_at && refresh((operation) => operation === "call.list"));
  addEventListener("popstate", doubt);
  document.addEventListener("visibilitychange", () => document.hidden || doubt());
}

/** While a post is watched, its comments and counts are live. */
export function useWatched(hubbub: Hubbub, post_id: string) {
  useEffect(
    () =>
      hubbub.watchPost(post_id, (post) => {
        absorb(post);
        // What changed before the watch began was told to nobody.
        void refreshComments(post_id);
      }),
    [hubbub, post_id],
  );
}
