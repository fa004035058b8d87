import type { Chat, Message, UserCard } from "@hubbub/sdk";
import { useId, useState } from "preact/hooks";
import { useFetched } from "../cache/queries.ts";
import { isMe } from "../chats/describe.ts";
import { Person } from "../people/person.tsx";

// Scripts that have no spaces run up to the sign.
const BEING_TYPED = /(?<![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}_])[@＠]([^\s@＠]*)$/u;
const { compare } = new Intl.Collator("en", { sensitivity: "base" });

/** Offers a group's members after an @. */
export function useMentions({ chat_id, peer }: Chat, text: string, setText: (text: string) => void) {
  const [position, setPosition] = useState(0);
  const [closedAt, setClosedAt] = useState<string>();
  const id = useId();
  const typed = text === closedAt ? undefined : text.match(BEING_TYPED)?.[1];
  const enabled = !peer && typed !== undefined;
  const members = useFetched("chat.member.list", { chat_id, limit: 200 }, { enabled }).value?.members ?? [];
  const matches = (user: UserCard) =>
    `${user.username} ${user.display_name}`
      .split(" ")
      .some((word) => typed !== undefined && !compare(word.slice(0, typed.length), typed));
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

/** In a group, a name looks like a mention only if it was one. */
export const linkedIn = ({ entities, mention_ids }: Message, inGroup: boolean) =>
  entities?.filter(({ user_id }) => !(inGroup && user_id) || mention_ids?.includes(user_id));
