import { Search, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { live } from "../account/session.ts";
import { usePaged } from "../cache/queries.ts";
import { listTime } from "../lib/format.ts";
import { useDebounced } from "../lib/hooks.ts";
import { nameOf } from "../lib/names.ts";
import { rooted } from "../lib/root.ts";
import { UserAvatar } from "../ui/avatar.tsx";
import { Dialog } from "../ui/dialogs.tsx";
import { SearchBox } from "../ui/forms.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { useLiving } from "./living.ts";

const LEAD_IN = 18;
/** By chat, so that the search is there again after a look at one of its hits. */
const searches = new Map<string, string>();

/** The text from just before its first match, which is marked. */
function Excerpt({ text, query }: { text: string; query: string }) {
  const [word = ""] = query.toLowerCase().split(/\s+/);
  const at = text.toLowerCase().indexOf(word);
  if (at < 0) return text.slice(0, 200);
  const before = at > LEAD_IN ? `…${[...text.slice(0, at)].slice(-LEAD_IN).join("")}` : text.slice(0, at);
  return (
    <>
      {before}
      <mark>{text.slice(at, at + word.length)}</mark>
      {text.slice(at + word.length, at + 200)}
    </>
  );
}

export function MessagesFound({ query, chatId }: { query: string; chatId?: string }) {
  const found = usePaged("message.search", { query, chat_id: chatId }, "messages");
  return (
    <PagedList
      paged={{ ...found, items: useLiving(found.items) }}
      empty={<Empty icon={SearchX} title="No messages found" />}
    >
      {({ message_id, chat_id, seq, sender, text, attachments, created_at }) => (
        <a class="row chat-row" key={message_id} href={rooted(`/chats/${chat_id}?at=${seq}`)} data-row>
          <UserAvatar user={sender} size={42} />
          <span class="lines grow">
            <span class="line">
              <strong class="clip">{nameOf(sender)}</strong>
              <small class="grow clip">{!chatId && live("chats").get(chat_id)?.title}</small>
              <time>{listTime(created_at)}</time>
            </span>
            <span class="clip soft">
              <Excerpt
                text={[text, ...attachments.map(({ file_name }) => file_name)].filter(Boolean).join(" · ")}
                query={query}
              />
            </span>
          </span>
        </a>
      )}
    </PagedList>
  );
}

export function SearchInChat({ chatId }: { chatId: string }) {
  const [text, setText] = useState(searches.get(chatId) ?? "");
  searches.set(chatId, text);
  const query = useDebounced(text.trim());
  return (
    <Dialog title="Search this chat">
      <SearchBox label="Search messages" value={text} onChange={setText} />
      <div class="dialog-list">
        {query ? (
          <MessagesFound query={query} chatId={chatId} />
        ) : (
          <Empty icon={Search} title="Type a word to look for" />
        )}
      </div>
    </Dialog>
  );
}
