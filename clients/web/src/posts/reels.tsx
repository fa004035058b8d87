import { Clapperboard, Flag, Heart, MessageCircle, Play } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { Entities } from "../cache/entities.ts";
import { useRechecked } from "../cache/events.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { isMe } from "../chats/describe.ts";
import { useArrival } from "../lib/focus.ts";
import { compact, counted } from "../lib/format.ts";
import { useInView } from "../lib/hooks.ts";
import { isOffered } from "../lib/offered.ts";
import { isPageVisible } from "../lib/page.ts";
import { TO_UPLOAD } from "../media/needs.ts";
import { Picture } from "../media/picture.tsx";
import { MuteButton, Video, videosAreMuted } from "../media/video.tsx";
import { reportItem } from "../moderation/report.tsx";
import { Byline } from "../people/person.tsx";
import { Button } from "../ui/buttons.tsx";
import { Dialog, openDialog } from "../ui/dialogs.tsx";
import { BackButton } from "../ui/page.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { useAttention } from "./attention.ts";
import { Comments } from "./comments.tsx";

function Reel({ post }: { post: Entities["post"] }) {
  const [ref, inView] = useInView<HTMLElement>({ threshold: 0.6 });
  const [isPaused, setIsPaused] = useState(false);
  useAttention(post, "watch", inView && !isPaused);
  const hasCounted = useRef(false);
  const {
    post_id,
    user,
    media: [file],
  } = post;
  function countPlay() {
    if (!hasCounted.current && isOffered("post.play")) call("post.play", { post_id }).catch(() => {});
    hasCounted.current = true;
  }
  const liking = post.has_liked ? "post.unlike" : "post.like";
  const like = () => call(liking, { post_id });
  const comments = (
    <Dialog title="Comments">
      <Comments postId={post_id} />
    </Dialog>
  );
  useRechecked(post_id, inView);
  if (post.hidden || post.deleted_at) return <article class="reel empty">You can no longer see this reel.</article>;
  return (
    <article class="reel" ref={ref} aria-label={`Reel by ${user.display_name}`}>
      {file &&
        (inView ? (
          <Video
            file={file}
            loop
            muted={videosAreMuted.value}
            paused={isPaused || !isPageVisible.value}
            onPlaying={countPlay}
          />
        ) : (
          <Picture file={file} />
        ))}
      <button type="button" class="tap" aria-label={isPaused ? "Play" : "Pause"} onClick={() => setIsPaused(!isPaused)}>
        {isPaused && (
          <span class="play-mark">
            <Play />
          </span>
        )}
      </button>
      <footer>
        <div class="lines grow">
          <Byline user={user} size={34} />
          {post.caption && <RichText text={post.caption} entities={post.entities} />}
          <span class="story-age">{counted(post.play_count ?? 0, "play")}</span>
        </div>
        <div class="reel-actions">
          <Button needs={liking} icon={Heart} label="Like" pressed={post.has_liked} onClick={like} />
          {post.like_count !== null && isOffered(liking) && compact(post.like_count)}
          <Button needs="comment.list" icon={MessageCircle} label="Comments" onClick={() => openDialog(comments)} />
          {isOffered("comment.list") && compact(post.comment_count)}
          <MuteButton />
          {!isMe(user) && (
            <Button needs="report.create" icon={Flag} label="Report" onClick={reportItem("post", post_id).run} />
          )}
        </div>
      </footer>
    </article>
  );
}

export function Reels() {
  const reels = usePaged("reel.list", {}, "posts");
  return (
    <section class="reels" aria-label="Reels">
      <h1 class="unseen" ref={useArrival<HTMLHeadingElement>()}>
        Reels
      </h1>
      <BackButton class="leave" to="/feed" />
      <div class="scroll">
        <PagedList
          paged={reels}
          empty={
            <Empty
              icon={Clapperboard}
              title="No reels yet"
              hint={
                isOffered(["post.create", ...TO_UPLOAD])
                  ? "Post a single video, and choose to share it as a reel."
                  : undefined
              }
            />
          }
        >
          {(post) => <Reel key={post.post_id} post={post} />}
        </PagedList>
      </div>
    </section>
  );
}
