import { Chore, NO_RETRIES, unlessRefused } from "../chore.ts";
import type { Context } from "../context.ts";
import type { ChatEntry, Message } from "../generated/types.ts";
import { Emitter } from "../util/emitter.ts";
import { PAGE_SIZE, reaches, type Stretch, withEntry, withPage } from "./messages.ts";

const MOST_CHATS = 30;
const MOST_MESSAGES = 100;
const COALESCE_MS = 200;

/** The latest messages of the chats that were last active or opened, kept current for the device's storage. */
export class RecentMessages {
  readonly changes = new Emitter<{ changed: string }>();
  readonly stretches = new Map<string, Stretch>();
  readonly openedAt = new Map<string, number>();
  readonly #context: Context;
  readonly #fill: Chore;
  /** For the page being fetched, the entries that it may not reflect. */
  #fetching: { chatId: string; entries: ChatEntry[] } | undefined;

  constructor(context: Context) {
    this.#context = context;
    this.#fill = new Chore(context, () => this.#fillWanted(), COALESCE_MS);
    if (!context.shelf.exists) return;
    context.events.on("synced", () => this.#fill.request());
    context.events.on("entry", ({ chat_id }) => this.stretches.has(chat_id) || this.#fill.request());
  }

  noteOpened(chatId: string): void {
    if (!this.#context.shelf.exists) return;
    this.openedAt.set(chatId, this.#context.now());
    this.changes.emit("changed", chatId);
    this.#fill.request();
  }

  /** From a stretch that reaches the chat's end. */
  take(chatId: string, { messages, hasOlder }: Stretch): void {
    if (!this.#context.shelf.exists || this.stretches.get(chatId)?.messages === messages) return;
    const isCut = messages.length > MOST_MESSAGES;
    const kept = isCut ? messages.slice(-MOST_MESSAGES) : messages;
    this.stretches.set(chatId, { messages: kept, hasOlder: hasOlder || isCut, hasNewer: false });
    this.changes.emit("changed", chatId);
  }

  apply(entry: ChatEntry): void {
    if (this.#fetching?.chatId === entry.chat_id) this.#fetching.entries.push(entry);
    const stretch = this.stretches.get(entry.chat_id);
    if (!stretch) return;
    const messages = withEntry(stretch.messages, entry, reaches(stretch, entry.seq), this.#context.userId);
    this.take(entry.chat_id, { ...stretch, messages });
  }

  rewrite(change: (messages: readonly Message[]) => readonly Message[]): void {
    for (const [chatId, stretch] of this.stretches)
      this.take(chatId, { ...stretch, messages: change(stretch.messages) });
  }

  drop(chatId: string): void {
    if (this.#fetching?.chatId === chatId) this.#fetching = undefined;
    if (this.stretches.delete(chatId)) this.changes.emit("changed", chatId);
  }

  async #fillWanted(): Promise<void> {
    const { chatList, connection } = this.#context.store.state;
    if (connection !== "online") return;
    const wanted = chatList
      .map(({ chat_id, last_activity_at }) => ({
        chat_id,
        usedAt: Math.max(Date.parse(last_activity_at), this.openedAt.get(chat_id) ?? 0),
      }))
      .sort((a, b) => b.usedAt - a.usedAt)
      .slice(0, MOST_CHATS)
      .map(({ chat_id }) => chat_id);
    for (const chatId of this.stretches.keys()) if (!wanted.includes(chatId)) this.drop(chatId);
    for (const chatId of wanted) if (!this.stretches.has(chatId)) await this.#fetch(chatId);
  }

  async #fetch(chatId: string): Promise<void> {
    const { api, store } = this.#context;
    const fetching = { chatId, entries: [] };
    this.#fetching = fetching;
    try {
      const page = await unlessRefused(api.call("message.list", { chat_id: chatId, limit: PAGE_SIZE }, NO_RETRIES));
      if (!page || this.#fetching !== fetching || this.stretches.has(chatId) || !store.state.chats.has(chatId)) return;
      this.take(chatId, { messages: withPage([], page.messages), hasOlder: page.has_more, hasNewer: false });
    } finally {
      this.#fetching = undefined;
    }
    for (const entry of fetching.entries) this.apply(entry);
  }
}
