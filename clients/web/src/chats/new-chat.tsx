import type { Input, UserCard } from "@hubbub/sdk";
import { UsersRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { client, live } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { isOffered } from "../lib/offered.ts";
import { navigate } from "../lib/router.tsx";
import { Person } from "../people/person.tsx";
import { canFindPeople, PeopleFinder, PeoplePicker } from "../people/picker.tsx";
import { Button } from "../ui/buttons.tsx";
import { Dialog, FormDialog } from "../ui/dialogs.tsx";
import { Field } from "../ui/forms.tsx";
import { attempt } from "../ui/toasts.tsx";

export async function enter({ chat_id }: { chat_id: string }) {
  await client().until((state) => state.chats.has(chat_id));
  navigate(`/chats/${chat_id}`);
}

const create = (chat: Input<"chat.create">) => call("chat.create", chat).then(enter);
const chatWith = ({ user_id }: UserCard) => live("chatList").find(({ peer }) => peer?.user_id === user_id);

/** Where chats cannot be started, one that the two have already can still be opened. */
export const mayChatWith = (user: UserCard) => isOffered("chat.create") || !!chatWith(user);

export function openChatWith(user: UserCard) {
  const existing = !isOffered("chat.create") && chatWith(user);
  return existing ? enter(existing) : create({ chat_type: "private", member_ids: [user.user_id] });
}

function NewGroup() {
  const [members, setMembers] = useState<UserCard[]>([]);
  const member_ids = members.map((user) => user.user_id);
  return (
    <FormDialog
      title="New group"
      action="Create group"
      onSubmit={({ title }) => create({ chat_type: "group", title, member_ids })}
    >
      <Field label="Group name" name="title" autocomplete="off" required />
      {canFindPeople() && <PeoplePicker chosen={members} onChange={setMembers} />}
    </FormDialog>
  );
}

export function NewChat() {
  const [isGroup, setIsGroup] = useState(false);
  if (isGroup || !canFindPeople()) return <NewGroup />;
  return (
    <Dialog title="New chat">
      <PeopleFinder>
        {(user) => (
          <button type="button" class="row" key={user.user_id} onClick={() => attempt(() => openChatWith(user))}>
            <Person user={user} />
          </button>
        )}
      </PeopleFinder>
      <Button icon={UsersRound} onClick={() => setIsGroup(true)}>
        New group
      </Button>
    </Dialog>
  );
}
