import type { Chat } from "@hubbub/sdk";
import { SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { Dialog, useClose } from "../ui/dialogs.tsx";
import { SearchBox } from "../ui/forms.tsx";
import { Empty } from "../ui/states.tsx";
import { attempt } from "../ui/toasts.tsx";
import { ChatAvatar } from "./chat-avatar.tsx";
import { chatName, chatsNamed, mayPost } from "./describe.ts";

const MOST_SHOWN = 50;

/** Offers the chats that one may write in. */
export function ChatPicker({ title, onPick }: { title: string; onPick: (chat: Chat) => unknown }) {
  const [query, setQuery] = useState("");
  const close = useClose();
  const chats = chatsNamed(query).filter(mayPost).slice(0, MOST_SHOWN);
  function pick(chat: Chat) {
    close();
    void attempt(() => onPick(chat));
  }
  return (
    <Dialog title={title}>
      <SearchBox label="Search chats" value={query} onChange={setQuery} />
      <div class="dialog-list">
        {chats.map((chat) => (
          <button type="button" class="row" key={chat.chat_id} onClick={() => pick(chat)}>
            <ChatAvatar chat={chat} size={40} />
            <strong class="clip">{chatName(chat)}</strong>
          </button>
        ))}
        {!chats.length && <Empty icon={SearchX} title="No chats found" />}
      </div>
    </Dialog>
  );
}
