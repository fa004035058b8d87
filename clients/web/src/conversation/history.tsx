import type { Chat, Message } from "@hubbub/sdk";
import { ChevronDown } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { client, live, useEvent } from "../account/session.ts";
import { isMe, maySend } from "../chats/describe.ts";
import { dayName, startOfDay } from "../lib/format.ts";
import { useLatest } from "../lib/hooks.ts";
import { isOffered } from "../lib/offered.ts";
import { isPageVisible } from "../lib/page.ts";
import { revisits } from "../lib/router.tsx";
import { Badge, Button } from "../ui/buttons.tsx";
import { useRoving } from "../ui/roving.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { goToMessageBox } from "./intent.ts";
import { MessageRow } from "./message.tsx";
import { keepOpen } from "./recent-chats.ts";
import { HistoryScroller } from "./scrolling.ts";
import { isNotice, SystemRow } from "./system-row.tsx";
import { ticksOf } from "./ticks.tsx";
import { StrandedDraft, Unsent, unsentIn } from "./unsent.tsx";

const RUN_MS = 5 * 60_000;

const isSameDay = (one: Message, other: Message) => startOfDay(one.created_at) === startOfDay(other.created_at);

function isOneRun(earlier: Message | undefined, later: Message | undefined): boolean {
  if (!earlier || !later || earlier.system_event || later.system_event) return false;
  return (
    earlier.sender.user_id === later.sender.user_id &&
    Date.parse(later.created_at) - Date.parse(earlier.created_at) < RUN_MS
  );
}

function rowsOf(messages: readonly Message[], chat: Chat, readSeq: number) {
  const firstUnread = messages.find(
    (message) => message.seq > readSeq && (!message.system_event || isNotice(message)) && !isMe(message.sender),
  );
  const startsRead = !!messages[0] && messages[0].seq <= readSeq;
  return messages.flatMap((message, index) => {
    const [before, after] = [messages[index - 1], messages[index + 1]];
    const rows = [];
    if (!before || !isSameDay(before, message))
      rows.push(
        <p key={`day ${message.seq}`} class="note day">
          {dayName(message.created_at)}
        </p>,
      );
    if (message === firstUnread && startsRead)
      rows.push(
        <p key="unread" class="unread-line">
          Unread messages
        </p>,
      );
    rows.push(
      message.system_event ? (
        <SystemRow key={message.seq} message={message} />
      ) : (
        <MessageRow
          key={message.seq}
          message={message}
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

const unreadAfter = (chat: Chat | undefined) => (chat?.unread_count ? chat.read_seq : Number.POSITIVE_INFINITY);

/** Opens at the message named in the address, else at the first unread one. `isOpen` is false until it has got there. */
function useOpening(chat: Chat, scroller: HistoryScroller) {
  const [readSeq, setReadSeq] = useState(unreadAfter(chat));
  const [isOpen, setIsOpen] = useState(false);
  const { url, query } = useLocation();
  const go = (jump: Promise<void>) => void jump.then(() => setIsOpen(true));
  const toUnread = (seq: number) => scroller.jumpTo(seq + 1, { flash: false });
  const isFirst = useRef(true);
  const open = useLatest(() => {
    const at = Number(query.at);
    go(
      at > 0
        ? scroller.jumpTo(at)
        : isFirst.current && Number.isFinite(readSeq)
          ? toUnread(readSeq)
          : scroller.jumpToEnd(),
    );
    isFirst.current = false;
  });
  useLayoutEffect(() => open.current(), [url, revisits.value, open]);
  // The device's copy did not know of what came meanwhile, and following the end would pass over it.
  useEvent("synced", () => {
    const seq = unreadAfter(client().state.chats.get(chat.chat_id));
    if (!Number.isFinite(seq) || !scroller.isAtEnd) return;
    setReadSeq(seq);
    setIsOpen(false);
    go(toUnread(seq));
  });
  useLayoutEffect(() => keepOpen(chat.chat_id), [chat.chat_id]);
  return { isOpen, readSeq };
}

function lowestInView(rows: HTMLElement[]) {
  const bottom = rows[0]?.closest(".scroll")?.getBoundingClientRect().bottom ?? 0;
  return rows.findLast((row) => row.getBoundingClientRect().top < bottom);
}

export function History({ chat }: { chat: Chat }) {
  const { chat_id } = chat;
  const [, redraw] = useState({});
  const scroller = useMemo(() => new HistoryScroller(chat_id, () => redraw({})), [chat_id]);
  const { isOpen, readSeq } = useOpening(chat, scroller);
  const timeline = live("timelines").get(chat_id);
  const isReady = !!timeline?.loaded;
  const messages = isReady ? scroller.windowOf(timeline) : [];
  const [log, content] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  useRoving(log, lowestInView);
  const isCatchingUp = live("connection") === "connecting" || live("connection") === "syncing";
  const isReading = isReady && isOpen && !isCatchingUp && isPageVisible.value && isOffered("chat.read");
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
  const unsent = unsentIn(chat_id).map(({ client_id }) => client_id);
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
        aria-live={isReading && scroller.isAtEnd ? "polite" : "off"}
        ref={log}
        onKeyDown={({ key }) => key === "Escape" && goToMessageBox()}
        onScroll={onScroll}
      >
        <div class="messages" ref={content}>
          {(!isReady || !scroller.showsOldest) && waiting}
          {isReady && scroller.showsOldest && !messages.length && !unsent.length && (
            <p class="note">No messages yet.{maySend(chat) && " Say hello!"}</p>
          )}
          {isReady && scroller.showsOldest && !chat.peer && chat.first_seq > 1 && (
            <p class="note">Messages from before you joined aren’t shown.</p>
          )}
          {rowsOf(messages, chat, readSeq)}
          {!scroller.showsLatest && waiting}
          {(scroller.showsLatest || timeline?.error) && <Unsent chatId={chat_id} />}
          {!maySend(chat) && <StrandedDraft chatId={chat_id} />}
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
