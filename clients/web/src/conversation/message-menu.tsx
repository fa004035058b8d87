import type { Chat, Message } from "@hubbub/sdk";
import type { Signal } from "@preact/signals";
import { Copy, Forward, Info, Pencil, Pin, PinOff, Reply, SmilePlus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, client } from "../account/session.ts";
import { ChatAvatar } from "../chats/chat-avatar.tsx";
import { chatsNamed } from "../chats/chat-list.tsx";
import { chatName, isMe, mayManage, mayPost } from "../chats/describe.ts";
import { fullTime, randomKey } from "../lib/format.ts";
import { usePaged } from "../lib/loading.ts";
import { reportItem } from "../moderation/report.tsx";
import { PersonRow } from "../people/person.tsx";
import { confirmThen, Dialog, openDialog, useClose } from "../ui/dialogs.tsx";
import { ALL_EMOJI, EmojiChoices, QUICK_EMOJI } from "../ui/emoji.tsx";
import { SearchBox } from "../ui/forms.tsx";
import { Menu, type MenuItems, openPopup } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { PagedList } from "../ui/states.tsx";
import { attempt, copy, toast } from "../ui/toasts.tsx";
import { edit, type Intent, mayEdit, replyTo } from "./intent.ts";

const idsOf = ({ chat_id, message_id }: Message) => ({ chat_id, message_id });

export const react = (message: Message, emoji: string) =>
  emoji === message.my_reaction
    ? call("message.unreact", idsOf(message))
    : call("message.react", { ...idsOf(message), emoji });

function ForwardTo({ message }: { message: Message }) {
  const [query, setQuery] = useState("");
  const close = useClose();
  async function forward(chat: Chat) {
    close();
    await call("message.forward", {
      chat_id: chat.chat_id,
      client_id: randomKey(),
      from_chat_id: message.chat_id,
      message_id: message.message_id,
    });
    toast(`Forwarded to ${chatName(chat)}`);
  }
  return (
    <Dialog title="Forward to">
      <SearchBox label="Search chats" value={query} onChange={setQuery} />
      <div class="dialog-list">
        {chatsNamed(query)
          .filter(mayPost)
          .slice(0, 50)
          .map((chat) => (
            <button type="button" class="row" key={chat.chat_id} onClick={() => attempt(() => forward(chat))}>
              <ChatAvatar chat={chat} size={40} />
              <strong class="clip">{chatName(chat)}</strong>
            </button>
          ))}
      </div>
    </Dialog>
  );
}

function Details({ message }: { message: Message }) {
  const readers = usePaged("message.reader.list", idsOf(message), "users");
  const reactions = usePaged("message.reaction.list", idsOf(message), "reactions");
  const nobody = <p class="row soft">Nobody yet</p>;
  return (
    <Dialog title="Message details">
      <p class="soft">
        Sent {fullTime(message.created_at)}.{message.expires_at && ` Disappears ${fullTime(message.expires_at)}.`}
      </p>
      <Section title="Reactions">
        <PagedList paged={reactions} empty={nobody}>
          {({ user, emoji }) => (
            <PersonRow key={user.user_id} user={user}>
              {emoji}
            </PersonRow>
          )}
        </PagedList>
      </Section>
      <Section title="Read by">
        <PagedList paged={readers} empty={nobody}>
          {(user) => <PersonRow key={user.user_id} user={user} />}
        </PagedList>
      </Section>
    </Dialog>
  );
}

export function openMessageMenu(event: MouseEvent, message: Message, intent: Signal<Intent>) {
  const chat = client().state.chats.get(message.chat_id);
  if (!chat) return;
  const [ids, { text }] = [idsOf(message), message];
  const isPinned = chat.pinned_message_ids.includes(message.message_id);
  const choices = (emoji: string[]) => (
    <EmojiChoices emoji={emoji} chosen={message.my_reaction} onPick={(picked) => react(message, picked)} />
  );
  const remove = () =>
    confirmThen("Delete this message?", "It is removed for everyone in the chat.", "Delete", () =>
      call("message.delete", ids),
    );
  const items: MenuItems = [
    mayPost(chat) && { label: "Reply", icon: Reply, run: () => replyTo(message, intent) },
    !chat.blocked && {
      label: "More reactions",
      icon: SmilePlus,
      run: () => openDialog(<Dialog title="React">{choices(ALL_EMOJI)}</Dialog>),
    },
    !!text && { label: "Copy text", icon: Copy, run: () => copy(text) },
    mayPost(chat) && mayEdit(message) && { label: "Edit", icon: Pencil, run: () => edit(message, intent) },
    !message.expires_at && { label: "Forward", icon: Forward, run: () => openDialog(<ForwardTo message={message} />) },
    mayManage(chat) && {
      label: isPinned ? "Unpin" : "Pin",
      icon: isPinned ? PinOff : Pin,
      run: () => call(isPinned ? "message.unpin" : "message.pin", ids),
    },
    { label: "Details", icon: Info, run: () => openDialog(<Details message={message} />) },
    !isMe(message.sender) && reportItem("message", message.message_id),
    (isMe(message.sender) || (!chat.peer && mayManage(chat))) && {
      label: "Delete",
      icon: Trash2,
      danger: true,
      run: remove,
    },
  ];
  openPopup(
    event,
    "Message options",
    <>
      {!chat.blocked && choices(QUICK_EMOJI)}
      <Menu items={items} />
    </>,
  );
}
