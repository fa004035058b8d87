import type { Context } from "../context.ts";
import type { ChatEntry, Message, UserCard } from "../generated/types.ts";
import { patched } from "../util/store.ts";
import { withCards } from "./cards.ts";
import { rewritten } from "./messages.ts";
import type { RecentMessages } from "./recent.ts";
import type { Replicas } from "./replicas.ts";
import type { Timelines } from "./timelines.ts";

const COALESCE_MS = 250;
const CLOCK_SLACK_MS = 5_000;
/** Timers stand still while a device sleeps. */
const LONGEST_WAIT_MS = 10_000;

/**
 * Takes from held messages what no entry would, or not in time: the content of those that have disappeared while the
 * server is out of reach, and the name of an account that has been deleted.
 */
export class Expiry {
  readonly #context: Context;
  readonly #replicas: Replicas;
  readonly #timelines: Timelines;
  readonly #recent: RecentMessages;
  #dueAt = Number.POSITIVE_INFINITY;
  #cancelTimer = () => {};

  constructor(context: Context, replicas: Replicas, timelines: Timelines, recent: RecentMessages) {
    this.#context = context;
    this.#replicas = replicas;
    this.#timelines = timelines;
    this.#recent = recent;
    const soon = () => this.#sweepIn(COALESCE_MS);
    context.store.subscribe(soon);
    recent.changes.on("changed", soon);
    context.events.on("synced", () => this.#reloadPremature());
    context.events.on("entry", (entry) => this.#forgetDeleted(entry));
    context.lifetime.listen(globalThis.document, "visibilitychange", () => this.sweep());
  }

  sweep(): void {
    const now = this.#context.now();
    let next = Number.POSITIVE_INFINITY;
    const isOver = (expiresAt: string | null | undefined) => {
      const at = expiresAt ? Date.parse(expiresAt) : Number.POSITIVE_INFINITY;
      if (at > now) next = Math.min(next, at);
      return at <= now;
    };
    const expire = (message: Message): Message => {
      if (!message.deleted_at && isOver(message.expires_at)) return tombstone(message);
      const quote = message.reply_to;
      if (!quote || !isOver(quote.expires_at)) return message;
      return patched(message, { reply_to: patched(quote, { text: null, message_type: "text" }) });
    };
    this.#rewrite(expire);
    if (Number.isFinite(next)) this.#sweepIn(Math.min(next - now, LONGEST_WAIT_MS));
  }

  #rewrite(change: (message: Message) => Message): void {
    this.#timelines.rewrite((messages) => rewritten(messages, change));
    this.#recent.rewrite((messages) => rewritten(messages, change));
    for (const [chatId, replica] of this.#replicas.byId)
      if (replica.rewritePreview(change)) this.#replicas.touch(chatId);
    this.#replicas.publish();
  }

  #forgetDeleted({ chat_id, actor, removed = [], blocked }: ChatEntry): void {
    const peer = blocked ? this.#context.store.state.chats.get(chat_id)?.peer : undefined;
    const deleted = [actor, peer, ...removed].filter((card) => card?.deleted) as UserCard[];
    const cards = new Map(deleted.map((card) => [card.user_id, card]));
    if (cards.size) this.#rewrite((message) => withCards(message, cards));
  }

  /** A device's clock that has been moved ends messages early, and only a sync shows that. */
  #reloadPremature(): void {
    const now = this.#context.now() + CLOCK_SLACK_MS;
    const isPremature = ({ deleted_at }: Message) => !!deleted_at && Date.parse(deleted_at) > now;
    for (const [chatId, { messages }] of [...this.#recent.stretches, ...this.#context.store.state.timelines]) {
      if (!messages.some(isPremature)) continue;
      this.#recent.drop(chatId);
      this.#timelines.reset(chatId);
    }
  }

  #sweepIn(ms: number): void {
    if (performance.now() + ms >= this.#dueAt) return;
    this.#dueAt = performance.now() + ms;
    this.#cancelTimer();
    this.#cancelTimer = this.#context.lifetime.after(ms, () => {
      this.#dueAt = Number.POSITIVE_INFINITY;
      this.sweep();
    });
  }
}

/** As the server shows it from then on. */
function tombstone({ message_id, chat_id, seq, updated_seq, client_id, sender, created_at, expires_at }: Message) {
  return {
    ...{ message_id, chat_id, seq, updated_seq, client_id, sender, created_at, expires_at },
    message_type: "text",
    text: null,
    attachments: [],
    reactions: {},
    reply_to: null,
    edited_at: null,
    deleted_at: expires_at ?? null,
  } satisfies Message;
}
