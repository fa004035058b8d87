import { Chore, NO_RETRIES } from "../chore.ts";
import type { Context } from "../context.ts";
import type { Chat } from "../generated/types.ts";
import { inBatches } from "../util/batches.ts";
import { Emitter } from "../util/emitter.ts";
import type { Stretch } from "./messages.ts";
import type { Replica } from "./replica.ts";
import { inListOrder } from "./summary.ts";

/** After a deletion the server sends the Chat unasked, well within this. */
const REFRESH_DELAY_MS = 500;
const CHATS_PER_REFRESH = 200;

/** All of a person's chats: shows them in the store, and reads again those that entries alone cannot keep right. */
export class Replicas {
  readonly changes = new Emitter<{ changed: string }>();
  readonly byId = new Map<string, Replica>();
  readonly #context: Context;
  readonly #changed = new Set<string>();
  readonly #refresh: Chore;

  constructor(context: Context) {
    this.#context = context;
    this.#refresh = new Chore(context, () => this.#refreshStale(), REFRESH_DELAY_MS);
    context.connection.events.on("chat.state", (chat) => {
      this.adopt(chat);
      this.publish();
    });
    context.connection.events.on("chat.marks", ({ chat_id, marks }) => {
      this.byId.get(chat_id)?.noteMarks(marks);
      this.publish(chat_id);
    });
  }

  /** A copy from another time of membership is left to `sync`, which resets the chat. */
  adopt(chat: Chat): void {
    const replica = this.byId.get(chat.chat_id);
    if (replica?.confirmed.joined_seq !== chat.joined_seq) return;
    replica.adopt(chat);
    this.touch(chat.chat_id);
  }

  noteHeld(chatId: string, stretch: Stretch): void {
    if (this.byId.get(chatId)?.noteHeld(stretch)) this.changes.emit("changed", chatId);
  }

  touch(chatId: string): void {
    this.#changed.add(chatId);
  }

  /** Shows the chats that were touched, in one step. */
  publish(alsoChatId?: string): void {
    if (alsoChatId) this.touch(alsoChatId);
    const { store } = this.#context;
    let chats: Map<string, Chat> | undefined;
    for (const chatId of this.#changed) {
      const replica = this.byId.get(chatId);
      const chat = replica?.shown;
      if (replica && this.#wantsRefresh(replica)) this.#refresh.request();
      this.changes.emit("changed", chatId);
      if (JSON.stringify(chat) === JSON.stringify(store.state.chats.get(chatId))) continue;
      chats ??= new Map(store.state.chats);
      if (chat) chats.set(chatId, chat);
      else chats.delete(chatId);
    }
    this.#changed.clear();
    if (!chats) return;
    const chatList = inListOrder(chats.values());
    const counted = chatList.filter(({ requested_of }) => requested_of !== this.#context.userId);
    store.update({ chats, chatList, unreadTotal: counted.reduce((sum, chat) => sum + chat.unread_count, 0) });
  }

  /** Ticks are worth a request only where some are on show. */
  #wantsRefresh({ stale, ticksStale, confirmed }: Replica): boolean {
    const { store, userId } = this.#context;
    const showsTicks =
      store.state.timelines.has(confirmed.chat_id) || confirmed.last_message?.sender.user_id === userId;
    return stale || (ticksStale && showsTicks);
  }

  async #refreshStale(): Promise<void> {
    const wanted = [...this.byId.values()].filter((replica) => this.#wantsRefresh(replica));
    for (const batch of inBatches(wanted, CHATS_PER_REFRESH)) {
      const chats = Object.fromEntries(batch.map(({ confirmed, position }) => [confirmed.chat_id, position]));
      const heard = new Map(batch.map((replica) => [replica, replica.marksHeard]));
      for await (const { chat } of this.#context.api.items("sync", { chats, only: true }, NO_RETRIES)) {
        this.adopt(chat);
        const replica = this.byId.get(chat.chat_id);
        if (replica && heard.get(replica) === replica.marksHeard) replica.ticksStale = false;
      }
      this.publish();
    }
  }
}
