import type { Relationship, User } from "@hubbub/sdk";
import {
  Ban,
  Ellipsis,
  Link,
  MessageCircle,
  Star,
  UserRoundMinus,
  UserRoundPlus,
  Volume2,
  VolumeX,
} from "lucide-preact";
import { call } from "../cache/mutations.ts";
import { mayChatWith, openChatWith } from "../chats/new-chat.tsx";
import { fullUrl } from "../lib/root.ts";
import { goBack } from "../lib/router.tsx";
import { reportItem } from "../moderation/report.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialogs.tsx";
import { MenuButton, type MenuItems } from "../ui/menu.tsx";
import { copy, toast } from "../ui/toasts.tsx";
import { profilePath } from "./person.tsx";
import { RequestAnswers } from "./requests.tsx";

export function confirmBlock({ user_id, display_name }: Pick<User, "user_id" | "display_name">, then?: () => void) {
  const consequence = "You won’t see each other’s profiles or posts, and neither of you can message or call the other.";
  confirmThen(`Block ${display_name}?`, consequence, "Block", async () => {
    await call("user.block", { user_id });
    toast(`${display_name} is blocked`);
    then?.();
  });
}

/** Friends are those who follow each other. Ending only one follow would let the other's next one make them friends again. */
function confirmUnfriend({ user_id, display_name }: User) {
  confirmThen(
    `Unfriend ${display_name}?`,
    "You stop following each other. They are not told.",
    "Unfriend",
    async () => {
      await call("follower.remove", { user_id });
      await call("user.unfollow", { user_id });
    },
  );
}

export function RelationshipActions({ user, tie }: { user: User; tie: Relationship }) {
  const { user_id } = user;
  const follows = tie.relationship === "following" || tie.relationship === "mutual";
  const isFollower = tie.relationship === "follower" || tie.relationship === "mutual";
  type Change =
    | `user.${"" | "un"}${"follow" | "mute"}`
    | `close_friend.${"add" | "remove"}`
    | `friend_request.${"send" | "cancel"}`
    | "follower.remove";
  const change = (needs: Change) => ({ needs, run: () => call(needs, { user_id }) });
  const press = (needs: Change) => ({ needs, onClick: change(needs).run });
  const more: MenuItems = [
    tie.friend_request_outgoing
      ? { label: "Cancel friend request", icon: UserRoundMinus, ...change("friend_request.cancel") }
      : tie.relationship !== "mutual" && {
          label: "Send friend request",
          icon: UserRoundPlus,
          ...change("friend_request.send"),
        },
    tie.close_friend
      ? { label: "Remove from close friends", icon: Star, ...change("close_friend.remove") }
      : { label: "Add to close friends", icon: Star, ...change("close_friend.add") },
    tie.muting
      ? { label: "Unmute", icon: Volume2, ...change("user.unmute") }
      : { label: "Mute posts and stories", icon: VolumeX, ...change("user.mute") },
    { label: "Copy link", icon: Link, run: () => copy(fullUrl(profilePath(user))) },
    reportItem("user", user_id),
    isFollower &&
      (follows
        ? {
            label: "Unfriend",
            icon: UserRoundMinus,
            needs: ["follower.remove", "user.unfollow"],
            run: () => confirmUnfriend(user),
          }
        : { label: "Remove follower", icon: UserRoundMinus, ...change("follower.remove") }),
    {
      label: "Block",
      needs: "user.block",
      icon: Ban,
      danger: true,
      run: () => confirmBlock(user, () => goBack("/people")),
    },
  ];
  return (
    <>
      <div class="line">
        {follows || tie.pending_outgoing ? (
          <Button {...press("user.unfollow")}>{follows ? "Unfollow" : "Cancel request"}</Button>
        ) : (
          <Button kind="primary" {...press("user.follow")}>
            {isFollower ? "Follow back" : "Follow"}
          </Button>
        )}
        {mayChatWith(user) && (
          <Button icon={MessageCircle} onClick={() => openChatWith(user)}>
            Message
          </Button>
        )}
        <MenuButton icon={Ellipsis} label="More" items={more} />
        {isFollower && <small>{follows ? "Friends" : "Follows you"}</small>}
      </div>
      {tie.close_friend && !isFollower && (
        <p class="soft" role="status">
          {user.display_name} is a close friend but doesn’t follow you, so won’t get your posts and stories.
        </p>
      )}
      {(tie.pending_incoming || tie.friend_request_incoming) && (
        <div class="line wrap">
          <span class="grow soft">{tie.friend_request_incoming ? "Wants to be friends" : "Wants to follow you"}</span>
          <RequestAnswers kind={tie.friend_request_incoming ? "friend_request" : "follow_request"} user={user} />
        </div>
      )}
    </>
  );
}
