import { Chore, NO_RETRIES, unlessRefused } from "../chore.ts";
import type { Context } from "../context.ts";
import { inBatches } from "../util/batches.ts";
import type { Replicas } from "./replicas.ts";

const COALESCE_MS = 50;
const CHATS_PER_REQUEST = 1000;

/** Tells the server how far this person has received and read. Both are owed until it has answered. */
export class Marks {
  readonly #context: Context;
  readonly #replicas: Replicas;
  readonly #reads: Chore;
  /** By chat, until the next sync. An app that marks at each change of state would otherwise ask without end. */
  readonly #refused = new Map<string, number>();

  constructor(context: Context, replicas: Replicas, acknowledge: boolean) {
    this.#context = context;
    this.#replicas = replicas;
    this.#reads = new Chore(context, () => this.#sendReads());
    context.events.on("synced", () => {
      this.#refused.clear();
      this.#reads.request();
    });
    if (!acknowledge) return;
    const deliveries = new Chore(context, () => this.#sendDeliveries(), COALESCE_MS);
    context.events.on("synced", () => deliveries.request());
    replicas.changes.on("changed", (chatId) => replicas.byId.get(chatId)?.owesDeliveredMark && deliveries.request());
  }

  read(chatId: string, seq = Number.POSITIVE_INFINITY): void {
    const replica = this.#replicas.byId.get(chatId);
    if (!replica) return;
    const until = Math.min(seq, replica.confirmed.head_seq);
    if (until <= Math.max(replica.pendingRead, replica.confirmed.read_seq)) return;
    if (until === this.#refused.get(chatId)) return;
    replica.pendingRead = until;
    this.#replicas.publish(chatId);
    this.#reads.request();
  }

  /** Until `sync` has answered, the database may have been restored, and a seq may name another message. */
  get #isSynced(): boolean {
    return this.#context.store.state.connection === "online";
  }

  async #sendReads(): Promise<void> {
    if (!this.#isSynced) return;
    for (const [chat_id, replica] of this.#replicas.byId) {
      const seq = replica.pendingRead;
      if (seq <= replica.confirmed.read_seq) continue;
      const marks = await unlessRefused(this.#context.api.call("chat.read", { chat_id, seq }, NO_RETRIES));
      if (!marks) this.#refused.set(chat_id, seq);
      if (!marks && replica.pendingRead === seq) replica.pendingRead = 0;
      // The Chat that confirms it normally comes as an event.
      replica.stale ||= marks !== undefined && replica.confirmed.read_seq < seq;
      this.#replicas.publish(chat_id);
    }
  }

  async #sendDeliveries(): Promise<void> {
    if (!this.#isSynced) return;
    const owed = [...this.#replicas.byId.values()].filter((replica) => replica.owesDeliveredMark);
    for (const batch of inBatches(owed, CHATS_PER_REQUEST)) {
      const chats = Object.fromEntries(batch.map(({ confirmed, position }) => [confirmed.chat_id, position]));
      if (!(await unlessRefused(this.#context.api.call("chat.delivered.many", { chats }, NO_RETRIES)))) continue;
      // The event comes only if the mark moved, and may have come before the chat was held.
      for (const replica of batch) {
        const { chat_id } = replica.confirmed;
        replica.noteDelivered(chats[chat_id] ?? 0);
        this.#replicas.touch(chat_id);
      }
      this.#replicas.publish();
    }
  }
}
