import type { UserCard } from "@hubbub/sdk";

/** A deleted account's card holds only its id. */
export const nameOf = (user: UserCard) => (user.deleted ? "Deleted account" : user.display_name);
export const handleOf = (user: UserCard) => (user.deleted ? "" : `@${user.username}`);
