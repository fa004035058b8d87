import { mkdir, open, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { parseOutgoing } from "./outbox/outgoing.ts";
import type { OutboxStorage } from "./outbox/storage.ts";

/** An outbox that outlives the process: a file for each message, readable only by its owner. */
export function fileStorage(folder: string): OutboxStorage {
  const folderOf = (userId: string) => join(folder, `user-${encodeURIComponent(userId)}`);
  const fileOf = (userId: string, clientId: string) => join(folderOf(userId), `${encodeURIComponent(clientId)}.json`);
  const prepare = (userId: string) => mkdir(folderOf(userId), { recursive: true, mode: 0o700 });
  return {
    async list(userId) {
      await prepare(userId);
      const items = [];
      for (const name of await readdir(folderOf(userId))) {
        const item = name.endsWith(".json") && parseOutgoing(await readFile(join(folderOf(userId), name), "utf8"));
        if (item) items.push(item);
      }
      return items;
    },
    async put(userId, item) {
      await prepare(userId);
      const path = fileOf(userId, item.client_id);
      const draft = await open(`${path}.draft`, "w", 0o600);
      try {
        await draft.writeFile(JSON.stringify(item));
        await draft.sync();
      } finally {
        await draft.close();
      }
      await rename(`${path}.draft`, path);
    },
    remove: (userId, clientId) => rm(fileOf(userId, clientId), { force: true }),
  };
}
