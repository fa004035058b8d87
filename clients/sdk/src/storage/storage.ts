import type { Unsubscribe } from "../util/emitter.ts";

type Awaitable<T> = T | Promise<T>;

/** Plain JSON, except that a file's item has a Blob as its `value`. Its `client_id` is unique for one person. */
export interface StoredItem {
  readonly client_id: string;
  readonly value?: unknown;
}

/**
 * Where a device keeps each person's unsent messages, and beside them their files, drafts, chats and recent messages.
 * Each item is written by itself, so clients that share a storage never overwrite one another's.
 * Calls for different items may overlap only if the storage says `concurrent`.
 */
export interface OutboxStorage {
  readonly concurrent?: boolean;
  list(userId: string): Awaitable<StoredItem[]>;
  put(userId: string, item: StoredItem): Awaitable<void>;
  remove(userId: string, clientId: string): Awaitable<void>;
  /** Reports what other clients write: the item, or undefined when they remove it. */
  watch?(userId: string, listener: (clientId: string, item: StoredItem | undefined) => void): Unsubscribe;
}

/** Lasts as long as the object does. */
export function memoryStorage(): OutboxStorage {
  const byUser = new Map<string, Map<string, StoredItem>>();
  return {
    concurrent: true,
    list: (userId) => [...(byUser.get(userId)?.values() ?? [])],
    put: (userId, item) => void byUser.set(userId, (byUser.get(userId) ?? new Map()).set(item.client_id, item)),
    remove: (userId, clientId) => void byUser.get(userId)?.delete(clientId),
  };
}
