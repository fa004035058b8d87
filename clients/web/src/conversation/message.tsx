import type { Message, Quote } from "@hubbub/sdk";
import type { Signal } from "@preact/signals";
import { Ellipsis, Forward, Reply } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { call } from "../account/session.ts";
import { FILE_KINDS, isMe } from "../chats/describe.ts";
import { classes, clockTime, fullTime } from "../lib/format.ts";
import { nameOf } from "../lib/names.ts";
import { isTouchScreen } from "../lib/page.ts";
import { rooted } from "../lib/root.ts";
import { navigate } from "../lib/router.ts";
import { Attachments } from "../media/attachments.tsx";
import { profilePath } from "../people/person.tsx";
import { StoryViewer } from "../stories/viewer.tsx";
import { hueOf, UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { isOnlyEmoji } from "../ui/emoji.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { attempt } from "../ui/toasts.tsx";
import { type Intent, replyTo } from "./intent.ts";
import { openMessageMenu, react } from "./message-menu.tsx";
import { type TickState, Ticks } from "./ticks.tsx";

function Quoted({ quote, chatId: chat_id }: { quote: Quote; chatId: string }) {
  async function visit() {
    const { seq } = await call("message.get", { chat_id, message_id: quote.message_id });
    navigate(`/chats/${chat_id}?at=${seq}`, { replace: true });
  }
  return (
    <button type="button" class="quote lines" onClick={() => attempt(visit)}>
      <strong class="clip">{nameOf(quote.sender)}</strong>
      <span class="clip">{quote.text?.slice(0, 200) || (FILE_KINDS[quote.message_type] ?? "Message unavailable")}</span>
    </button>
  );
}

function StoryLink({ storyId: story_id }: { storyId: string }) {
  const watch = () => openDialog(<StoryViewer sources={[async () => [await call("story.get", { story_id })]]} />);
  return (
    <button type="button" class="quote lines" onClick={watch}>
      <strong>Reply to a story</strong>
    </button>
  );
}

/** The time shares their line. */
function Reactions({ message, children }: { message: Message; children: ComponentChildren }) {
  const reactions = Object.entries(message.reactions).sort(([, one], [, other]) => other - one);
  if (!reactions.length) return children;
  return (
    <div class="reactions">
      {reactions.map(([emoji, count]) => (
        <button
          type="button"
          key={emoji}
          aria-pressed={emoji === message.my_reaction}
          onClick={() => attempt(() => react(message, emoji))}
        >
          {emoji} {count}
        </button>
      ))}
      {children}
    </div>
  );
}

function Content({ message }: { message: Message }) {
  const { text, attachments, forwarded_from, reply_to, story_id } = message;
  if (message.deleted_at) return <em class="deleted">Message deleted</em>;
  return (
    <>
      {forwarded_from && (
        <span class="line forwarded">
          <Forward />
          Forwarded from {nameOf(forwarded_from)}
        </span>
      )}
      {story_id && <StoryLink storyId={story_id} />}
      {reply_to && <Quoted quote={reply_to} chatId={message.chat_id} />}
      <Attachments files={attachments} />
      {text ? (
        <RichText text={text} />
      ) : (
        !attachments.length && <em class="deleted">A message that this app can’t show</em>
      )}
    </>
  );
}

interface Props {
  message: Message;
  intent: Signal<Intent>;
  inGroup: boolean;
  startsRun: boolean;
  endsRun: boolean;
  ticks?: TickState;
}

/** A component that reads a signal is drawn again only when a prop changes, so these must stay plain values. */
export function MessageRow({ message, intent, inGroup, startsRun, endsRun, ticks }: Props) {
  const { sender, text, deleted_at, created_at } = message;
  const mine = isMe(sender);
  const showsSender = inGroup && !mine;
  const isBig = !!text && !message.reply_to && !message.attachments.length && isOnlyEmoji(text);
  function onPress(event: MouseEvent) {
    const isOnControl = (event.target as Element).closest("a, button, input, video");
    const isWanted = event.type === "contextmenu" || isTouchScreen();
    if (isWanted && !deleted_at && !isOnControl && !getSelection()?.toString()) openMessageMenu(event, message, intent);
  }
  return (
    <article
      class={classes("message", mine && "mine", startsRun && "starts", endsRun && "ends", showsSender && "indented")}
      data-seq={message.seq}
    >
      {showsSender && endsRun && (
        <a class="sender-avatar" href={rooted(profilePath(sender))} tabIndex={-1} aria-label={nameOf(sender)}>
          <UserAvatar user={sender} size={32} />
        </a>
      )}
      {/* biome-ignore lint/a11y: a shortcut for pointers; the keyboard has the buttons beside it */}
      <div class={classes("bubble", isBig && "big")} onContextMenu={onPress} onClick={onPress}>
        <strong class={showsSender && startsRun ? "sender clip" : "unseen"} style={{ "--hue": hueOf(sender.user_id) }}>
          {nameOf(sender)}
        </strong>
        <Content message={message} />
        <Reactions message={message}>
          <span class="meta">
            {message.edited_at && !deleted_at && "edited "}
            <time dateTime={created_at} title={fullTime(created_at)}>
              {clockTime(created_at)}
            </time>
            {ticks && !deleted_at && <Ticks state={ticks} />}
          </span>
        </Reactions>
      </div>
      {!deleted_at && (
        <div class="message-actions">
          <Button icon={Reply} label="Reply" onClick={() => replyTo(message, intent)} />
          <Button
            icon={Ellipsis}
            label="Message options"
            onClick={(event) => openMessageMenu(event, message, intent)}
          />
        </div>
      )}
    </article>
  );
}
