/** Each post, comment and profile is held once. What is fetched refers to them, so a change shows on every screen. */

import type { Comment, FollowResult, Post, User } from "@hubbub/sdk";
import { computed, signal } from "@preact/signals";
import { QueryClient, replaceEqualDeep } from "@tanstack/preact-query";
import { useMemo, useRef } from "preact/hooks";

/** With what only this page knows of them. */
export interface Entities {
  post: Post & { hidden?: boolean; is_dismissed?: boolean };
  comment: Comment;
  user: User & { follow_status?: FollowResult["status"] | null };
}
type Kind = keyof Entities;
type Fields = Record<string, unknown>;
type Key = readonly [typeof ENTITY, Kind, string];

export const ENTITY = "entity";
/** What a list says about an item's place in it. These stay with the list. */
const PLACE_FIELDS = new Set(["score", "reason", "why", "since", "reaction_type", "votes", "last_viewed_at"]);
/** Anyone may write these, so nothing in them is an entity or a reference, whatever it looks like. */
const FREE_FIELDS = new Set(["custom", "meta"]);
/** A post here comes without its own original. Keeping it so also ends a circle of reposts. */
const ORIGINAL = "repost_of";
const SWEEP_MS = 10_000;

// The SDK retries, and knows better than the browser whether the server can be reached.
export const cache = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always", refetchOnReconnect: false } },
});
cache.setQueryDefaults([ENTITY], { gcTime: Number.POSITIVE_INFINITY }); // see `sweep`

const version = signal(0);

function keyOf(value: Fields): Key | undefined {
  if ("comment_id" in value && "reply_count" in value) return [ENTITY, "comment", String(value.comment_id)];
  if ("post_id" in value && "post_type" in value) return [ENTITY, "post", String(value.post_id)];
  if ("user_id" in value && "username" in value) return [ENTITY, "user", String(value.user_id)];
  return undefined;
}

/** `change` is given each object, innermost first, and the name of the field that holds it. */
function mapped(value: unknown, change: (fields: Fields, at: string) => unknown, at = ""): unknown {
  if (!value || typeof value !== "object" || FREE_FIELDS.has(at)) return value;
  if (Array.isArray(value)) return value.map((item) => mapped(item, change));
  const parts = Object.entries(value).map(([name, part]) => [name, mapped(part, change, name)]);
  return change(Object.fromEntries(parts), at);
}

function merge(key: Key, fields: Fields) {
  const before = cache.getQueryData<Fields>(key);
  if (cache.setQueryData(key, { ...before, ...fields }) !== before) version.value = version.peek() + 1;
}

/** Stores the entities in a reply, and gives the reply with references in their place. */
export function absorb<T>(reply: T): T {
  return mapped(reply, (fields, at) => {
    const key = keyOf(fields);
    if (!key?.[2]) return fields;
    const all = Object.entries(fields).filter(([name]) => at !== ORIGINAL || name !== ORIGINAL);
    const own = Object.fromEntries(all.filter(([name]) => !PLACE_FIELDS.has(name)));
    merge(key, fields.hidden ? { hidden: true } : { hidden: false, ...own });
    return { ...Object.fromEntries(all.filter(([name]) => PLACE_FIELDS.has(name))), $ref: key };
  }) as T;
}

/** The opposite of `absorb`. */
export function resolve<T>(stored: T): T {
  return mapped(stored, ({ $ref, ...fields }, at) => {
    if (!$ref) return fields;
    const entity = cache.getQueryData<Fields>($ref as Key);
    return { ...resolve(at === ORIGINAL ? { ...entity, [ORIGINAL]: null } : entity), ...fields };
  }) as T;
}

/** A signal that follows the entities which `read` uses, and keeps its identity while they stay the same. */
function following<T>(read: () => T, last: { current?: T | undefined }) {
  return computed(() => {
    version.value;
    last.current = replaceEqualDeep(last.current, read());
    return last.current;
  });
}

export function useResolved<T>(stored: T): T {
  const last = useRef<T | undefined>(undefined);
  return useMemo(() => following(() => resolve(stored), last), [stored]).value;
}

export const held = <K extends Kind>(kind: K, id: string) =>
  resolve(cache.getQueryData<Entities[K]>([ENTITY, kind, id]));

export const followHeld = <K extends Kind>(kind: K, id: string) => following(() => held(kind, id), {});

/** For a component that outlives the list which gave it the entity, such as a dialog. */
export const useHeld = <K extends Kind>(kind: K, id: string) => useMemo(() => followHeld(kind, id), [kind, id]).value;

export const allHeld = <K extends Kind>(kind: K) =>
  cache.getQueriesData<Entities[K]>({ queryKey: [ENTITY, kind] }).flatMap(([, stored]) => resolve(stored) ?? []);

export const heldSince = (kind: Kind, id: string) => cache.getQueryState([ENTITY, kind, id])?.dataUpdatedAt ?? 0;

/** Does nothing to one that is not held. */
export function patch<K extends Kind>(kind: K, id: string, changes: Partial<Entities[K]>) {
  if (cache.getQueryData([ENTITY, kind, id])) merge([ENTITY, kind, id], changes);
}

/** Drops the entities to which nothing fetched refers any longer. */
function sweep() {
  const used = new Set<string>();
  const mark = (value: unknown) =>
    mapped(value, ({ $ref }) => {
      if (!$ref || used.has(String($ref))) return;
      used.add(String($ref));
      mark(cache.getQueryData($ref as Key));
    });
  for (const { queryKey, state } of cache.getQueryCache().getAll()) if (queryKey[0] !== ENTITY) mark(state.data);
  cache.removeQueries({ queryKey: [ENTITY], predicate: ({ queryKey }) => !used.has(String(queryKey)) });
}

let sweeping: ReturnType<typeof setTimeout> | undefined;
cache.getQueryCache().subscribe(({ type, query }) => {
  if (type !== "removed" || query.queryKey[0] === ENTITY) return;
  clearTimeout(sweeping);
  sweeping = setTimeout(sweep, SWEEP_MS);
});
