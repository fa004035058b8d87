import type { Chat, Input, Member, UserCard } from "@hubbub/sdk";
import {
  Ban,
  Ellipsis,
  LogOut,
  MessageCircle,
  Pencil,
  Shield,
  UserRound,
  UserRoundMinus,
  UserRoundPlus,
} from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { client, live } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { counted } from "../lib/format.ts";
import { navigate } from "../lib/router.tsx";
import { AvatarEditor } from "../media/avatar-editor.tsx";
import { PersonRow, profilePath } from "../people/person.tsx";
import { canFindPeople, PeoplePicker } from "../people/picker.tsx";
import { confirmBlock } from "../people/relationship.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen, Dialog, FormDialog, openDialog, useClose } from "../ui/dialogs.tsx";
import { Field, Select, Toggle } from "../ui/forms.tsx";
import { MenuButton, type MenuItems } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { PagedList } from "../ui/states.tsx";
import { ChatAvatar } from "./chat-avatar.tsx";
import { chatName, isMe, LIFETIMES, lifetime, mayManage } from "./describe.ts";
import { InviteLinks } from "./invites.tsx";
import { mayChatWith, openChatWith } from "./new-chat.tsx";

function AddMembers({ chat }: { chat: Chat }) {
  const [chosen, setChosen] = useState<UserCard[]>([]);
  const add = () => call("chat.member.add", { chat_id: chat.chat_id, user_ids: chosen.map((user) => user.user_id) });
  return (
    <FormDialog title="Add people" action="Add" disabled={!chosen.length} onSubmit={add}>
      <PeoplePicker chosen={chosen} onChange={setChosen} />
    </FormDialog>
  );
}

function memberOptions(chat: Chat, { user, role }: Member): MenuItems {
  const ids = { chat_id: chat.chat_id, user_id: user.user_id };
  const setRole = () => call("chat.member.update", { ...ids, role: role === "admin" ? "member" : "admin" });
  const remove = () =>
    confirmThen(`Remove ${user.display_name}?`, "They lose this group’s history.", "Remove", () =>
      call("chat.member.remove", ids),
    );
  return [
    mayChatWith(user) && { label: "Message", icon: MessageCircle, run: () => openChatWith(user) },
    mayManage(chat) && {
      label: role === "admin" ? "Dismiss as admin" : "Make admin",
      icon: Shield,
      needs: "chat.member.update",
      run: setRole,
    },
    mayManage(chat) && {
      label: "Remove from group",
      icon: UserRoundMinus,
      needs: "chat.member.remove",
      danger: true,
      run: remove,
    },
  ];
}

function Members({ chat }: { chat: Chat }) {
  const members = usePaged("chat.member.list", { chat_id: chat.chat_id }, "members");
  useEffect(() => client().presence.watch(members.items.map(({ user }) => user.user_id)), [members.items]);
  return (
    <Section needs="chat.member.list" title={counted(chat.member_count, "member")}>
      {mayManage(chat) && canFindPeople() && (
        <Button
          needs="chat.member.add"
          kind="quiet"
          icon={UserRoundPlus}
          onClick={() => openDialog(<AddMembers chat={chat} />)}
        >
          Add people
        </Button>
      )}
      <PagedList paged={members} empty={null}>
        {(member) => (
          <PersonRow
            key={member.user.user_id}
            user={member.user}
            online={live("presence").get(member.user.user_id)?.status === "online"}
          >
            {member.role === "admin" && <span class="chip">Admin</span>}
            {!isMe(member.user) && (
              <MenuButton
                icon={Ellipsis}
                label={`Options for ${member.user.display_name}`}
                items={memberOptions(chat, member)}
              />
            )}
          </PersonRow>
        )}
      </PagedList>
    </Section>
  );
}

export function ChatInfo({ chatId: chat_id }: { chatId: string }) {
  const chat = live("chats").get(chat_id);
  const close = useClose();
  useEffect(() => void (chat || close()), [chat, close]);
  if (!chat) return null;
  const { peer, disappear_seconds: seconds } = chat;
  const update = (changes: Omit<Input<"chat.update">, "chat_id">) => call("chat.update", { chat_id, ...changes });
  const lifetimes = [...new Map<number, string>([...LIFETIMES, [seconds, lifetime(seconds)]])];
  const rename = (
    <FormDialog title="Rename group" action="Save" onSubmit={({ title }) => title !== chat.title && update({ title })}>
      <Field label="Group name" name="title" defaultValue={chat.title ?? ""} required />
    </FormDialog>
  );
  const picture = <ChatAvatar chat={chat} size={84} />;
  const removePicture = () =>
    confirmThen("Remove the group’s picture?", "This can’t be undone.", "Remove", () =>
      call("chat.avatar.delete", { chat_id }),
    );
  const leave = () => call("chat.member.remove", { chat_id, user_id: "me" }).then(() => navigate("/chats"));
  return (
    <Dialog title={peer ? "Chat details" : "Group settings"}>
      <div class="portrait">
        {!peer && mayManage(chat) ? (
          <AvatarEditor
            needs={{ put: "chat.avatar.put", remove: "chat.avatar.delete" }}
            onChosen={({ media_id }) => call("chat.avatar.put", { chat_id, media_id })}
            onRemove={chat.avatar_url ? removePicture : undefined}
          >
            {picture}
          </AvatarEditor>
        ) : (
          picture
        )}
        <h2>{chatName(chat)}</h2>
        {!peer && chat.managed && <small>This group is managed for you, so it may have no admin.</small>}
        <div class="line wrap">
          {peer && !chat.blocked && (
            <ScreenLink isControl class="button" to={profilePath(peer)}>
              <UserRound />
              Profile
            </ScreenLink>
          )}
          {peer && !chat.blocked && (
            <Button needs="user.block" icon={Ban} onClick={() => confirmBlock(peer)}>
              Block
            </Button>
          )}
          {!peer && mayManage(chat) && (
            <Button needs="chat.update" icon={Pencil} onClick={() => openDialog(rename)}>
              Rename
            </Button>
          )}
          {!peer && (
            <Button
              needs="chat.member.remove"
              icon={LogOut}
              onClick={() => confirmThen("Leave this group?", "You lose its history.", "Leave", leave)}
            >
              Leave
            </Button>
          )}
        </div>
      </div>
      <Section needs="chat.update" title="Messages">
        <Select
          label="Disappear after"
          options={lifetimes}
          value={seconds}
          disabled={!mayManage(chat) || (!!peer && chat.managed)}
          onChange={(disappear_seconds) => update({ disappear_seconds })}
        />
        {!peer && (
          <>
            <Toggle
              label="Only admins can send"
              value={chat.admins_only}
              disabled={!mayManage(chat)}
              onChange={(admins_only) => update({ admins_only })}
            />
            <Toggle
              label="New members can read earlier messages"
              hint="A change holds for those who join after it."
              value={chat.history === "all"}
              disabled={!mayManage(chat)}
              onChange={(on) => update({ history: on ? "all" : "joined" })}
            />
          </>
        )}
      </Section>
      {!peer && mayManage(chat) && <InviteLinks chatId={chat_id} />}
      {!peer && <Members chat={chat} />}
    </Dialog>
  );
}
