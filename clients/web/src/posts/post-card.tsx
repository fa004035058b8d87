import type { Post, Why } from "@hubbub/sdk";
import {
  Bookmark,
  Ellipsis,
  EyeOff,
  Heart,
  Link,
  MessageCircle,
  Pencil,
  Repeat2,
  SmilePlus,
  Sparkles,
  Trash2,
} from "lucide-preact";
import { useState } from "preact/hooks";
import { call, me } from "../account/session.ts";
import { ago, compact, counted, fullTime } from "../lib/format.ts";
import { useInView } from "../lib/hooks.ts";
import { usePaged } from "../lib/loading.ts";
import { fullUrl, rooted } from "../lib/root.ts";
import { Attachments } from "../media/attachments.tsx";
import { reportItem } from "../moderation/report.tsx";
import { Name, PersonRow, profilePath } from "../people/person.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { Dialog, openDialog } from "../ui/dialogs.tsx";
import { EmojiChoices } from "../ui/emoji.tsx";
import { type MenuItems, openMenu, openPopup } from "../ui/menu.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { copy } from "../ui/toasts.tsx";
import { useAttention } from "./attention.ts";
import { AUDIENCES } from "./audiences.ts";
import { Comments } from "./comments.tsx";
import { PostComposer } from "./post-composer.tsx";
import type { PostProps } from "./post-props.ts";

const REACTIONS = { like: "👍", love: "❤️", laugh: "😂", wow: "😮", sad: "😢", angry: "😡" };
type Reaction = keyof typeof REACTIONS;
const REACTION_TYPES = Object.keys(REACTIONS) as Reaction[];

/** Taking back a like, save or share of a post that one has lost sight of answers with a blank. */
export const isHidden = (post: Post) => "hidden" in post && post.hidden === true;

function Likers({ post }: { post: Post }) {
  const likers = usePaged("post.like.list", { post_id: post.post_id }, "users");
  return (
    <Dialog title="Reactions">
      <div class="dialog-list">
        <PagedList paged={likers} empty={<Empty icon={Heart} title="No reactions yet" />}>
          {(user) => (
            <PersonRow key={user.user_id} user={user}>
              {REACTIONS[user.reaction_type]}
            </PersonRow>
          )}
        </PagedList>
      </div>
    </Dialog>
  );
}

function Heading({ post, onChange, onDismiss }: PostProps & { onDismiss?: () => unknown }) {
  const { post_id, user, location: place } = post;
  const audience = AUDIENCES[post.visibility];
  const isMine = user.user_id === me().user_id;
  const remove = () => call("post.delete", { post_id }).then(() => onChange({ deleted_at: new Date().toISOString() }));
  // This card may be older than the post, and the form must show its real audience.
  const edit = async () => openDialog(<PostComposer post={await call("post.get", { post_id })} onSaved={onChange} />);
  const options: MenuItems = [
    { label: "Copy link", icon: Link, run: () => copy(fullUrl(`/posts/${post_id}`)) },
    !isMine && onDismiss && { label: "Not interested", icon: EyeOff, run: onDismiss },
    !isMine && reportItem("post", post_id),
    isMine && { label: "Edit", icon: Pencil, run: edit },
    isMine && { label: "Delete", icon: Trash2, danger: true, run: remove },
  ];
  return (
    <header class="line">
      <a href={rooted(profilePath(user))} tabIndex={-1} aria-label={user.display_name}>
        <UserAvatar user={user} size={42} />
      </a>
      <div class="lines grow">
        <a href={rooted(profilePath(user))}>
          <Name user={user} />
        </a>
        <small class="post-facts">
          <a href={rooted(`/posts/${post_id}`)} title={fullTime(post.created_at)}>
            {ago(post.created_at)}
          </a>
          {post.edited_at && <span>edited</span>}
          {place && (
            <a class="clip" href={rooted(`/places/${place.location_id}`)}>
              {place.name}
            </a>
          )}
          {post.group_id && <a href={rooted(`/chats/${post.group_id}`)}>in a group</a>}
          {"reason" in post && post.reason === "trending" && <span>trending</span>}
          <span title={audience.name}>
            <audience.icon aria-label={audience.name} />
          </span>
        </small>
      </div>
      <Button icon={Ellipsis} label="Post options" onClick={(event) => openMenu(event, options)} />
    </header>
  );
}

function Responses({ post, onChange, onComments }: PostProps & { onComments: () => void }) {
  const { post_id, my_reaction: mine } = post;
  const toggle = (verb: "like" | "share" | "save", isOn: boolean) => () =>
    call(isOn ? `post.un${verb}` : `post.${verb}`, { post_id }).then(onChange);
  const react = (emoji: string) =>
    call("post.like", { post_id, reaction_type: REACTION_TYPES.find((type) => REACTIONS[type] === emoji) }).then(
      onChange,
    );
  const choices = <EmojiChoices emoji={Object.values(REACTIONS)} chosen={mine && REACTIONS[mine]} onPick={react} />;
  const given = REACTION_TYPES.filter((type) => post.reactions[type])
    .slice(0, 3)
    .map((type) => REACTIONS[type]);
  return (
    <footer class="post-actions">
      <Button
        kind="quiet"
        class="like"
        icon={Heart}
        label="Like"
        pressed={post.has_liked}
        onClick={toggle("like", post.has_liked)}
      />
      <Button kind="quiet" icon={SmilePlus} label="React" onClick={(event) => openPopup(event, "React", choices)} />
      <Button kind="quiet" icon={MessageCircle} label={counted(post.comment_count, "comment")} onClick={onComments}>
        {post.comment_count ? compact(post.comment_count) : null}
      </Button>
      <Button
        kind="quiet"
        icon={Repeat2}
        label="Share"
        pressed={post.has_shared}
        onClick={toggle("share", post.has_shared)}
      >
        {post.share_count ? compact(post.share_count) : null}
      </Button>
      <span class="grow" />
      {!!post.like_count && (
        <Button
          kind="quiet"
          label={counted(post.like_count, "reaction")}
          onClick={() => openDialog(<Likers post={post} />)}
        >
          {given.join("")} {compact(post.like_count)}
        </Button>
      )}
      <Button
        kind="quiet"
        class="save"
        icon={Bookmark}
        label="Save"
        pressed={post.has_saved}
        onClick={toggle("save", post.has_saved)}
      />
    </footer>
  );
}

interface CardProps extends PostProps {
  expanded?: boolean;
  /** Given for a post that the ranking chose, which may be dismissed. */
  why?: Why;
}

export function PostCard(props: CardProps) {
  const { post, onChange } = props;
  const [isDismissed, setIsDismissed] = useState(false);
  const isTrending = "reason" in post && post.reason === "trending";
  const dismiss = (on: boolean) => () =>
    call(on ? "post.dismiss" : "post.undismiss", { post_id: post.post_id }).then(() => setIsDismissed(on));
  if (isDismissed) {
    return (
      <article class="card row">
        <span class="grow soft">You’ll see fewer posts like this.</span>
        <Button onClick={dismiss(false)}>Undo</Button>
      </article>
    );
  }
  if (isHidden(post)) return <article class="card soft">You can no longer see this post.</article>;
  if (post.deleted_at) {
    return (
      <article class="card row">
        <span class="lines grow">
          <span class="clip">{post.caption || "A post"}</span>
          <small>Deleted. You can restore it for 30 days.</small>
        </span>
        <Button onClick={() => call("post.restore", { post_id: post.post_id }).then(onChange)}>Restore</Button>
      </article>
    );
  }
  return <ShownPost {...props} onDismiss={props.why || isTrending ? dismiss(true) : undefined} />;
}

function ShownPost({ post, onChange, why, onDismiss, expanded = false }: CardProps & { onDismiss?: () => unknown }) {
  const [showsComments, setShowsComments] = useState(expanded);
  const [ref, inView] = useInView<HTMLElement>({ rootMargin: "-15% 0px -25%" });
  useAttention(post, "dwell", inView);
  return (
    <article ref={ref} class="card post" aria-label={`Post by ${post.user.display_name}`}>
      {why && (
        <small class="line why">
          <Sparkles />
          {why.text}
        </small>
      )}
      <Heading post={post} onChange={onChange} onDismiss={onDismiss} />
      {post.caption && <RichText text={post.caption} />}
      <Attachments files={post.media} />
      {post.user_tags.length > 0 && (
        <small class="line wrap">
          With{" "}
          {post.user_tags.map(({ user }) => (
            <a class="link" key={user.user_id} href={rooted(profilePath(user))}>
              {user.display_name}
            </a>
          ))}
        </small>
      )}
      <Responses post={post} onChange={onChange} onComments={() => setShowsComments(!showsComments)} />
      {showsComments && <Comments post={post} onChange={onChange} />}
    </article>
  );
}
