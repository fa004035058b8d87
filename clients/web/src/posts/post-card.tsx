import type { Post, Why } from "@hubbub/sdk";
import {
  Bookmark,
  Ellipsis,
  EyeOff,
  Heart,
  Link,
  MessageCircle,
  Pencil,
  Share2,
  SmilePlus,
  Sparkles,
  Trash2,
  UsersRound,
} from "lucide-preact";
import { live, me } from "../account/session.ts";
import type { Entities } from "../cache/entities.ts";
import { useRechecked } from "../cache/events.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { chatName } from "../chats/describe.ts";
import { compact, counted } from "../lib/format.ts";
import { useInView } from "../lib/hooks.ts";
import { isOffered } from "../lib/offered.ts";
import { useKeptState } from "../lib/router.tsx";
import { reportItem } from "../moderation/report.tsx";
import { Name, PersonRow, profilePath } from "../people/person.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { Dialog, openDialog } from "../ui/dialogs.tsx";
import { EmojiChoices } from "../ui/emoji.tsx";
import { MenuButton, type MenuItems, openPopup } from "../ui/menu.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { copy, toast } from "../ui/toasts.tsx";
import { useAttention } from "./attention.ts";
import { AUDIENCES } from "./audiences.ts";
import { Comments } from "./comments.tsx";
import { DeletedPost, eraseAfterAsking, hasLeftGroupOf } from "./deleted-post.tsx";
import { isBareRepost } from "./describe.ts";
import { linkTo } from "./links.ts";
import { PostComposer } from "./post-composer.tsx";
import { PostContent, PostTime } from "./post-content.tsx";
import { RepostButton, undoRepost } from "./reposting.tsx";
import { shareOptions } from "./sharing.tsx";

const REACTIONS = { like: "👍", love: "❤️", laugh: "😂", wow: "😮", sad: "😢", angry: "😡" };
type Reaction = keyof typeof REACTIONS;
const REACTION_TYPES = Object.keys(REACTIONS) as Reaction[];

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

function Heading({ post, onDismiss }: { post: Post; onDismiss?: () => unknown }) {
  const { post_id, user, group_id, location: place } = post;
  const group = group_id ? live("chats").get(group_id) : undefined;
  const isForMembers = group_id && ["public", "followers"].includes(post.visibility);
  const audience = isForMembers ? { name: "The group’s members", icon: UsersRound } : AUDIENCES[post.visibility];
  const isMine = user.user_id === me().user_id;
  const hasLeft = hasLeftGroupOf(post);
  async function remove() {
    if (hasLeft) return eraseAfterAsking(post, "You’ve left its group, so it can’t be restored.");
    await call("post.delete", { post_id });
    const undo = { label: "Undo", run: () => call("post.restore", { post_id }) };
    toast("Post deleted", isOffered("post.restore") ? undo : undefined);
  }
  const removeAsAdmin = () => eraseAfterAsking(post, "Its author won’t be able to restore it.");
  // The form must show its real audience, which another device may have changed.
  const edit = async () => openDialog(<PostComposer post={await call("post.get", { post_id })} />);
  const options: MenuItems = [
    { label: "Copy link", icon: Link, needs: "post.get", run: () => copy(linkTo(post)) },
    !isMine && onDismiss && { label: "Not interested", icon: EyeOff, needs: "post.dismiss", run: onDismiss },
    !isMine && reportItem("post", post_id),
    !isMine &&
      group?.role === "admin" && {
        label: "Remove from group",
        icon: Trash2,
        needs: "post.delete",
        danger: true,
        run: removeAsAdmin,
      },
    isMine && !hasLeft && { label: "Edit", icon: Pencil, needs: ["post.get", "post.update"], run: edit },
    isMine &&
      (isBareRepost(post)
        ? undoRepost(post)
        : { label: "Delete", icon: Trash2, needs: "post.delete", danger: true, run: remove }),
  ];
  return (
    <header class="line">
      <ScreenLink to={profilePath(user)} tabIndex={-1} aria-label={user.display_name}>
        <UserAvatar user={user} size={42} />
      </ScreenLink>
      <div class="lines grow">
        <ScreenLink to={profilePath(user)}>
          <Name user={user} />
        </ScreenLink>
        <small class="post-facts">
          <PostTime post={post} />
          {post.repost_of_id && <span>reposted</span>}
          {post.edited_at && <span>edited</span>}
          {place && (
            <ScreenLink class="clip" to={`/places/${place.location_id}`}>
              {place.name}
            </ScreenLink>
          )}
          {group && (
            <ScreenLink class="clip" to={`/feed/${group_id}`}>
              in {chatName(group)}
            </ScreenLink>
          )}
          {hasLeft && <span>in a group that you left</span>}
          {"reason" in post && post.reason === "trending" && <span>trending</span>}
          <span title={audience.name}>
            <audience.icon aria-label={audience.name} />
          </span>
        </small>
      </div>
      <MenuButton icon={Ellipsis} label="Post options" items={options} />
    </header>
  );
}

function Responses({ post, onComments }: { post: Post; onComments: () => void }) {
  const { post_id, my_reaction: mine } = post;
  function toggle(verb: "like" | "save", pressed: boolean) {
    const needs = pressed ? (`post.un${verb}` as const) : (`post.${verb}` as const);
    return { needs, pressed, onClick: () => call(needs, { post_id }) };
  }
  const react = (emoji: string) =>
    call("post.like", { post_id, reaction_type: REACTION_TYPES.find((type) => REACTIONS[type] === emoji) });
  const choices = <EmojiChoices emoji={Object.values(REACTIONS)} chosen={mine && REACTIONS[mine]} onPick={react} />;
  const given = REACTION_TYPES.filter((type) => post.reactions[type])
    .slice(0, 3)
    .map((type) => REACTIONS[type]);
  return (
    <footer class="post-actions">
      <Button kind="quiet" class="like" icon={Heart} label="Like" {...toggle("like", post.has_liked)} />
      <Button
        kind="quiet"
        needs="post.like"
        icon={SmilePlus}
        label="React"
        onClick={(event) => openPopup(event, "React", choices)}
      />
      <Button
        kind="quiet"
        needs="comment.list"
        icon={MessageCircle}
        label={counted(post.comment_count, "comment")}
        onClick={onComments}
      >
        {post.comment_count ? compact(post.comment_count) : null}
      </Button>
      <RepostButton post={post} />
      <MenuButton
        kind="quiet"
        icon={Share2}
        label="Share"
        class={post.has_shared ? "shared" : undefined}
        items={shareOptions(post)}
      >
        {post.share_count ? compact(post.share_count) : null}
      </MenuButton>
      <span class="grow" />
      {!!post.like_count && !isOffered("post.like.list") && (
        <small class="given">
          {given.join("")} {compact(post.like_count)}
        </small>
      )}
      {!!post.like_count && (
        <Button
          needs="post.like.list"
          kind="quiet"
          label={counted(post.like_count, "reaction")}
          onClick={() => openDialog(<Likers post={post} />)}
        >
          {given.join("")} {compact(post.like_count)}
        </Button>
      )}
      <Button kind="quiet" class="save" icon={Bookmark} label="Save" {...toggle("save", post.has_saved)} />
    </footer>
  );
}

interface CardProps {
  post: Entities["post"];
  expanded?: boolean;
  /** In a list that keeps its order, and so is not read again as a whole. */
  inFeed?: boolean;
  /** Given for a post that the ranking chose, which may be dismissed. */
  why?: Why;
}

export function PostCard(props: CardProps) {
  const { post, inFeed } = props;
  if (post.is_dismissed && inFeed) {
    return (
      <article class="card row">
        <span class="grow soft">You’ll see fewer posts like this.</span>
        <Button needs="post.undismiss" onClick={() => call("post.undismiss", { post_id: post.post_id })}>
          Undo
        </Button>
      </article>
    );
  }
  if (post.deleted_at) return <DeletedPost post={post} />;
  if (post.hidden) return <article class="card row soft">You can no longer see this post.</article>;
  return <ShownPost {...props} />;
}

function ShownPost({ post, why, inFeed, expanded = false }: CardProps) {
  const { post_id } = post;
  const [showsComments, setShowsComments] = useKeptState(`comments ${post_id} ${expanded}`, expanded);
  const [ref, inView] = useInView<HTMLElement>({ rootMargin: "-15% 0px -25%" });
  const [, isNear] = useInView({}, ref);
  useAttention(post, "dwell", inView);
  useRechecked(post_id, !!inFeed && isNear);
  const isChosen = why || ("reason" in post && post.reason === "trending");
  const onDismiss = isChosen ? () => call("post.dismiss", { post_id }) : undefined;
  return (
    <article ref={ref} class="card post" aria-label={`Post by ${post.user.display_name}`}>
      {why && (
        <small class="line why">
          <Sparkles />
          {why.text}
        </small>
      )}
      <Heading post={post} onDismiss={onDismiss} />
      <PostContent post={post} />
      {post.user_tags.length > 0 && (
        <small class="line wrap">
          With{" "}
          {post.user_tags.map(({ user }) => (
            <ScreenLink class="link" key={user.user_id} to={profilePath(user)}>
              {user.display_name}
            </ScreenLink>
          ))}
        </small>
      )}
      <Responses post={post} onComments={() => setShowsComments(!showsComments)} />
      {showsComments && <Comments postId={post_id} />}
    </article>
  );
}
