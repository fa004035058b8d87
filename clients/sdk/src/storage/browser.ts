import { type IDBPDatabase, type IDBPObjectStore, openDB } from "idb";
import type { OutboxStorage } from "./storage.ts";

const [DATABASE, VALUES] = ["hubbub", "values"];

/** `localStorage`, where there is a page that may use it. */
export function pageStorage(): Storage | undefined {
  try {
    return (globalThis.document && localStorage) || undefined;
  } catch {
    return undefined; // the browser's settings forbid storage
  }
}

/** IndexedDB, shared by an origin's tabs. */
export function browserStorage(): OutboxStorage {
  let channel: BroadcastChannel | undefined;
  let opening: Promise<IDBPDatabase> | undefined;
  const reopenLater = () => {
    opening = undefined;
  };
  const database = () =>
    (opening ??= openDB(DATABASE, 1, {
      upgrade: (db) => db.createObjectStore(VALUES),
      terminated: reopenLater,
    }).catch((error) => {
      reopenLater();
      throw error;
    }));

  type Values = IDBPObjectStore<unknown, [string], string, "readwrite">;
  async function write(userId: string, key: string, change: (values: Values) => Promise<unknown>) {
    const transaction = (await database()).transaction(VALUES, "readwrite");
    const changed = change(transaction.store);
    transaction.commit(); // at once, so that it holds even if the page is closing
    await Promise.all([changed, transaction.done]);
    const sender = channel ?? new BroadcastChannel(DATABASE);
    sender.postMessage({ userId, key });
    if (sender !== channel) sender.close();
  }

  const storage: OutboxStorage = {
    concurrent: true,
    async list(userId) {
      await migrateOutbox(storage, userId);
      return (await database()).getAll(VALUES, IDBKeyRange.bound([userId], [userId, []]));
    },
    put: (userId, item) => write(userId, item.client_id, (values) => values.put(item, [userId, item.client_id])),
    remove: (userId, key) => write(userId, key, (values) => values.delete([userId, key])),
    watch(userId, listener) {
      // Read again: another tab may have written it since. Chats are not shared this way, as each tab has a socket.
      async function onMessage({ data }: MessageEvent) {
        if (data.userId !== userId || data.key.startsWith("chat.")) return;
        listener(data.key, await (await database()).get(VALUES, [userId, data.key]));
      }
      const own = Object.assign(new BroadcastChannel(DATABASE), { onmessage: onMessage });
      channel = own; // a channel does not hear itself
      return () => {
        if (channel === own) channel = undefined;
        own.close();
      };
    },
  };
  return storage;
}

/** The release of data format 7 kept unsent messages in `localStorage`. */
async function migrateOutbox(storage: OutboxStorage, userId: string): Promise<void> {
  const prefix = `hubbub.outbox.${userId}.`;
  for (const [key, json] of Object.entries(pageStorage() ?? {}).filter(([key]) => key.startsWith(prefix))) {
    const item = await Promise.resolve(json)
      .then(JSON.parse)
      .catch(() => undefined); // a damaged one is dropped
    if (item?.client_id) await storage.put(userId, item);
    localStorage.removeItem(key);
  }
}
