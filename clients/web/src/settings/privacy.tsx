import type { Input, UserCard } from "@hubbub/sdk";
import { Ban, ChevronRight, Clock, Star, VolumeX } from "lucide-preact";
import { me } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { useFetched, usePaged } from "../cache/queries.ts";
import { isOffered } from "../lib/offered.ts";
import { Person } from "../people/person.tsx";
import { Button } from "../ui/buttons.tsx";
import { Dialog, openDialog } from "../ui/dialogs.tsx";
import { Select, Toggle } from "../ui/forms.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, PagedList } from "../ui/states.tsx";

const LEVELS = [
  ["public", "Public"],
  ["private", "Private"],
  ["friends-only", "Friends only"],
] as const;
const LEVEL_HINTS = {
  public: "Anyone can see your profile and posts.",
  private: "Only followers you approve see your posts outside groups.",
  "friends-only": "Only friends see your profile, and your posts outside groups.",
};
const LIST_AUDIENCES = [
  ["public", "Everyone"],
  ["followers", "Followers"],
  ["private", "Only me"],
] as const;
const MESSAGE_RULES = [
  ["everyone", "Everyone"],
  ["requests", "Strangers ask first"],
  ["followed", "People I follow"],
] as const;
const CALL_RULES = [
  ["everyone", "Everyone"],
  ["followed", "People I follow"],
  ["nobody", "Nobody"],
] as const;
const LISTS = [
  { title: "Close friends", icon: Star, list: "close_friend.list", undo: "close_friend.remove", action: "Remove" },
  { title: "Sent follow requests", icon: Clock, list: "follow_request.list", undo: "user.unfollow", action: "Cancel" },
  {
    title: "Sent friend requests",
    icon: Clock,
    list: "friend_request.list",
    undo: "friend_request.cancel",
    action: "Cancel",
  },
  { title: "Muted accounts", icon: VolumeX, list: "muted.list", undo: "user.unmute", action: "Unmute" },
  { title: "Blocked accounts", icon: Ban, list: "blocked.list", undo: "user.unblock", action: "Unblock" },
] as const;

const updateProfile = (changes: Input<"user.update">) => call("user.update", changes);

function CloseFriend({ user }: { user: UserCard }) {
  const tie = useFetched("user.relationship", { user_id: user.user_id }).value?.relationship;
  const misses = tie === "none" || tie === "following";
  return <Person user={user} detail={misses ? "Doesn’t follow you, so misses your stories" : undefined} />;
}

function OwnList({ title, icon, list, undo, action }: (typeof LISTS)[number]) {
  const people = usePaged(list, list.endsWith("_request.list") ? { direction: "outgoing" } : {}, "users");
  return (
    <Dialog title={title}>
      <div class="dialog-list">
        <PagedList
          paged={people}
          empty={<Empty icon={icon} title="Nobody here" hint="People are added from their profiles." />}
        >
          {(user) => (
            <div class="row" key={user.user_id}>
              {list === "close_friend.list" ? <CloseFriend user={user} /> : <Person user={user} />}
              <Button needs={undo} onClick={() => call(undo, { user_id: user.user_id })}>
                {action}
              </Button>
            </div>
          )}
        </PagedList>
      </div>
    </Dialog>
  );
}

export function Privacy() {
  const own = me();
  const lists = LISTS.filter(({ list }) => isOffered(list));
  return (
    <>
      <Section needs="user.update" title="Privacy">
        <Select
          label="Account"
          hint={LEVEL_HINTS[own.visibility]}
          options={LEVELS}
          value={own.visibility}
          onChange={(visibility) => updateProfile({ visibility })}
        />
        <Toggle
          label="Approve new followers"
          value={own.is_private || !!own.follow_approval_required}
          disabled={own.is_private}
          onChange={(follow_approval_required) => updateProfile({ follow_approval_required })}
        />
        <Select
          label="Who sees your followers"
          options={LIST_AUDIENCES}
          value={own.followers_visible ?? "public"}
          onChange={(followers_visible) => updateProfile({ followers_visible })}
        />
        <Select
          label="Who sees whom you follow"
          options={LIST_AUDIENCES}
          value={own.following_visible ?? "public"}
          onChange={(following_visible) => updateProfile({ following_visible })}
        />
        <Toggle
          label="Show when you’re online"
          value={!own.presence_hidden}
          onChange={(shown) => updateProfile({ presence_hidden: !shown })}
        />
        <Toggle
          label="Personalise my feeds"
          hint="Learn from what you look at and like. Turning it off erases what was learnt."
          value={own.personalised !== false}
          onChange={(personalised) => updateProfile({ personalised })}
        />
      </Section>
      <Section needs="user.update" title="Reaching you">
        <Select
          label="Who can message you"
          options={MESSAGE_RULES}
          value={own.messages_from ?? "everyone"}
          onChange={(messages_from) => updateProfile({ messages_from })}
        />
        <Select
          label="Who can call you"
          options={CALL_RULES}
          value={own.calls_from ?? "everyone"}
          onChange={(calls_from) => updateProfile({ calls_from })}
        />
        <Toggle
          label="Let people find you by phone number"
          value={own.findable_by_phone !== false}
          onChange={(findable_by_phone) => updateProfile({ findable_by_phone })}
        />
      </Section>
      {lists.length > 0 && (
        <Section title="Your lists">
          {lists.map((list) => (
            <button type="button" class="row" key={list.title} onClick={() => openDialog(<OwnList {...list} />)}>
              <list.icon class="soft" />
              <span class="grow">{list.title}</span>
              <ChevronRight class="soft" />
            </button>
          ))}
        </Section>
      )}
    </>
  );
}
