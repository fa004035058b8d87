import type { Comment } from "@hubbub/sdk";
import { SendHorizontal } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, client, me, useEvent } from "../account/session.ts";
import { ago, compact, counted } from "../lib/format.ts";
import { useLatest } from "../lib/hooks.ts";
import { usePaged } from "../lib/loading.ts";
import { isSendKey } from "../lib/page.ts";
import { useRetryKey } from "../lib/retry-key.ts";
import { rooted } from "../lib/root.ts";
import { reportItem } from "../moderation/report.tsx";
import { Name, profilePath } from "../people/person.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialogs.tsx";
import { GrowingText } from "../ui/forms.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { Failure, Skeleton } from "../ui/states.tsx";
import { attempt } from "../ui/toasts.tsx";
import type { PostProps } from "./post-props.ts";

interface BoxProps {
  label: string;
  initial?: string;
  onSend: (text: string, retryKey: string) => Promise<unknown>;
  /** Given for a box that was opened on request, and so takes the focus. */
  onDone?: () => void;
}

function CommentBox({ label, initial = "", onSend, onDone }: BoxProps) {
  const [text, setText] = useState(initial);
  const box = useRef<HTMLTextAreaElement>(null);
  const retryKey = useRetryKey();
  const wasRequested = !!onDone;
  useEffect(() => {
    if (wasRequested) box.current?.focus();
  }, [wasRequested]);
  async function send() {
    if (!text.trim()) return;
    await onSend(text.trim(), retryKey.of(text));
    retryKey.renew();
    setText((now) => (now === text ? "" : now));
    onDone?.();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") onDone?.();
    if (!isSendKey(event)) return;
    event.preventDefault();
    void attempt(send);
  }
  return (
    <div class="line comment-box">
      <GrowingText box={box} label={label} value={text} onChange={setText} onKeyDown={onKeyDown} />
      <Button kind="primary" icon={SendHorizontal} label="Send" disabled={!text.trim()} onClick={send} />
    </div>
  );
}

function CommentItem({
  comment,
  post,
  keep,
}: Pick<PostProps, "post"> & { comment: Comment; keep: (comment: Comment) => void }) {
  const [mode, setMode] = useState<"edit" | "reply">();
  const [showsReplies, setShowsReplies] = useState(false);
  const { post_id, comment_id, user, text } = comment;
  const ids = { post_id, comment_id };
  const isMine = user?.user_id === me().user_id;
  const like = () => call(comment.has_liked ? "comment.unlike" : "comment.like", ids).then(keep);
  const edit = async (edited: string) => {
    if (edited !== text) keep(await call("comment.update", { ...ids, text: edited }));
  };
  const reply = (text: string, idempotency_key: string) =>
    call("comment.create", { post_id, parent_comment_id: comment_id, text, idempotency_key }).then(() =>
      setShowsReplies(true),
    );
  const remove = () => call("comment.delete", ids).then(() => keep({ ...comment, user: null, text: null }));
  return (
    <div class="comment">
      {user && <UserAvatar user={user} size={32} />}
      <div class="lines grow">
        {!user || text === null ? (
          <small class="comment-text">This comment was removed.</small>
        ) : mode === "edit" ? (
          <CommentBox label="Edit comment" initial={text} onSend={edit} onDone={() => setMode(undefined)} />
        ) : (
          <div class="comment-text">
            <a href={rooted(profilePath(user))}>
              <Name user={user} />
            </a>
            <RichText text={text} />
          </div>
        )}
        <small class="comment-actions">
          {user && (
            <>
              <span>
                {ago(comment.created_at)}
                {comment.edited_at && " · edited"}
              </span>
              <button type="button" aria-pressed={comment.has_liked} onClick={() => attempt(like)}>
                Like{comment.like_count > 0 && ` · ${compact(comment.like_count)}`}
              </button>
              {!post.comments_disabled && (
                <button type="button" onClick={() => setMode(mode ? undefined : "reply")}>
                  {mode ? "Cancel" : "Reply"}
                </button>
              )}
              {isMine && !post.comments_disabled && (
                <button type="button" onClick={() => setMode("edit")}>
                  Edit
                </button>
              )}
              {!isMine && (
                <button type="button" onClick={reportItem("comment", comment_id).run}>
                  Report
                </button>
              )}
              {(isMine || post.user.user_id === me().user_id) && (
                <button
                  type="button"
                  onClick={() => confirmThen("Delete this comment?", "This can’t be undone.", "Delete", remove)}
                >
                  Delete
                </button>
              )}
            </>
          )}
          {comment.reply_count > 0 && !showsReplies && (
            <button type="button" class="accent" onClick={() => setShowsReplies(true)}>
              Show {counted(comment.reply_count, "reply", "replies")}
            </button>
          )}
        </small>
        {showsReplies && <Thread post={post} parentId={comment_id} />}
        {mode === "reply" && <CommentBox label="Write a reply" onSend={reply} onDone={() => setMode(undefined)} />}
      </div>
    </div>
  );
}

function Thread({ post, parentId }: Pick<PostProps, "post"> & { parentId?: string }) {
  const { post_id } = post;
  const thread = usePaged("comment.list", { post_id, parent_comment_id: parentId, order: "oldest" }, "comments");
  // A new comment can arrive as an event, and again in a later page.
  const comments = [...new Map(thread.items.map((comment) => [comment.comment_id, comment])).values()]
    .filter((comment) => comment.text !== null || comment.reply_count)
    .sort((one, other) => Date.parse(one.created_at) - Date.parse(other.created_at));
  const keep = (comment: Comment) =>
    thread.change((all) => [...all.filter((other) => other.comment_id !== comment.comment_id), comment]);
  useEvent("post.activity", (activity) => {
    if (activity.post_id !== post_id) return;
    if (activity.has_more || thread.isFirstLoad) return thread.reload();
    for (const comment of activity.comments.filter(
      (changed) => (changed.parent_comment_id ?? undefined) === parentId,
    )) {
      const known = comments.find((other) => other.comment_id === comment.comment_id);
      keep({ ...comment, has_liked: known?.has_liked ?? false });
    }
  });
  useEvent("synced", thread.reload);
  const add = (text: string, idempotency_key: string) =>
    call("comment.create", { post_id, text, idempotency_key }).then(keep);
  if (thread.isFirstLoad && !thread.error) return <Skeleton rows={1} />;
  return (
    <div class="thread">
      {comments.map((comment) => (
        <CommentItem key={comment.comment_id} comment={comment} post={post} keep={keep} />
      ))}
      {thread.error ? (
        <Failure error={thread.error} retry={thread.loadMore} />
      ) : (
        thread.hasMore && (
          <Button kind="quiet" onClick={thread.loadMore}>
            Show more
          </Button>
        )
      )}
      {!parentId &&
        (post.comments_disabled ? (
          <small>Comments are turned off.</small>
        ) : (
          <CommentBox label="Write a comment" onSend={add} />
        ))}
    </div>
  );
}

/** While they are open, the post's comments and counts stay live. */
export function Comments({ post, onChange }: PostProps) {
  const { post_id } = post;
  const changed = useLatest(onChange);
  useEffect(() => client().watchPost(post_id, (fresh) => changed.current(fresh)), [post_id, changed]);
  useEvent("post.activity", (activity) => activity.post_id === post_id && activity.counts && onChange(activity.counts));
  return (
    <section class="comments" aria-label="Comments">
      <Thread post={post} />
    </section>
  );
}
