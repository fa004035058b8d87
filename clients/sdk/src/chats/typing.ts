import type { Context } from "../context.ts";
import type { UserCard } from "../generated/types.ts";
import { withKey } from "../util/store.ts";

const REPEAT_MS = 4_000;
const FORGET_MS = 6_000;

/** Who is typing, in both directions. */
export class TypingStatus {
  readonly #context: Context;
  readonly #toldAt = new Map<string, number>();
  readonly #expiries = new Map<string, () => void>();

  constructor(context: Context) {
    this.#context = context;
    context.connection.events.on("chat.typing", ({ chat_id, user, typing }) => this.#show(chat_id, user, typing));
    context.events.on("message", ({ chat_id, sender }) => {
      this.#show(chat_id, sender, false);
      if (sender.user_id === context.userId) this.#toldAt.delete(chat_id);
    });
  }

  tell(chatId: string, typing: boolean): void {
    const sinceTold = Date.now() - (this.#toldAt.get(chatId) ?? 0);
    if (!this.#context.connection.isUp || (typing ? sinceTold < REPEAT_MS : sinceTold > FORGET_MS)) return;
    if (typing) this.#toldAt.set(chatId, Date.now());
    else this.#toldAt.delete(chatId);
    // A late notice would be worse than none.
    this.#context.api.call("chat.typing", { chat_id: chatId, typing }, { retries: 0 }).catch(() => {});
  }

  #show(chatId: string, user: UserCard, typing: boolean): void {
    const { store, lifetime } = this.#context;
    const key = `${chatId} ${user.user_id}`;
    this.#expiries.get(key)?.();
    const wasTyping = this.#expiries.delete(key);
    if (typing) {
      const forget = () => this.#show(chatId, user, false);
      this.#expiries.set(key, lifetime.after(FORGET_MS, forget));
    }
    if (typing === wasTyping) return;
    const others = (store.state.typing.get(chatId) ?? []).filter(({ user_id }) => user_id !== user.user_id);
    const users = typing ? [...others, user] : others;
    store.update({ typing: withKey(store.state.typing, chatId, users.length ? users : undefined) });
  }
}
