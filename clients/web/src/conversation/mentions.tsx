import type { Chat, UserCard } from "@hubbub/sdk";
import { useEffect, useState } from "preact/hooks";
import { call } from "../account/session.ts";
import { isMe } from "../chats/describe.ts";
import { Person } from "../people/person.tsx";

const BEING_TYPED = /(?<=^|\s)@([^\s@]*)$/;

/** Offers a group's members after an @, and finds those whom a text names. */
export function useMentions(chat: Chat, text: string, setText: (text: string) => void) {
  const [members, setMembers] = useState<UserCard[]>([]);
  const [position, setPosition] = useState(0);
  const { chat_id } = chat;
  const wanted = !chat.peer && text.includes("@") ? chat.member_count : 0;
  useEffect(() => {
    if (!wanted) return;
    call("chat.member.list", { chat_id, limit: 200 }).then(
      (page) => setMembers(page.members.map(({ user }) => user)),
      () => {},
    );
  }, [chat_id, wanted]);

  const typed = text.match(BEING_TYPED)?.[1]?.toLowerCase();
  const matches = (user: UserCard) =>
    `${user.username} ${user.display_name}`
      .toLowerCase()
      .split(" ")
      .some((word) => word.startsWith(typed ?? " "));
  const offered = members.filter((user) => !isMe(user) && matches(user)).slice(0, 5);
  const current = offered.at(position % offered.length);
  const pick = (user: UserCard) => setText(text.replace(BEING_TYPED, () => `@${user.username} `));
  return {
    ids(): string[] {
      const names = new Set(text.toLowerCase().match(/@[\p{L}\p{M}\p{N}_.-]*[\p{L}\p{M}\p{N}_]/gu));
      return members.filter((user) => names.has(`@${user.username.toLowerCase()}`)).map((user) => user.user_id);
    },
    /** Whether the list used the key. */
    takeKey({ key, isComposing }: KeyboardEvent): boolean {
      if (!current || isComposing) return false;
      if (key === "Enter" || key === "Tab") pick(current);
      else if (key === "ArrowDown" || key === "ArrowUp") setPosition(position + (key === "ArrowUp" ? -1 : 1));
      else return false;
      return true;
    },
    list: current && (
      <div class="mentions" role="listbox" aria-label="Mention someone">
        {offered.map((user) => (
          <button
            type="button"
            role="option"
            class="row"
            key={user.user_id}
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
