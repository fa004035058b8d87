import type { Story } from "@hubbub/sdk";
import { Archive, Ellipsis, Eye, Flag, Pause, Play, SendHorizontal, Star, Trash2 } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { me } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { isMe } from "../chats/describe.ts";
import { mayChatWith } from "../chats/new-chat.tsx";
import { now } from "../lib/clock.ts";
import { ago, classes, counted } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { isPageVisible, isSendKey } from "../lib/page.ts";
import { useRetryKey } from "../lib/retry-key.ts";
import { keepText, keptText } from "../lib/unsaved.ts";
import { blurOf, Picture } from "../media/picture.tsx";
import { MuteButton, Video, videosAreMuted } from "../media/video.tsx";
import { reportItem } from "../moderation/report.tsx";
import { Byline, PersonRow } from "../people/person.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen, Dialog, openDialog, useIsCovered } from "../ui/dialogs.tsx";
import { GrowingText } from "../ui/forms.tsx";
import { MenuButton, type MenuItems } from "../ui/menu.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { attempt, toast } from "../ui/toasts.tsx";
import { AddToHighlight } from "./add-to-highlight.tsx";
import { Stickers } from "./stickers.tsx";

const PICTURE_MS = 7000;
const HOLD_MS = 300;

function Viewers({ story }: { story: Story }) {
  const viewers = usePaged("story.viewer.list", { story_id: story.story_id }, "users");
  const choices = (votes: Record<string, number>) =>
    Object.entries(votes)
      .map(([at, option]) => story.stickers[Number(at)]?.options?.[option])
      .join(", ");
  return (
    <Dialog title="Seen by">
      <div class="dialog-list">
        <PagedList paged={viewers} empty={<Empty icon={Eye} title="Nobody yet" />}>
          {(user) => (
            <PersonRow
              key={user.user_id}
              user={user}
              detail={choices(user.votes) ? `Voted ${choices(user.votes)}` : ago(user.last_viewed_at)}
            />
          )}
        </PagedList>
      </div>
    </Dialog>
  );
}

function ReplyBox({ story, text, onChange }: { story: Story; text: string; onChange: (text: string) => void }) {
  const retryKey = useRetryKey();
  async function send() {
    if (!text.trim()) return;
    await call("story.reply", { story_id: story.story_id, text: text.trim(), client_id: retryKey.of(text) });
    retryKey.renew();
    onChange("");
    toast("Reply sent");
  }
  function onKeyDown(event: KeyboardEvent) {
    if (!isSendKey(event)) return;
    event.preventDefault();
    void attempt(send);
  }
  return (
    <>
      <GrowingText label="Reply" value={text} onChange={onChange} onKeyDown={onKeyDown} />
      <Button icon={SendHorizontal} label="Send reply" disabled={!text.trim()} onClick={send} />
    </>
  );
}

interface Props {
  story: Story;
  position: number;
  count: number;
  onMove: (step: number) => void;
}

function ownOptions(story: Story): MenuItems {
  const { story_id, is_archived } = story;
  const unarchive = () => call("story.unarchive", { story_id });
  function archive() {
    if (!is_archived) return call("story.archive", { story_id });
    if (Date.parse(story.expires_at) > now()) return unarchive();
    confirmThen(
      "Remove from archive?",
      "Its day is over, so it is erased for good, unless it is in a highlight.",
      "Remove",
      unarchive,
    );
  }
  const remove = () => call("story.delete", { story_id });
  return [
    {
      label: "Add to a highlight",
      icon: Star,
      needs: "highlight.create",
      run: () => openDialog(<AddToHighlight story={story} />),
    },
    {
      label: is_archived ? "Remove from archive" : "Keep in archive",
      icon: Archive,
      needs: is_archived ? "story.unarchive" : "story.archive",
      run: archive,
    },
    {
      label: "Delete",
      icon: Trash2,
      needs: "story.delete",
      danger: true,
      run: () => confirmThen("Delete this story?", "This can’t be undone.", "Delete", remove),
    },
  ];
}

export function Slide({ story, position, count, onMove }: Props) {
  const { story_id, user, media } = story;
  const [isStopped, setIsStopped] = useState(false);
  const [isHeld, setIsHeld] = useState(false);
  const [isReplying, setIsReplying] = useState(false);
  const [hasBegun, setHasBegun] = useState(false);
  const reply = keptText(me().user_id, `story ${story_id}`) ?? "";
  const setReply = (text: string) => keepText(me().user_id, `story ${story_id}`, text || undefined);
  const pressedAt = useRef(0);
  const isPaused = useIsCovered() || isStopped || isHeld || isReplying || !!reply || !isPageVisible.value;
  const [isMine, isVideo] = [isMe(user), media?.type === "video"];
  useEffect(() => {
    if (!isMine && isOffered("story.view")) call("story.view", { story_id }).catch(() => {});
  }, [story_id, isMine]);

  const tap = (step: number) => ({
    onPointerDown() {
      pressedAt.current = Date.now();
      setIsHeld(true);
    },
    onPointerUp: () => setIsHeld(false),
    onPointerLeave: () => setIsHeld(false),
    onClick: ({ detail }: MouseEvent) => (!detail || Date.now() - pressedAt.current < HOLD_MS) && onMove(step),
  });
  const vote = (sticker: number, option: number) => call("story.vote", { story_id, sticker, option });
  const timing = {
    animationDuration: `${media?.duration_ms ?? PICTURE_MS}ms`,
    animationPlayState: isPaused || !hasBegun ? "paused" : "running",
  };
  const begin = () => setHasBegun(true);
  return (
    <>
      <div class="story-canvas" style={{ backgroundImage: media ? blurOf(media) : undefined }}>
        {media &&
          (isVideo ? (
            <Video
              file={media}
              paused={isPaused}
              muted={videosAreMuted.value}
              onPlaying={begin}
              onEnded={() => onMove(1)}
            />
          ) : (
            <Picture file={media} onLoad={begin} />
          ))}
        <button type="button" class="tap back" aria-label="Previous story" {...tap(-1)} />
        <button type="button" class="tap" aria-label="Next story" {...tap(1)} />
        <Stickers
          stickers={story.stickers}
          onVote={isMine || !isOffered("story.vote") ? undefined : vote}
          onScroll={() => setIsStopped(true)}
        />
      </div>
      <header>
        <div class="story-progress" role="img" aria-label={`${position + 1} of ${count}`}>
          {Array.from({ length: count }, (_, at) => at).map((at) => (
            <span key={at} class={classes(at < position && "done")}>
              {at === position && <i style={timing} onAnimationEnd={() => isVideo || onMove(1)} />}
            </span>
          ))}
        </div>
        <div class="line">
          <Byline user={user} size={34} />
          <span class="grow clip story-age">
            {ago(story.created_at)}
            {story.visibility === "close_friends" && " · close friends"}
          </span>
          {isVideo && <MuteButton />}
          <Button
            icon={isStopped ? Play : Pause}
            label={isStopped ? "Play" : "Pause"}
            onClick={() => setIsStopped(!isStopped)}
          />
        </div>
      </header>
      <footer
        class="line"
        onFocusIn={({ target }) => setIsReplying(target instanceof HTMLTextAreaElement)}
        onFocusOut={() => setIsReplying(false)}
      >
        {isMine ? (
          <>
            <Button needs="story.viewer.list" icon={Eye} onClick={() => openDialog(<Viewers story={story} />)}>
              {counted(story.view_count ?? 0, "viewer")}
            </Button>
            <span class="grow" />
            <MenuButton icon={Ellipsis} label="Story options" items={ownOptions(story)} />
          </>
        ) : (
          <>
            {isOffered("story.reply") && mayChatWith(user) ? (
              <ReplyBox story={story} text={reply} onChange={setReply} />
            ) : (
              <span class="grow" />
            )}
            <Button needs="report.create" icon={Flag} label="Report" onClick={reportItem("story", story_id).run} />
          </>
        )}
      </footer>
    </>
  );
}
