import { Chore, NO_RETRIES } from "../chore.ts";
import type { Context } from "../context.ts";
import type { CallState, Chat, ChatEntry, SyncedChat } from "../generated/types.ts";
import { Emitter } from "../util/emitter.ts";
import { Replica } from "./replica.ts";
import type { Replicas } from "./replicas.ts";

/** For each chat. What is dropped beyond this is fetched by `sync`. */
const MAX_EARLY_ENTRIES = 1000;

/** Applies each chat's entries once and in order, and fetches those that did not come. */
export class Sync {
  readonly changes = new Emitter<{ began: undefined; applied: ChatEntry; reset: string; left: string }>();
  readonly #context: Context;
  readonly #replicas: Replicas;
  readonly #chore: Chore;
  /** Entries that came ahead of their turn, by chat and seq. */
  readonly #early = new Map<string, Map<number, ChatEntry>>();
  /** The seq of one's removal, so that an answer which was on its way does not bring the chat back. */
  readonly #leftAt = new Map<string, number>();
  readonly #unannounced: ChatEntry[] = [];
  #behind = new Set<string>();
  #wantsAll = false;
  /** A full pass has been made, and will be announced once no chat has more. */
  #finding: { calls: CallState[]; unread_notifications: number } | undefined;
  #epoch: string | undefined;
  #clockOffset = 0;
  readonly #replayLimit: number;

  /** `restored` resolves when the replicas have what the storage kept. */
  constructor(context: Context, replicas: Replicas, replayLimit: number, restored: () => Promise<void>) {
    this.#context = context;
    this.#replicas = replicas;
    this.#replayLimit = replayLimit;
    this.#chore = new Chore(context, () => restored().then(() => this.#run()));
    context.connection.changes.on("up", () => this.#requestAll());
    context.connection.events.on("resync", () => this.#requestAll());
    context.connection.events.on("chat.entry", (entry) => this.#receive(entry));
  }

  /** Known once a full sync has been made, here or by an earlier client. */
  get epoch(): string | undefined {
    return this.#epoch;
  }

  /** How far the server's clock is ahead of the device's. */
  get clockOffset(): number {
    return this.#clockOffset;
  }

  resume(epoch: string, clockOffset: number): void {
    this.#epoch = epoch;
    this.#clockOffset = clockOffset;
  }

  /** Shows a chat that an operation has just returned, without waiting for its first entry. */
  introduce(chat: Chat): void {
    if (this.#replicas.byId.has(chat.chat_id) || this.#hasLeft(chat) || !this.#epoch) return;
    this.#replicas.byId.set(chat.chat_id, new Replica(chat, chat.joined_seq - 1, this.#context.userId));
    this.#replicas.publish(chat.chat_id);
    this.#request(chat.chat_id);
  }

  #requestAll(): void {
    this.#wantsAll = true;
    this.#chore.request();
  }

  #request(chatId: string): void {
    this.#behind.add(chatId);
    this.#chore.request();
  }

  #receive(entry: ChatEntry): void {
    const { chat_id, seq } = entry;
    const early = this.#early.get(chat_id) ?? new Map<number, ChatEntry>();
    if (early.size < MAX_EARLY_ENTRIES) this.#early.set(chat_id, early.set(seq, entry));
    this.#drain(chat_id);
    if (seq > (this.#replicas.byId.get(chat_id)?.position ?? this.#leftAt.get(chat_id) ?? 0)) this.#request(chat_id);
    this.#publish();
  }

  /** Listeners come last, so that they find the store up to date. */
  #publish(): void {
    const { events } = this.#context;
    this.#replicas.publish();
    for (const entry of this.#unannounced.splice(0)) {
      events.emit("entry", entry);
      if (entry.kind === "message" && entry.message) events.emit("message", entry.message);
    }
  }

  #drain(chatId: string): void {
    const early = this.#early.get(chatId);
    const replica = this.#replicas.byId.get(chatId);
    if (!early || !replica) return;
    for (let next = early.get(replica.position + 1); next; next = early.get(replica.position + 1)) {
      if (!this.#apply(replica, next)) break;
    }
    for (const seq of early.keys()) if (seq <= replica.position) early.delete(seq);
    if (!early.size) this.#early.delete(chatId);
  }

  /** False if the entry was one's own removal. */
  #apply(replica: Replica, entry: ChatEntry): boolean {
    const { userId } = this.#context;
    replica.apply(entry);
    this.#replicas.touch(entry.chat_id);
    this.#unannounced.push(entry);
    this.changes.emit("applied", entry);
    if (!entry.removed?.some((user) => user.user_id === userId)) return true;
    this.#leftAt.set(entry.chat_id, entry.seq);
    this.#drop(entry.chat_id);
    return false;
  }

  #drop(chatId: string): void {
    if (!this.#replicas.byId.delete(chatId)) return;
    this.#replicas.touch(chatId);
    this.changes.emit("left", chatId);
  }

  #hasLeft(chat: Chat): boolean {
    return chat.joined_seq <= (this.#leftAt.get(chat.chat_id) ?? 0);
  }

  async #run(): Promise<void> {
    const [all, behind] = [this.#wantsAll, this.#behind];
    [this.#wantsAll, this.#behind] = [false, new Set()];
    try {
      if (all) await this.#syncAll();
      // A chat whose entry came before the request, and which the answer left out, is asked for by name.
      const named = [...behind].filter((chatId) => !all || !this.#replicas.byId.has(chatId));
      if (named.length) await this.#syncNamed(named);
    } catch (error) {
      this.#wantsAll ||= all;
      for (const chatId of behind) this.#behind.add(chatId);
      throw error;
    }
    const owed = [...this.#behind].some((chatId) => this.#isMidReplay(chatId));
    if (this.#finding && !this.#wantsAll && !owed && this.#context.connection.isUp) {
      this.#context.events.emit("synced", this.#finding);
      this.#finding = undefined;
    }
  }

  #isMidReplay(chatId: string): boolean {
    const replica = this.#replicas.byId.get(chatId);
    return replica !== undefined && replica.position < replica.confirmed.head_seq;
  }

  async #syncAll(): Promise<void> {
    this.changes.emit("began", undefined);
    for (const replica of this.#replicas.byId.values()) replica.forgetMarks();
    const finding = { calls: [] as CallState[], unread_notifications: 0 };
    let epoch = this.#epoch;
    for await (const page of this.#pages([...this.#replicas.byId.keys()], false)) {
      finding.calls.push(...page.calls);
      finding.unread_notifications = page.unread_notifications;
      epoch = page.epoch;
      this.#clockOffset = Date.parse(page.server_time) - Date.now();
    }
    // Only now: until every chat has been reset, the old epoch must go on being sent.
    this.#epoch = epoch;
    this.#finding = finding;
  }

  async #syncNamed(chatIds: string[]): Promise<void> {
    for await (const page of this.#pages(chatIds, true)) {
      if (page.epoch !== this.#epoch) this.#requestAll();
    }
  }

  /** Asks, applies each page, and passes it on. */
  async *#pages(chatIds: string[], only: boolean) {
    const chats = Object.fromEntries(chatIds.map((id) => [id, this.#replicas.byId.get(id)?.position ?? 0]));
    for await (const page of this.#context.api.pages("sync", { chats, only, epoch: this.#epoch }, NO_RETRIES)) {
      if (this.#epoch && page.epoch !== this.#epoch) {
        // The database was restored, so seqs from before mean nothing.
        this.#leftAt.clear();
        this.#early.clear();
      }
      for (const chatId of page.left_chat_ids) {
        this.#drop(chatId);
        if (!this.#behind.has(chatId)) this.#early.delete(chatId);
      }
      for (const synced of page.chats) this.#take(synced);
      this.#publish();
      yield page;
    }
  }

  #take({ chat, entries, reset }: SyncedChat): void {
    const chatId = chat.chat_id;
    if (this.#hasLeft(chat)) return;
    let replica = this.#replicas.byId.get(chatId);
    const held = replica?.confirmed.joined_seq === chat.joined_seq ? replica : undefined;
    // A chat joined since the first sync is replayed from the joining, so that listeners miss none of it.
    const start = held?.position ?? (this.#epoch ? chat.joined_seq - 1 : chat.head_seq);
    // With no position, the server resets a chat whose history is older than the joining. This one needs none of that.
    const isReset = reset && (held !== undefined || chat.first_seq === chat.joined_seq);
    const skips = isReset || chat.head_seq - start > this.#replayLimit;
    if (held && !skips) {
      replica = held;
      replica.adopt(chat);
    } else {
      const position = skips ? chat.head_seq : start;
      const replaced = replica !== undefined;
      replica = new Replica(chat, position, this.#context.userId);
      this.#replicas.byId.set(chatId, replica);
      if (replaced) this.changes.emit("reset", chatId);
    }
    this.#replicas.touch(chatId);
    for (const entry of entries) {
      if (entry.seq === replica.position + 1 && !this.#apply(replica, entry)) return;
    }
    this.#drain(chatId);
    if (replica.position < chat.head_seq || this.#early.has(chatId)) this.#request(chatId);
  }
}
