import type { UserCard } from "@hubbub/sdk";
import { fileUrl } from "../account/session.ts";
import { graphemes } from "../lib/format.ts";
import { nameOf } from "../lib/names.ts";
import { useRetriedImage } from "../lib/retried-image.ts";

export function hueOf(id: string): number {
  let hash = 0;
  for (const character of id) hash = (Math.imul(hash, 31) + character.charCodeAt(0)) >>> 0;
  return Math.round((hash % 21) * 137.5) % 360;
}

function initials(name: string): string {
  const words = name
    .split(/\s+/)
    .map((word) => word.replace(/^\p{P}+|^[<>]+/u, ""))
    .filter(Boolean);
  return words
    .slice(0, 2)
    .map((word) => graphemes(word)[0])
    .join("")
    .toUpperCase();
}

interface Look {
  size?: number;
  online?: boolean;
}

export function Avatar({ id, name, url, size = 44, online }: Look & { id: string; name: string; url: string | null }) {
  const image = useRetriedImage();
  return (
    <span class="avatar" style={{ "--size": `${size}px`, "--hue": hueOf(id) }}>
      <span aria-hidden="true" data-initials={initials(name)} />
      {url && (
        <img
          key={url}
          ref={image}
          src={fileUrl(url)}
          alt=""
          loading="lazy"
          referrerpolicy="no-referrer"
          onLoad={(event) => event.currentTarget.toggleAttribute("data-broken", false)}
          onError={(event) => event.currentTarget.toggleAttribute("data-broken", true)}
        />
      )}
      {online && <span class="online" role="img" aria-label="Online" />}
    </span>
  );
}

export const UserAvatar = ({ user, ...look }: Look & { user: UserCard }) => (
  <Avatar id={user.user_id} name={nameOf(user)} url={user.profile_pic_url} {...look} />
);
