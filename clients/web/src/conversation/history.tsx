import type { Chat, Message } from "@hubbub/sdk";
import type { Signal } from "@preact/signals";
import { ChevronDown } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { client, live } from "../account/session.ts";
import { isMe, mayPost, preview } from "../chats/describe.ts";
import { dayName, startOfDay } from "../lib/format.ts";
import { useLatest } from "../lib/hooks.ts";
import { isPageVisible } from "../lib/page.ts";
import { address } from "../lib/router.ts";
import { Badge, Button } from "../ui/buttons.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import type { Intent } from "./intent.ts";
import { MessageRow } from "./message.tsx";
import { keepOpen } from "./recent-chats.ts";
import { HistoryScroller } from "./scrolling.ts";
import { ticksOf } from "./ticks.tsx";
import { Unsent, unsentIds } from "./unsent.tsx";

const RUN_MS = 5 * 60_000;

const isSameDay = (one: Message, other: Message) => startOfDay(one.created_at) === startOfDay(other.created_at);

function isOneRun(earlier: Message | undefined, later: Message | undefined): boolean {
  if (!earlier || !later || earlier.system_event || later.system_event) return false;
  return (
    earlier.sender.user_id === later.sender.user_id &&
    Date.parse(later.created_at) - Date.parse(earlier.created_at) < RUN_MS
  );
}

function rowsOf(messages: readonly Message[], chat: Chat, readSeq: number, intent: Signal<Intent>) {
  const firstUnread = messages.find(
    (message) => message.seq > readSeq && !message.system_event && !isMe(message.sender),
  );
  return messages.flatMap((message, index) => {
    const [before, after] = [messages[index - 1], messages[index + 1]];
    const rows = [];
    if (!before || !isSameDay(before, message))
      rows.push(
        <p key={`day ${message.seq}`} class="note day">
          {dayName(message.created_at)}
        </p>,
      );
    if (message === firstUnread && before && before.seq <= readSeq)
      rows.push(
        <p key="unread" class="unread-line">
          Unread messages
        </p>,
      );
    rows.push(
      message.system_event ? (
        <p key={message.seq} class="note" data-seq={message.seq}>
          {preview(message)}
        </p>
      ) : (
        <MessageRow
          key={message.seq}
          message={message}
          intent={intent}
          inGroup={!chat.peer}
          startsRun={!isOneRun(before, message)}
          endsRun={!isOneRun(message, after)}
          ticks={isMe(message.sender) ? ticksOf(chat, message) : undefined}
        />
      ),
    );
    return rows;
  });
}

/** Opens at the message named in the address, else at the first unread one. False until it has got there. */
function useOpening(chat: Chat, scroller: HistoryScroller, readSeq: number): boolean {
  const [isOpen, setIsOpen] = useState(false);
  const isFirst = useRef(true);
  const url = address.value;
  useEffect(() => {
    const at = Number(url.searchParams.get("at"));
    const toUnread = isFirst.current && Number.isFinite(readSeq);
    const go =
      at > 0 ? scroller.jumpTo(at) : toUnread ? scroller.jumpTo(readSeq + 1, { flash: false }) : scroller.jumpToEnd();
    isFirst.current = false;
    void go.then(() => setIsOpen(true));
  }, [url, scroller, readSeq]);
  useLayoutEffect(() => keepOpen(chat.chat_id), [chat.chat_id]);
  return isOpen;
}

export function History({ chat, intent }: { chat: Chat; intent: Signal<Intent> }) {
  const { chat_id } = chat;
  const [, redraw] = useState({});
  const scroller = useMemo(() => new HistoryScroller(chat_id, () => redraw({})), [chat_id]);
  const [readSeq] = useState(chat.unread_count ? chat.read_seq : Number.POSITIVE_INFINITY);
  const isOpen = useOpening(chat, scroller, readSeq);
  const timeline = live("timelines").get(chat_id);
  const isReady = isOpen && !!timeline?.loaded;
  const messages = isReady ? scroller.windowOf(timeline) : [];
  const content = useRef<HTMLDivElement>(null);
  const isReading = isReady && isPageVisible.value;
  const markSeen = useLatest(() => isReading && client().chats.markRead(chat_id, scroller.seenSeq()));

  useLayoutEffect(() => {
    scroller.element = content.current?.parentElement ?? null;
    if (isReady) scroller.settle();
    markSeen.current();
  });
  useEffect(() => {
    const observer = new ResizeObserver(() => content.current?.querySelector("[data-seq]") && scroller.settle());
    for (const box of [content.current, scroller.element]) if (box) observer.observe(box);
    return () => observer.disconnect();
  }, [scroller]);
  const unsent = unsentIds(chat_id);
  const seenUnsent = useRef(new Set(unsent));
  useLayoutEffect(() => {
    if (unsent.some((id) => !seenUnsent.current.has(id))) void scroller.jumpToEnd();
    seenUnsent.current = new Set(unsent);
  });

  function onScroll() {
    scroller.onScroll();
    if (chat.unread_count) markSeen.current();
  }
  const retry = () =>
    scroller.element?.scrollTop ? client().chats.loadNewer(chat_id) : client().chats.loadOlder(chat_id);
  const waiting = timeline?.error ? (
    <Failure error={timeline.error} retry={retry} />
  ) : (
    <div class="more">
      <Spinner />
    </div>
  );
  return (
    <div class="history">
      <div
        class="scroll"
        role="log"
        aria-label="Messages"
        aria-live={isReady && scroller.isAtEnd ? "polite" : "off"}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={onScroll}
      >
        <div class="messages" ref={content}>
          {(!isReady || !scroller.showsOldest) && waiting}
          {isReady && !messages.length && !unsent.length && (
            <p class="note">No messages yet.{mayPost(chat) && " Say hello!"}</p>
          )}
          {rowsOf(messages, chat, readSeq, intent)}
          {scroller.showsLatest ? <Unsent chatId={chat_id} /> : waiting}
        </div>
      </div>
      {!scroller.isAtEnd && (
        <div class="to-end">
          <Badge count={chat.unread_count} />
          <Button icon={ChevronDown} label="Go to the latest message" onClick={() => scroller.jumpToEnd()} />
        </div>
      )}
    </div>
  );
}
