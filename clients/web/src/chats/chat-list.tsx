import type { Chat } from "@hubbub/sdk";
import { AtSign, BellOff, CircleAlert, CloudOff, MessagesSquare, Phone, Pin, SearchX, SquarePen } from "lucide-preact";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isOnline, live } from "../account/session.ts";
import { useFetched } from "../cache/queries.ts";
import { draftIn } from "../conversation/draft.tsx";
import { Ticks, ticksOf } from "../conversation/ticks.tsx";
import { unsentIn } from "../conversation/unsent.tsx";
import { useArrival } from "../lib/focus.ts";
import { listTime } from "../lib/format.ts";
import { useDebounced } from "../lib/hooks.ts";
import { nameOf } from "../lib/names.ts";
import { isOffered } from "../lib/offered.ts";
import { rooted } from "../lib/root.ts";
import { useKeptState } from "../lib/router.tsx";
import { Badge, Button, Tabs } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { SearchBox } from "../ui/forms.tsx";
import { useContextMenu } from "../ui/long-press.ts";
import { openMenu } from "../ui/menu.tsx";
import { useRoving } from "../ui/roving.ts";
import { Empty, PagedList, Skeleton } from "../ui/states.tsx";
import { ChatAvatar } from "./chat-avatar.tsx";
import { ownOptions } from "./chat-options.tsx";
import { chatName, chatsNamed, isBackEnd, isMe, isMuted, isRequest, preview, typingText } from "./describe.ts";
import { NewChat } from "./new-chat.tsx";
import { MessagesFound } from "./search.tsx";

const ROWS_AT_ONCE = 40;
const FILTERS = {
  All: (chat: Chat) => !chat.archived && !isRequest(chat),
  Requests: (chat: Chat) => !chat.archived && isRequest(chat),
  Unread: (chat: Chat) => chat.unread_count > 0 && !isRequest(chat),
  Groups: (chat: Chat) => chat.chat_type === "group" && !chat.archived,
  Archived: (chat: Chat) => chat.archived,
};
type Filter = keyof typeof FILTERS;

/** Requests have a tab only while there are some, or while it is open. */
function filterOptions(open: Filter) {
  const requests = live("chatList").filter(FILTERS.Requests).length;
  const names = (Object.keys(FILTERS) as Filter[]).filter((name) => name !== "Requests" || requests || name === open);
  return names.map((name) => [name, name === "Requests" && requests ? `Requests (${requests})` : name] as const);
}

export const NotLoaded = () =>
  live("connection") === "offline" ? (
    <Empty icon={CloudOff} title="No connection" hint="Your chats will appear when you’re back online." />
  ) : (
    <Skeleton rows={6} />
  );

/** Calls and other events are never a chat's `last_message`, so a chat that has only those is asked for its latest. */
function LatestEvent({ chat: { chat_id, head_seq, first_seq } }: { chat: Chat }) {
  const input = { chat_id, before_seq: head_seq + 1, limit: 1 };
  const latest = useFetched("message.list", input, { enabled: head_seq > first_seq });
  const [message] = latest.value?.messages ?? [];
  if (message) return preview(message);
  return head_seq > first_seq && !latest.value ? "" : "No messages yet";
}

function Latest({ chat, isOpen }: { chat: Chat; isOpen: boolean }) {
  const typing = typingText(live("typing").get(chat.chat_id), chat);
  const [{ text, files }, last] = [draftIn(chat.chat_id), chat.last_message];
  const unsent = unsentIn(chat.chat_id);
  const failed = unsent.find(({ error }) => error);
  const flagged = (flag: string, words: string | undefined) => (
    <>
      <span class="alarming">{flag}: </span>
      {words?.slice(0, 200) || "📎 File"}
    </>
  );
  if (typing) return <span class="accent">{typing}</span>;
  if (failed) return flagged("Not sent", failed.content.text ?? "");
  if (!isOpen && (text || files.length)) return flagged("Draft", text);
  if (unsent.length && !isOnline.value) return flagged("Waiting", unsent.at(-1)?.content.text ?? "");
  if (!last) return <LatestEvent chat={chat} />;
  const sender =
    chat.peer || isBackEnd(last.sender) ? "" : `${isMe(last.sender) ? "You" : nameOf(last.sender).split(" ")[0]}: `;
  return sender + preview(last).slice(0, 200);
}

/** What was written for chats that one is no longer in. */
function Stranded() {
  const failedIn = live("outbox").flatMap(({ chat_id, error }) => (error ? chat_id : []));
  const draftedIn = [...live("drafts")].flatMap(([chatId, { text, files }]) => (text || files.length ? chatId : []));
  return [...new Set([...failedIn, ...draftedIn])]
    .filter((chatId) => !live("chats").has(chatId))
    .map((chatId) => (
      <a class="row chat-row" key={chatId} href={rooted(`/chats/${chatId}`)} data-row>
        <CircleAlert class="alarming" />
        <span class="lines grow">
          <strong class="alarming">Not sent</strong>
          <span class="clip soft">To a chat that you’re no longer in</span>
        </span>
      </a>
    ));
}

const openOrFirst = (rows: HTMLElement[]) => rows.find((row) => row.ariaCurrent) ?? rows[0];

function ChatRow({ chat, isOpen }: { chat: Chat; isOpen: boolean }) {
  const last = chat.last_message;
  const hasCall = [...live("calls").values()].some((call) => call.chat_id === chat.chat_id);
  return (
    <a
      class="row chat-row"
      href={rooted(`/chats/${chat.chat_id}`)}
      aria-current={isOpen || undefined}
      data-row
      {...useContextMenu((event) => openMenu(event, ownOptions(chat)))}
    >
      <ChatAvatar chat={chat} size={50} />
      <span class="lines grow">
        <span class="line">
          <strong class="clip">{chatName(chat)}</strong>
          {isMuted(chat) && <BellOff aria-label="Muted" />}
          <span class="grow" />
          {last && isMe(last.sender) && <Ticks state={ticksOf(chat, last)} />}
          <time>{listTime(chat.last_activity_at)}</time>
        </span>
        <span class="line">
          <span class="grow clip soft">
            <Latest chat={chat} isOpen={isOpen} />
          </span>
          {hasCall && <Phone class="accent" aria-label="In a call" />}
          {chat.unread_mentions > 0 && <AtSign class="accent" aria-label="You were mentioned" />}
          {chat.pinned && <Pin aria-label="Pinned" />}
          <Badge count={chat.unread_count} muted={isMuted(chat)} />
        </span>
      </span>
    </a>
  );
}

export function ChatList({ openId }: { openId?: string }) {
  const [text, setText] = useKeptState("chat search", "");
  const [filter, setFilter] = useKeptState<Filter>("chat filter", "All");
  const [heading, list] = [useArrival<HTMLHeadingElement>(), useRef<HTMLDivElement>(null)];
  useRoving(list, openOrFirst);
  // On a phone the list comes back in the chat's place.
  const lastOpenId = useRef(openId);
  useLayoutEffect(() => {
    if (!openId)
      list.current?.querySelector<HTMLElement>(`a[href$="/${CSS.escape(lastOpenId.current ?? "none")}"]`)?.focus();
    lastOpenId.current = openId;
  }, [openId]);
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const query = useDebounced(text.trim());
  const chats = query ? chatsNamed(query) : live("chatList").filter(FILTERS[filter]);
  const loadMore = useCallback(() => setShown(shown + ROWS_AT_ONCE), [shown]);
  const paged = { items: chats.slice(0, shown), hasMore: chats.length > shown, isFirstLoad: false, loadMore };
  const searchesMessages = isOffered("message.search");
  const newChat = () => openDialog(<NewChat />);
  const empty =
    filter === "All" ? (
      <Empty
        icon={MessagesSquare}
        title="No chats yet"
        hint={isOffered("chat.create") ? "Find someone and say hello." : "When you’re added to one, it shows up here."}
      >
        <Button needs="chat.create" kind="primary" onClick={newChat}>
          Find someone
        </Button>
      </Empty>
    ) : (
      <Empty icon={MessagesSquare} title="No chats here" />
    );
  return (
    <section class="chat-list" aria-label="Chats">
      <header class="bar">
        <h1 class="grow" ref={heading}>
          Chats
        </h1>
        <Button needs="chat.create" icon={SquarePen} label="New chat" onClick={newChat} />
      </header>
      <SearchBox
        label={searchesMessages ? "Search chats and messages" : "Search chats"}
        value={text}
        onChange={setText}
      />
      {!query && <Tabs label="Show" options={filterOptions(filter)} value={filter} onChange={setFilter} />}
      <div class="scroll" ref={list}>
        {live("loaded") && !query && <Stranded />}
        {live("loaded") ? (
          <PagedList
            paged={paged}
            empty={query ? !searchesMessages && <Empty icon={SearchX} title="No chats found" /> : empty}
          >
            {(chat) => <ChatRow key={chat.chat_id} chat={chat} isOpen={chat.chat_id === openId} />}
          </PagedList>
        ) : (
          <NotLoaded />
        )}
        {query && searchesMessages && (
          <>
            <h2 class="list-heading">Messages</h2>
            <MessagesFound query={query} />
          </>
        )}
      </div>
    </section>
  );
}
