import type { UserCard } from "@hubbub/sdk";
import { BadgeCheck } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { handleOf, nameOf } from "../lib/names.ts";
import { UserAvatar } from "../ui/avatar.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";

export const profilePath = (user: UserCard) => `/people/${user.user_id}`;

/** Only a whole profile says so, and a card does not. */
export const BotMark = ({ user }: { user: UserCard | undefined }) =>
  user && "is_bot" in user && user.is_bot ? <span class="chip bot">Bot</span> : null;

export function Name({ user }: { user: UserCard }) {
  return (
    <strong class="name">
      <bdi class="clip">{nameOf(user)}</bdi>
      {user.is_verified && <BadgeCheck class="accent" aria-label="Verified" />}
      <BotMark user={user} />
    </strong>
  );
}

interface Props {
  user: UserCard;
  detail?: ComponentChildren;
  online?: boolean;
}

export function Person({ user, detail, online }: Props) {
  return (
    <>
      <UserAvatar user={user} size={42} online={online} />
      <span class="lines grow">
        <Name user={user} />
        <small class="clip">{detail ?? handleOf(user)}</small>
      </span>
    </>
  );
}

/** A link to someone's profile, with any actions beside it. */
export function PersonRow({ children, ...person }: Props & { children?: ComponentChildren }) {
  return (
    <div class="row">
      <ScreenLink class="line grow" to={profilePath(person.user)}>
        <Person {...person} />
      </ScreenLink>
      {children && <div class="row-actions">{children}</div>}
    </div>
  );
}

export const Byline = ({ user, size }: { user: UserCard; size: number }) => (
  <ScreenLink class="line" to={profilePath(user)}>
    <UserAvatar user={user} size={size} />
    <Name user={user} />
  </ScreenLink>
);
