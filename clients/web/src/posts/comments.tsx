import type { Comment, Post } from "@hubbub/sdk";
import { SendHorizontal } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { client, me } from "../account/session.ts";
import { useHeld } from "../cache/entities.ts";
import { useWatched } from "../cache/events.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { focus } from "../lib/focus.ts";
import { ago, classes, compact, counted } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { isSendKey } from "../lib/page.ts";
import { useRetryKey } from "../lib/retry-key.ts";
import { useKeptState } from "../lib/router.tsx";
import { keepText, keptText } from "../lib/unsaved.ts";
import { reportItem } from "../moderation/report.tsx";
import { Name, profilePath } from "../people/person.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialogs.tsx";
import { GrowingText } from "../ui/forms.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { Failure, Skeleton } from "../ui/states.tsx";
import { attempt } from "../ui/toasts.tsx";
import { useThreadPath } from "./thread-path.tsx";

interface BoxProps {
  label: string;
  /** Names what is typed here, which is kept until it is sent. */
  draftKey: string;
  initial?: string;
  onSend: (text: string, retryKey: string) => Promise<unknown>;
  /** Given for a box that was opened on request, and so takes the focus. */
  onDone?: () => void;
}

function CommentBox({ label, draftKey, initial = "", onSend, onDone }: BoxProps) {
  const { user_id } = me();
  const text = keptText(user_id, draftKey) ?? initial;
  const setText = (next: string) => keepText(user_id, draftKey, next === initial ? undefined : next);
  const box = useRef<HTMLTextAreaElement>(null);
  const retryKey = useRetryKey();
  const isSending = useRef(false);
  const wasRequested = !!onDone;
  useEffect(() => {
    if (wasRequested) box.current?.focus();
  }, [wasRequested]);
  async function send() {
    if (!text.trim() || isSending.current) return;
    isSending.current = true;
    box.current?.focus();
    await onSend(text.trim(), retryKey.of(text)).finally(() => {
      isSending.current = false;
    });
    retryKey.renew();
    if (keptText(user_id, draftKey) === text) setText(initial);
    onDone?.();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape" && onDone) {
      event.preventDefault();
      onDone();
    }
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

function CommentItem({ comment, post }: { comment: Comment; post: Post }) {
  const { post_id, comment_id, user, text } = comment;
  const [mode, setMode] = useState<"edit" | "reply">();
  const [wasOpened, setShowsReplies] = useKeptState(`replies to ${comment_id}`, false);
  const depthAbove = useThreadPath().findIndex((each) => each.comment_id === comment_id);
  const showsReplies = wasOpened || depthAbove > 0;
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (depthAbove !== 0 || !ref.current) return;
    ref.current.scrollIntoView({ block: "center" });
    focus(ref.current);
  }, [depthAbove]);
  const ids = { post_id, comment_id };
  const isMine = user?.user_id === me().user_id;
  const liking = comment.has_liked ? "comment.unlike" : "comment.like";
  const like = () => call(liking, ids);
  const edit = async (edited: string) => edited !== text && call("comment.update", { ...ids, text: edited });
  const reply = (text: string, idempotency_key: string) =>
    call("comment.create", { post_id, parent_comment_id: comment_id, text, idempotency_key }).then(() =>
      setShowsReplies(true),
    );
  const remove = () => call("comment.delete", ids);
  return (
    <div class={classes("comment", depthAbove === 0 && "sought")} ref={ref}>
      {user && <UserAvatar user={user} size={32} />}
      <div class="lines grow">
        {!user || text === null ? (
          <small class="comment-text">This comment was removed.</small>
        ) : mode === "edit" ? (
          <CommentBox
            label="Edit comment"
            draftKey={`edit ${comment_id}`}
            initial={text}
            onSend={edit}
            onDone={() => setMode(undefined)}
          />
        ) : (
          <div class="comment-text">
            <ScreenLink to={profilePath(user)}>
              <Name user={user} />
            </ScreenLink>
            <RichText text={text} entities={comment.entities} />
          </div>
        )}
        <small class="comment-actions">
          {user && (
            <>
              <span>
                {ago(comment.created_at)}
                {comment.edited_at && " · edited"}
              </span>
              {isOffered(liking) ? (
                <button type="button" aria-pressed={comment.has_liked} onClick={() => attempt(like)}>
                  Like{comment.like_count > 0 && ` · ${compact(comment.like_count)}`}
                </button>
              ) : (
                comment.like_count > 0 && <span>{counted(comment.like_count, "like")}</span>
              )}
              {!post.comments_disabled && (mode || isOffered("comment.create")) && (
                <button type="button" onClick={() => setMode(mode ? undefined : "reply")}>
                  {mode ? "Cancel" : "Reply"}
                </button>
              )}
              {isMine && !post.comments_disabled && isOffered("comment.update") && (
                <button type="button" onClick={() => setMode("edit")}>
                  Edit
                </button>
              )}
              {!isMine && isOffered("report.create") && (
                <button type="button" onClick={reportItem("comment", comment_id).run}>
                  Report
                </button>
              )}
              {(isMine || post.user.user_id === me().user_id) && isOffered("comment.delete") && (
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
        {mode === "reply" && (
          <CommentBox
            label="Write a reply"
            draftKey={`reply ${comment_id}`}
            onSend={reply}
            onDone={() => setMode(undefined)}
          />
        )}
      </div>
    </div>
  );
}

function Thread({ post, parentId }: { post: Post; parentId?: string }) {
  const { post_id } = post;
  const thread = usePaged("comment.list", { post_id, parent_comment_id: parentId, order: "oldest" }, "comments");
  const sought = useThreadPath().filter((comment) => comment.parent_comment_id === (parentId ?? null));
  // A new comment can arrive as an event, and again in a later page.
  const comments = [...new Map([...thread.items, ...sought].map((comment) => [comment.comment_id, comment])).values()]
    .filter((comment) => comment.text !== null || comment.reply_count)
    .sort((one, other) => Date.parse(one.created_at) - Date.parse(other.created_at));
  const add = (text: string, idempotency_key: string) => call("comment.create", { post_id, text, idempotency_key });
  if (thread.isFirstLoad && !thread.error) return <Skeleton rows={1} />;
  return (
    <div class="thread">
      {comments.map((comment) => (
        <CommentItem key={comment.comment_id} comment={comment} post={post} />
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
          isOffered("comment.create") && (
            <CommentBox label="Write a comment" draftKey={`comment ${post_id}`} onSend={add} />
          )
        ))}
    </div>
  );
}

/** While they are open, the post's comments and counts stay live. */
export function Comments({ postId }: { postId: string }) {
  const post = useHeld("post", postId);
  useWatched(client(), postId);
  if (!post || !isOffered("comment.list")) return null;
  return (
    <section class="comments" aria-label="Comments">
      <Thread post={post} />
    </section>
  );
}
