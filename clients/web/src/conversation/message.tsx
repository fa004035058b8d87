import type { Message, Quote } from "@hubbub/sdk";
import { Ellipsis, Forward, Reply } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { client } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { FILE_KINDS, isMe, preview } from "../chats/describe.ts";
import { useMessage } from "../chats/living.ts";
import { classes, clockTime, fullTime } from "../lib/format.ts";
import { nameOf } from "../lib/names.ts";
import { isOffered } from "../lib/offered.ts";
import { isTouchScreen } from "../lib/page.ts";
import { navigate } from "../lib/router.tsx";
import { Attachments } from "../media/attachments.tsx";
import { profilePath } from "../people/person.tsx";
import { StoryViewer } from "../stories/viewer.tsx";
import { hueOf, UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { CustomData } from "../ui/custom-data.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { isOnlyEmoji } from "../ui/emoji.tsx";
import { useContextMenu } from "../ui/long-press.ts";
import { RichText } from "../ui/rich-text.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { attempt } from "../ui/toasts.tsx";
import { replyTo } from "./intent.ts";
import { linkedIn } from "./mentions.tsx";
import { mayReact, openMessageMenu, react } from "./message-menu.tsx";
import { type TickState, Ticks } from "./ticks.tsx";

/** A quote of a message that has only `custom` is as blank as one of a deleted message. */
function BlankQuote({ chatId, messageId }: { chatId: string; messageId: string }) {
  const message = useMessage(chatId, messageId);
  return message ? preview(message) : "Message unavailable";
}

function Quoted({ quote, chatId: chat_id }: { quote: Quote; chatId: string }) {
  async function visit() {
    const { message_id } = quote;
    const shown = client()
      .state.timelines.get(chat_id)
      ?.messages.find((message) => message.message_id === message_id);
    const { seq } = shown ?? (await call("message.get", { chat_id, message_id }));
    navigate(`/chats/${chat_id}?at=${seq}`, { replace: true });
  }
  return (
    <button type="button" class="quote lines" onClick={() => attempt(visit)}>
      <strong class="clip">{nameOf(quote.sender)}</strong>
      <span class="clip">
        {quote.text?.slice(0, 200) ||
          (FILE_KINDS[quote.message_type] ?? <BlankQuote chatId={chat_id} messageId={quote.message_id} />)}
      </span>
    </button>
  );
}

function StoryLink({ storyId: story_id }: { storyId: string }) {
  const watch = () => openDialog(<StoryViewer sources={[{ story_id }]} />);
  return isOffered("story.get") ? (
    <button type="button" class="quote lines" onClick={watch}>
      <strong>Reply to a story</strong>
    </button>
  ) : (
    <strong class="quote lines">Reply to a story</strong>
  );
}

/** The time shares their line. */
function Reactions({ message, children }: { message: Message; children: ComponentChildren }) {
  const reactions = Object.entries(message.reactions).sort(([, one], [, other]) => other - one);
  if (!reactions.length) return children;
  return (
    <div class="reactions">
      {reactions.map(([emoji, count]) =>
        !mayReact(message, emoji) ? (
          <span class="given" key={emoji}>
            {emoji} {count}
          </span>
        ) : (
          <button
            type="button"
            key={emoji}
            aria-pressed={emoji === message.my_reaction}
            onClick={() => attempt(() => react(message, emoji))}
          >
            {emoji} {count}
          </button>
        ),
      )}
      {children}
    </div>
  );
}

function Content({ message, inGroup }: { message: Message; inGroup: boolean }) {
  const { text, attachments, custom, forwarded_from, reply_to, story_id } = message;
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
      <Attachments files={attachments} owner={{ messages: [message] }} />
      {text && <RichText text={text} entities={linkedIn(message, inGroup)} />}
      {!text &&
        !attachments.length &&
        (custom ? <CustomData custom={custom} /> : <em class="deleted">A message that this app can’t show</em>)}
    </>
  );
}

interface Props {
  message: Message;
  inGroup: boolean;
  startsRun: boolean;
  endsRun: boolean;
  ticks?: TickState;
}

/** A component that reads a signal is drawn again only when a prop changes, so these must stay plain values. */
export function MessageRow({ message, inGroup, startsRun, endsRun, ticks }: Props) {
  const { sender, text, deleted_at, created_at } = message;
  const mine = isMe(sender);
  const showsSender = inGroup && !mine;
  const isBig = !!text && !message.reply_to && !message.attachments.length && isOnlyEmoji(text);
  const openMenu = (event: Event) => !deleted_at && !getSelection()?.toString() && openMessageMenu(event, message);
  const isOn = ({ target }: Event, selector: string) => (target as Element).closest(selector);
  // A link keeps the browser's own menu.
  const contextMenu = useContextMenu((event) => !isOn(event, ".rich a") && openMenu(event));
  const onTap = (event: MouseEvent) => isTouchScreen() && !isOn(event, "a, button, input, video") && openMenu(event);
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && event.target === event.currentTarget) openMenu(event);
  }
  return (
    <article
      class={classes("message", mine && "mine", startsRun && "starts", endsRun && "ends", showsSender && "indented")}
      data-seq={message.seq}
      data-row
      onKeyDown={onKeyDown}
      onContextMenu={(event) => event.target === event.currentTarget && openMenu(event)}
    >
      {showsSender && endsRun && (
        <ScreenLink class="sender-avatar" to={profilePath(sender)} aria-label={nameOf(sender)}>
          <UserAvatar user={sender} size={32} />
        </ScreenLink>
      )}
      {/* biome-ignore lint/a11y: a shortcut for pointers; the keyboard has the buttons beside it */}
      <div class={classes("bubble", isBig && "big")} {...contextMenu} onClick={onTap}>
        <strong class={showsSender && startsRun ? "sender clip" : "unseen"} style={{ "--hue": hueOf(sender.user_id) }}>
          {nameOf(sender)}
        </strong>
        <Content message={message} inGroup={inGroup} />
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
          <Button needs="message.send" icon={Reply} label="Reply" onClick={() => replyTo(message)} />
          <Button icon={Ellipsis} label="Message options" onClick={(event) => openMessageMenu(event, message)} />
        </div>
      )}
    </article>
  );
}
