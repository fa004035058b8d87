import { mkdir, open, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { CALLS_AT_ONCE } from "./storage/shelf.ts";
import type { OutboxStorage, StoredItem } from "./storage/storage.ts";
import { inBatches } from "./util/batches.ts";

const OWN_NAME = /^([\w.-]|%[2-7][\dA-F])+$/;
const ENDINGS = [".json", ".blob", ".json.draft", ".blob.draft"];

/** A storage that outlives the process: a file for each item, readable only by its owner. */
export function fileStorage(folder: string): OutboxStorage {
  const folderOf = (userId: string) => join(folder, `user-${encodeURIComponent(userId)}`);
  const stemOf = (userId: string, clientId: string) => join(folderOf(userId), encodeURIComponent(clientId));
  const prepare = (userId: string) => mkdir(folderOf(userId), { recursive: true, mode: 0o700 });
  return {
    concurrent: true,
    async list(userId) {
      await prepare(userId);
      const items = new Map<string, StoredItem>();
      const read = async (name: string) => {
        const ending = ENDINGS.find((each) => name.endsWith(each));
        if (!ending || !OWN_NAME.test(name)) return;
        const client_id = decodeURIComponent(name.slice(0, -ending.length));
        const item = await readItem(join(folderOf(userId), name), client_id);
        // A damaged or unfinished one is listed empty, so that signing out removes it too.
        items.set(client_id, item ?? items.get(client_id) ?? { client_id });
      };
      for (const names of inBatches(await readdir(folderOf(userId)), CALLS_AT_ONCE)) await Promise.all(names.map(read));
      return [...items.values()];
    },
    async put(userId, item) {
      await prepare(userId);
      const blob = item.value instanceof Blob ? item.value : undefined;
      const path = stemOf(userId, item.client_id) + (blob ? ".blob" : ".json");
      const draft = await open(`${path}.draft`, "w", 0o600);
      try {
        await draft.writeFile(blob ? new Uint8Array(await blob.arrayBuffer()) : JSON.stringify(item));
        await draft.sync();
      } finally {
        await draft.close();
      }
      await rename(`${path}.draft`, path);
    },
    async remove(userId, clientId) {
      for (const ending of ENDINGS) await rm(stemOf(userId, clientId) + ending, { force: true });
    },
  };
}

async function readItem(path: string, client_id: string): Promise<StoredItem | undefined> {
  if (path.endsWith(".draft")) return undefined;
  const bytes = await readFile(path);
  if (path.endsWith(".blob")) return { client_id, value: new Blob([bytes]) };
  try {
    return { ...JSON.parse(bytes.toString()), client_id };
  } catch {
    return undefined;
  }
}
