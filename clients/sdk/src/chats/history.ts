import type { Context } from "../context.ts";
import { CALLS_AT_ONCE } from "../storage/shelf.ts";
import { inBatches } from "../util/batches.ts";
import type { Stretch } from "./messages.ts";
import type { RecentMessages } from "./recent.ts";
import { Replica, type StoredReplica } from "./replica.ts";
import type { Replicas } from "./replicas.ts";
import type { Sync } from "./sync.ts";

/** Records of another format are dropped, and fetched again. */
const FORMAT = 1;
const COALESCE_MS = 250;

/** Whole by itself, so that whichever tab wrote it last, `sync` can go on from it. */
interface ChatRecord {
  epoch: string;
  replica: StoredReplica;
  recent: Stretch | undefined;
  openedAt: number | undefined;
}

/** Written after the chats of a full sync. Without it, the list of chats may be incomplete. */
interface SyncRecord {
  format: number;
  epoch: string;
  clockOffset: number;
}

/** Keeps the chats and their recent messages in the device's storage. */
export class History {
  readonly #context: Context;
  readonly #replicas: Replicas;
  readonly #recent: RecentMessages;
  readonly #sync: Sync;
  readonly #changed = new Set<string>();
  /** Each sync touches every chat, and most have not changed. */
  readonly #written = new Map<string, string>();
  #marker: SyncRecord | undefined;
  #saving = Promise.resolve();
  #cancelTimer: (() => void) | undefined;
  #isStopped = false;

  constructor(context: Context, replicas: Replicas, recent: RecentMessages, sync: Sync) {
    this.#context = context;
    this.#replicas = replicas;
    this.#recent = recent;
    this.#sync = sync;
    if (!context.shelf.exists) return;
    replicas.changes.on("changed", (chatId) => this.#note(chatId));
    recent.changes.on("changed", (chatId) => this.#note(chatId));
    context.events.on("synced", () => void this.save());
    context.lifetime.listen(globalThis.document, "visibilitychange", () => void this.save());
    context.lifetime.listen(globalThis, "pagehide", () => void this.save());
  }

  /** Fills the replicas, unpublished. False if the storage has no history. */
  async restore(): Promise<boolean> {
    const { shelf, userId, lifetime } = this.#context;
    const [marker, records] = [
      (await shelf.take<SyncRecord>("sync")).get("last"),
      await shelf.take<ChatRecord>("chat"),
    ];
    if (lifetime.ended) return false;
    this.#marker = marker?.format === FORMAT ? marker : undefined;
    for (const [chatId, record] of records) {
      if (record?.replica && record.epoch === this.#marker?.epoch) {
        this.#replicas.byId.set(chatId, Replica.restored(record.replica, userId));
        if (record.recent) this.#recent.stretches.set(chatId, record.recent);
        if (record.openedAt) this.#recent.openedAt.set(chatId, record.openedAt);
        this.#written.set(chatId, JSON.stringify(record));
      }
      this.#replicas.touch(chatId);
    }
    if (this.#marker) this.#sync.resume(this.#marker.epoch, this.#marker.clockOffset);
    return this.#marker !== undefined;
  }

  /** Writes what has changed, now. */
  save(): Promise<void> {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#saving = this.#saving.then(() => this.#write());
    return this.#saving;
  }

  /** Resolves when nothing more will be written. */
  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#saving;
  }

  #note(chatId: string): void {
    this.#changed.add(chatId);
    this.#cancelTimer ??= this.#context.lifetime.after(COALESCE_MS, () => void this.save());
  }

  async #write(): Promise<void> {
    const { epoch, clockOffset } = this.#sync;
    if (!epoch || !this.#context.shelf.exists) return;
    if (epoch !== this.#marker?.epoch) for (const chatId of this.#replicas.byId.keys()) this.#changed.add(chatId);
    let isWhole = true;
    for (const chatIds of inBatches([...this.#changed], CALLS_AT_ONCE)) {
      if (this.#isStopped) return;
      isWhole &&= !(await Promise.all(chatIds.map((chatId) => this.#writeChat(chatId, epoch)))).includes(false);
    }
    if (!isWhole || this.#isStopped || (epoch === this.#marker?.epoch && clockOffset === this.#marker.clockOffset))
      return;
    const marker = { format: FORMAT, epoch, clockOffset };
    if (await this.#context.shelf.write("sync", "last", marker)) this.#marker = marker;
  }

  async #writeChat(chatId: string, epoch: string): Promise<boolean> {
    const replica = this.#replicas.byId.get(chatId)?.stored;
    const [recent, openedAt] = [this.#recent.stretches.get(chatId), this.#recent.openedAt.get(chatId)];
    const record: ChatRecord | undefined = replica && { epoch, replica, recent, openedAt };
    const json = record && JSON.stringify(record);
    this.#changed.delete(chatId);
    if ((!json || json !== this.#written.get(chatId)) && !(await this.#context.shelf.write("chat", chatId, record))) {
      this.#changed.add(chatId);
      return false;
    }
    if (json) this.#written.set(chatId, json);
    else this.#written.delete(chatId);
    if (recent && recent === this.#recent.stretches.get(chatId)) this.#replicas.noteHeld(chatId, recent);
    return true;
  }
}
