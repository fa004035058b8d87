import type { Chat, Message, UserCard } from "@hubbub/sdk";
import { useId, useState } from "preact/hooks";
import { client } from "../account/session.ts";
import { useFetched } from "../cache/queries.ts";
import { isMe } from "../chats/describe.ts";
import { Person } from "../people/person.tsx";
import { NameLink, namesIn } from "../ui/rich-text.tsx";
import { toast } from "../ui/toasts.tsx";

const BEING_TYPED = /(?<=^|\s)@([^\s@]*)$/;

/** Offers a group's members after an @. */
export function useMentions({ chat_id, peer }: Chat, text: string, setText: (text: string) => void) {
  const [position, setPosition] = useState(0);
  const [closedAt, setClosedAt] = useState<string>();
  const id = useId();
  const typed = text === closedAt ? undefined : text.match(BEING_TYPED)?.[1]?.toLowerCase();
  const enabled = !peer && typed !== undefined;
  const members = useFetched("chat.member.list", { chat_id, limit: 200 }, { enabled }).value?.members ?? [];
  const matches = (user: UserCard) =>
    `${user.username} ${user.display_name}`
      .toLowerCase()
      .split(" ")
      .some((word) => word.startsWith(typed ?? " "));
  const offered = members
    .map(({ user }) => user)
    .filter((user) => !isMe(user) && matches(user))
    .slice(0, 5);
  const current = offered.at(position % offered.length);
  const pick = (user: UserCard) => setText(text.replace(BEING_TYPED, () => `@${user.username} `));
  return {
    boxProps: current && { "aria-controls": id, "aria-activedescendant": id + current.user_id },
    /** Whether the list used the key. */
    takeKey({ key, isComposing, shiftKey }: KeyboardEvent): boolean {
      if (!current || isComposing || shiftKey) return false;
      if (key === "Enter" || key === "Tab") pick(current);
      else if (key === "ArrowDown" || key === "ArrowUp") setPosition(position + (key === "ArrowUp" ? -1 : 1));
      else if (key === "Escape") setClosedAt(text);
      else return false;
      return true;
    },
    list: current && (
      <div class="mentions" id={id} role="listbox" aria-label="Mention someone">
        {offered.map((user) => (
          <button
            type="button"
            role="option"
            class="row"
            key={user.user_id}
            id={id + user.user_id}
            tabIndex={-1}
            aria-selected={user === current}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => pick(user)}
          >
            <Person user={user} />
          </button>
        ))}
      </div>
    ),
  };
}

/** In a group, a name looks like a mention only if it was one. Only a message with other names needs to ask whose. */
export function Mention({ username, message }: { username: string; message: Message }) {
  const { mention_ids: ids, edited_at, text } = message;
  const areAllMentioned = !edited_at && ids?.length === new Set(namesIn(text?.toLowerCase() ?? "")).size;
  const user = useFetched("user.lookup", { username }, { enabled: !!ids && !areAllMentioned }).value;
  return areAllMentioned || (user && ids?.includes(user.user_id)) ? <NameLink username={username} /> : `@${username}`;
}

/** An edit cannot make a message unread again, so those whom it adds are told by a reply to it. */
export function offerToNotify({ chat_id, message_id, text: before }: Message, after: string) {
  const earlier = namesIn(before?.toLowerCase() ?? "");
  const added = [...new Set(namesIn(after))].filter((name) => !earlier.includes(name.toLowerCase()));
  if (!added.length) return;
  const text = added.map((name) => `@${name}`).join(" ");
  const run = () => void client().outbox.send(chat_id, { text, mention_names: added, reply_to_id: message_id });
  toast(`An edit doesn’t notify ${text}.`, { label: "Notify", run });
}
