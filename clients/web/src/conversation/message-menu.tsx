import type { Chat, Message } from "@hubbub/sdk";
import { Copy, Forward, Info, Pencil, Pin, PinOff, Reply, SmilePlus, Trash2 } from "lucide-preact";
import { client } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { ChatPicker } from "../chats/chat-picker.tsx";
import { chatName, isMe, mayManage, mayPost, maySend } from "../chats/describe.ts";
import { fullTime, randomKey } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { reportItem } from "../moderation/report.tsx";
import { PersonRow } from "../people/person.tsx";
import { confirmThen, Dialog, openDialog } from "../ui/dialogs.tsx";
import { ALL_EMOJI, EmojiChoices, QUICK_EMOJI } from "../ui/emoji.tsx";
import { Menu, type MenuItems, openPopup } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { PagedList } from "../ui/states.tsx";
import { copy, toast } from "../ui/toasts.tsx";
import { edit, mayEdit, replyTo } from "./intent.ts";

const idsOf = ({ chat_id, message_id }: Message) => ({ chat_id, message_id });

export const mayReact = (message: Message, emoji: string) =>
  isOffered(emoji === message.my_reaction ? "message.unreact" : "message.react");

export const react = (message: Message, emoji: string) =>
  emoji === message.my_reaction
    ? call("message.unreact", idsOf(message))
    : call("message.react", { ...idsOf(message), emoji });

async function forward({ chat_id: from_chat_id, message_id }: Message, chat: Chat) {
  await call("message.forward", { chat_id: chat.chat_id, client_id: randomKey(), from_chat_id, message_id });
  toast(`Forwarded to ${chatName(chat)}`);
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
      <Section needs="message.reaction.list" title="Reactions">
        <PagedList paged={reactions} empty={nobody}>
          {({ user, emoji }) => (
            <PersonRow key={user.user_id} user={user}>
              {emoji}
            </PersonRow>
          )}
        </PagedList>
      </Section>
      <Section needs="message.reader.list" title="Read by">
        <PagedList paged={readers} empty={nobody}>
          {(user) => <PersonRow key={user.user_id} user={user} />}
        </PagedList>
      </Section>
    </Dialog>
  );
}

export function openMessageMenu(event: Event, message: Message) {
  const chat = client().state.chats.get(message.chat_id);
  if (!chat) return;
  const [ids, { text }] = [idsOf(message), message];
  const isPinned = chat.pinned_message_ids.includes(message.message_id);
  const choices = (emoji: string[]) => (
    <EmojiChoices
      emoji={emoji.filter((each) => mayReact(message, each))}
      chosen={message.my_reaction}
      onPick={(picked) => react(message, picked)}
    />
  );
  const remove = () =>
    confirmThen("Delete this message?", "It is removed for everyone in the chat.", "Delete", () =>
      call("message.delete", ids),
    );
  const items: MenuItems = [
    maySend(chat) && { label: "Reply", icon: Reply, run: () => replyTo(message) },
    !chat.blocked && {
      label: "More reactions",
      icon: SmilePlus,
      needs: "message.react",
      run: () => openDialog(<Dialog title="React">{choices(ALL_EMOJI)}</Dialog>),
    },
    !!text && { label: "Copy text", icon: Copy, run: () => copy(text) },
    mayPost(chat) && mayEdit(message) && { label: "Edit", icon: Pencil, run: () => edit(message) },
    !message.expires_at && {
      label: "Forward",
      icon: Forward,
      needs: "message.forward",
      run: () => openDialog(<ChatPicker title="Forward to" onPick={(to) => forward(message, to)} />),
    },
    mayManage(chat) && {
      label: isPinned ? "Unpin" : "Pin",
      icon: isPinned ? PinOff : Pin,
      needs: isPinned ? "message.unpin" : "message.pin",
      run: () => call(isPinned ? "message.unpin" : "message.pin", ids),
    },
    { label: "Details", icon: Info, run: () => openDialog(<Details message={message} />) },
    !isMe(message.sender) && reportItem("message", message.message_id),
    (isMe(message.sender) || (!chat.peer && mayManage(chat))) && {
      label: "Delete",
      icon: Trash2,
      needs: "message.delete",
      danger: true,
      run: remove,
    },
  ];
  openPopup(
    event,
    "Message options",
    <>
      {!chat.blocked && isOffered("message.react") && choices(QUICK_EMOJI)}
      <Menu items={items} />
    </>,
  );
}
