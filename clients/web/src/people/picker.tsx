import type { User, UserCard } from "@hubbub/sdk";
import { SearchX, UserRoundSearch, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { me } from "../account/session.ts";
import { usePaged } from "../cache/queries.ts";
import { useDebounced } from "../lib/hooks.ts";
import { isAnyOffered, isOffered } from "../lib/offered.ts";
import { SearchBox } from "../ui/forms.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { Person } from "./person.tsx";

type Row = (user: User) => ComponentChildren;

export const canFindPeople = () => isAnyOffered(["user.search", "following.list"]);

export function PeopleFound({ query, children }: { query: string; children: Row }) {
  const found = usePaged("user.search", { query }, "users");
  const others = { ...found, items: found.items.filter((user) => user.user_id !== me().user_id) };
  return (
    <PagedList
      paged={others}
      empty={<Empty icon={SearchX} title="Nobody found" hint="Try the start of a name or username." />}
    >
      {children}
    </PagedList>
  );
}

function Followed({ children }: { children: Row }) {
  const followed = usePaged("following.list", { user_id: "me" }, "users");
  const empty = isOffered("user.search") ? (
    <Empty icon={UserRoundSearch} title="Find someone" hint="Search by name or username." />
  ) : (
    <Empty icon={UserRoundSearch} title="Nobody to choose" hint="The people you follow show up here." />
  );
  if (!isOffered("following.list")) return empty;
  return (
    <PagedList paged={followed} empty={empty}>
      {children}
    </PagedList>
  );
}

/** A search for people that starts out with those one follows. */
export function PeopleFinder({ children }: { children: Row }) {
  const [text, setText] = useState("");
  const query = useDebounced(text.trim());
  return (
    <>
      {isOffered("user.search") && <SearchBox label="Search people" value={text} onChange={setText} />}
      <div class="dialog-list">
        {query ? <PeopleFound query={query}>{children}</PeopleFound> : <Followed>{children}</Followed>}
      </div>
    </>
  );
}

export function PeoplePicker({ chosen, onChange }: { chosen: UserCard[]; onChange: (users: UserCard[]) => void }) {
  const without = (user: UserCard) => chosen.filter((other) => other.user_id !== user.user_id);
  return (
    <>
      {chosen.length > 0 && (
        <div class="line wrap">
          {chosen.map((user) => (
            <button
              type="button"
              class="chip"
              key={user.user_id}
              aria-label={`Remove ${user.display_name}`}
              onClick={() => onChange(without(user))}
            >
              <span class="clip">{user.display_name}</span>
              <X />
            </button>
          ))}
        </div>
      )}
      <PeopleFinder>
        {(user) => (
          <label class="row" key={user.user_id}>
            <Person user={user} />
            <input
              type="checkbox"
              checked={without(user).length < chosen.length}
              onChange={(event) => onChange(event.currentTarget.checked ? [...chosen, user] : without(user))}
            />
          </label>
        )}
      </PeopleFinder>
    </>
  );
}
