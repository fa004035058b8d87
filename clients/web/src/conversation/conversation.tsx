import type { Chat, UserCard } from "@hubbub/sdk";
import { ArrowLeft, EllipsisVertical, Images, Info, Newspaper, Phone, Pin, Search, Timer, Video } from "lucide-preact";
import { useState } from "preact/hooks";
import { client, isOnline, live } from "../account/session.ts";
import { useFetched } from "../cache/queries.ts";
import { startCall } from "../calls/history.tsx";
import { TO_ANSWER, TO_CALL } from "../calls/needs.ts";
import { ChatAvatar } from "../chats/chat-avatar.tsx";
import { ChatInfo } from "../chats/chat-info.tsx";
import { ownOptions } from "../chats/chat-options.tsx";
import { chatName, mayCall, mayPost, maySend, preview, typingText } from "../chats/describe.ts";
import { useMessage } from "../chats/living.ts";
import { SearchInChat } from "../chats/search.tsx";
import { SharedMedia } from "../chats/shared-media.tsx";
import { useArrival } from "../lib/focus.ts";
import { ago, counted } from "../lib/format.ts";
import { useNow } from "../lib/hooks.ts";
import { handleOf } from "../lib/names.ts";
import { isOffered } from "../lib/offered.ts";
import { navigate } from "../lib/router.tsx";
import { TO_UPLOAD } from "../media/needs.ts";
import { BotMark } from "../people/person.tsx";
import { Button } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { MenuButton, type MenuItems } from "../ui/menu.tsx";
import { Composer } from "./composer.tsx";
import { attach } from "./draft.tsx";
import { History } from "./history.tsx";
import { edits } from "./intent.ts";
import { RequestNotice } from "./request.tsx";

function Status({ chat }: { chat: Chat }) {
  useNow(30_000);
  const typing = typingText(live("typing").get(chat.chat_id), chat);
  if (typing) return <span class="accent">{typing}</span>;
  if (!chat.peer) return counted(chat.member_count, "member");
  const presence = isOnline.value && !chat.blocked ? live("presence").get(chat.peer.user_id) : undefined;
  const lastSeen = presence?.last_seen_at ? `last seen ${ago(presence.last_seen_at)}` : handleOf(chat.peer);
  return [presence?.status === "online" ? "online" : lastSeen, presence?.status_text].filter(Boolean).join(" · ");
}

function PeerMark({ peer: { user_id, deleted } }: { peer: UserCard }) {
  return <BotMark user={useFetched("user.get", { user_id }, { enabled: isOnline.value && !deleted }).value} />;
}

function Header({ chat }: { chat: Chat }) {
  const { chat_id } = chat;
  const showInfo = () => openDialog(<ChatInfo chatId={chat_id} />);
  const search = () => openDialog(<SearchInChat chatId={chat_id} />);
  const options: MenuItems = [
    { label: chat.peer ? "Chat details" : "Group settings", icon: Info, run: showInfo },
    { label: "Search", icon: Search, needs: "message.search", run: search },
    {
      label: "Shared media",
      icon: Images,
      needs: "message.media.list",
      run: () => openDialog(<SharedMedia chatId={chat_id} />),
    },
    !chat.peer && {
      label: "Posts",
      icon: Newspaper,
      needs: "post.group.list",
      run: () => navigate(`/feed/${chat_id}`),
    },
    ...ownOptions(chat),
  ];
  return (
    <header class="bar">
      <Button class="narrow-only" icon={ArrowLeft} label="Back to chats" onClick={() => navigate("/chats")} />
      <button type="button" class="line grow chat-title" ref={useArrival<HTMLButtonElement>()} onClick={showInfo}>
        <ChatAvatar chat={chat} size={40} />
        <span class="lines">
          <span class="line">
            <strong class="clip">{chatName(chat)}</strong>
            {chat.peer && !chat.blocked && <PeerMark peer={chat.peer} />}
            {chat.disappear_seconds > 0 && <Timer aria-label="Messages disappear" />}
          </span>
          <small class="clip">
            <Status chat={chat} />
          </small>
        </span>
      </button>
      <Button class="wide-only" needs="message.search" icon={Search} label="Search this chat" onClick={search} />
      <Button
        needs={TO_CALL}
        icon={Phone}
        label="Voice call"
        disabled={!mayCall(chat)}
        onClick={() => startCall(chat_id, false)}
      />
      <Button
        needs={TO_CALL}
        icon={Video}
        label="Video call"
        disabled={!mayCall(chat)}
        onClick={() => startCall(chat_id, true)}
      />
      <MenuButton icon={EllipsisVertical} label="Chat options" items={options} />
    </header>
  );
}

function Pinned({ chat }: { chat: Chat }) {
  const [turn, setTurn] = useState(0);
  const { chat_id, pinned_message_ids: ids } = chat;
  const index = ids.length - 1 - (turn % ids.length);
  const pinned = useMessage(chat_id, ids[index] ?? "");
  function visit() {
    if (pinned) navigate(`/chats/${chat_id}?at=${pinned.seq}`, { replace: true });
    setTurn(turn + 1);
  }
  return (
    <button type="button" class="strip" onClick={visit}>
      <Pin class="accent" />
      <strong class="accent">Pinned{ids.length > 1 && ` ${index + 1}/${ids.length}`}</strong>
      <span class="grow clip">{pinned && preview(pinned)}</span>
    </button>
  );
}

function OngoingCall({ chat }: { chat: Chat }) {
  const call = [...live("calls").values()].find(({ chat_id }) => chat_id === chat.chat_id);
  if (!call || live("activeCall")?.callId === call.call_id) return null;
  return (
    <div class="strip">
      <Phone class="accent" />
      <span class="grow">A call is going on</span>
      <Button needs={TO_ANSWER} kind="primary" onClick={() => client().calls.accept(call.call_id)}>
        Join
      </Button>
    </div>
  );
}

function whyNoComposer(chat: Chat): string {
  if (chat.peer?.deleted) return "This account has been deleted.";
  if (chat.blocked) return "This chat is blocked.";
  // A managed group may have no admin.
  return chat.managed || !isOffered("message.send")
    ? "You can’t send messages here."
    : "Only admins can send messages here.";
}

export function Conversation({ chat }: { chat: Chat }) {
  const isEditing = mayPost(chat) && !!edits.value[chat.chat_id];
  function takeFiles(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files") || !maySend(chat) || !isOffered(TO_UPLOAD)) return;
    event.preventDefault();
    if (event.type === "drop") attach(chat.chat_id, [...event.dataTransfer.files]);
  }
  return (
    <section class="conversation" aria-label={chatName(chat)} onDragOver={takeFiles} onDrop={takeFiles}>
      <Header chat={chat} />
      <RequestNotice chat={chat} />
      <OngoingCall chat={chat} />
      {chat.pinned_message_ids.length > 0 && <Pinned chat={chat} />}
      <History chat={chat} />
      {maySend(chat) || isEditing ? <Composer chat={chat} /> : <p class="composer closed">{whyNoComposer(chat)}</p>}
    </section>
  );
}
