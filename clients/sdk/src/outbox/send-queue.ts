import { NO_RETRIES, report } from "../chore.ts";
import type { Context } from "../context.ts";
import { HubbubError, hasCode, isTransient } from "../errors.ts";
import type { Message } from "../generated/types.ts";
import { randomId } from "../util/ids.ts";
import { backoff, sleep } from "../util/waiting.ts";
import { inQueueOrder, type MessageContent, type Outgoing } from "./outgoing.ts";
import type { OutboxStorage } from "./storage.ts";
import { WriteQueue } from "./write-queue.ts";

/** A fault in the server may pass, but one message must not hold up its chat for ever. */
const ATTEMPTS_ON_SERVER_FAULT = 3;
/** How long after another tab has removed a message its entry may still come. */
const ENTRY_GRACE_MS = 5_000;

interface Sender {
  resolve(message: Message): void;
  reject(reason: unknown): void;
}

/**
 * Sends each chat's messages one at a time, so that no failure can reorder them.
 * Tabs that share a storage need no leader: each sends the whole queue in order, and `client_id` makes that harmless.
 */
export class Outbox {
  readonly #context: Context;
  readonly #storage: OutboxStorage;
  readonly #onStored: (message: Message) => void;
  readonly #writes: WriteQueue;
  readonly #items = new Map<string, Outgoing>();
  readonly #senders = new Map<string, Sender>();
  readonly #busyChats = new Set<string>();
  #restored = false;
  #lastOrder = 0;

  constructor(context: Context, storage: OutboxStorage, onStored: (message: Message) => void) {
    const { userId, lifetime, connection } = context;
    this.#context = context;
    this.#storage = storage;
    this.#onStored = onStored;
    this.#writes = new WriteQueue((error) => report(context, error));
    this.#restore();
    connection.changes.on("up", () => this.#changed());
    connection.changes.on("refused", () => this.#forget());
    context.events.on("message", (message) => message.sender.user_id === userId && this.#confirm(message));
    const unwatch = storage.watch?.(userId, (clientId, item) => this.#takeFromOtherClient(clientId, item));
    lifetime.onEnd(() => {
      unwatch?.();
      for (const sender of this.#senders.values()) sender.reject(lifetime.reason);
    });
  }

  /**
   * Queues a message, which shows in `state.outbox` at once. The promise may be ignored. It resolves when the server
   * has stored the message, and rejects if it fails, is discarded, or is still waiting when the client closes.
   */
  send(chatId: string, content: MessageContent | string): Promise<Message> {
    return this.#queue({
      client_id: randomId(),
      chat_id: chatId,
      content: typeof content === "string" ? { text: content } : JSON.parse(JSON.stringify(content)),
    });
  }

  /** Puts a failed message at the end of the queue. */
  retry(clientId: string): Promise<Message> | undefined {
    const item = this.#items.get(clientId);
    return item?.status === "failed" ? this.#queue(item) : undefined;
  }

  /** A pending message that is already on its way may still arrive. */
  discard(clientId: string): void {
    this.#settle(clientId)?.reject(new DOMException("The message was discarded.", "AbortError"));
    this.#remove(clientId);
  }

  /** Resolves when the storage has every change made so far. */
  saved(): Promise<void> {
    return this.#writes.idle();
  }

  #queue({ client_id, chat_id, content }: Pick<Outgoing, "client_id" | "chat_id" | "content">): Promise<Message> {
    const stored = new Promise<Message>((resolve, reject) => {
      if (this.#context.lifetime.ended) return reject(this.#context.lifetime.reason);
      this.#senders.set(client_id, { resolve, reject });
      // By the clock, which tabs share, and never backwards.
      const order = Math.max(Date.now(), this.#lastOrder + 0.001);
      this.#put({
        client_id,
        chat_id,
        content,
        created_at: new Date().toISOString(),
        order,
        status: "pending",
        error: null,
      });
    });
    stored.catch(() => {});
    return stored;
  }

  /** At once where the storage is synchronous, so that the writes which follow are too. */
  #restore(): void {
    const take = (items: Outgoing[]) => {
      for (const item of items) this.#hold(item);
    };
    this.#writes.add(() => {
      const items = this.#storage.list(this.#context.userId);
      return Array.isArray(items) ? take(items) : items.then(take);
    });
    this.#writes.add(() => {
      this.#restored = true;
      this.#changed();
    });
  }

  /** The login has ended: its text must not stay behind, nor go out unasked under the next one. */
  #forget(): void {
    this.#writes.add(async () => {
      const clientIds = [...this.#items.keys()];
      this.#items.clear();
      this.#changed();
      for (const clientId of clientIds) await this.#storage.remove(this.#context.userId, clientId);
    });
  }

  #takeFromOtherClient(clientId: string, item: Outgoing | undefined): void {
    if (item) this.#hold(item);
    else this.#items.delete(clientId);
    this.#changed();
    if (item?.error) this.#settle(clientId)?.reject(new HubbubError(item.error));
    if (item || !this.#senders.has(clientId)) return;
    // It was discarded there, or sent. In that case its entry settles the promise first.
    this.#context.lifetime.after(ENTRY_GRACE_MS, () => this.discard(clientId));
  }

  #hold(item: Outgoing): void {
    this.#items.set(item.client_id, item);
    this.#lastOrder = Math.max(this.#lastOrder, item.order);
  }

  #put(item: Outgoing): void {
    this.#hold(item);
    this.#writes.add(() => this.#storage.put(this.#context.userId, item));
    this.#changed();
  }

  #remove(clientId: string): void {
    if (!this.#items.delete(clientId)) return;
    this.#writes.add(() => this.#storage.remove(this.#context.userId, clientId));
    this.#changed();
  }

  #settle(clientId: string): Sender | undefined {
    const sender = this.#senders.get(clientId);
    this.#senders.delete(clientId);
    return sender;
  }

  #confirm(message: Message): void {
    if (!message.client_id) return;
    this.#remove(message.client_id);
    this.#settle(message.client_id)?.resolve(message);
  }

  #changed(): void {
    const outbox = inQueueOrder(this.#items.values());
    const { store, connection } = this.#context;
    if (outbox.length || store.state.outbox.length) store.update({ outbox });
    if (!this.#restored || !connection.isUp) return;
    for (const { chat_id, status } of outbox) {
      if (status === "pending" && !this.#busyChats.has(chat_id)) void this.#drain(chat_id);
    }
  }

  async #drain(chatId: string): Promise<void> {
    const { store, connection, lifetime } = this.#context;
    this.#busyChats.add(chatId);
    for (let failures = 0, faults = 0; connection.isUp; ) {
      const item = store.state.outbox.find(({ chat_id, status }) => chat_id === chatId && status === "pending");
      if (!item) break;
      try {
        await this.#transmit(item);
        failures = faults = 0;
      } catch (error) {
        if (lifetime.ended) break;
        const mayPass = isTransient(error) || hasCode(error, "unauthenticated");
        if (mayPass || (hasCode(error, "internal") && ++faults < ATTEMPTS_ON_SERVER_FAULT)) {
          if (!connection.isUp) break;
          await lifetime.run(undefined, (signal) => sleep(backoff(failures++, error), signal)).catch(() => {});
        } else {
          this.#fail(item, error);
          failures = faults = 0;
        }
      }
    }
    this.#busyChats.delete(chatId);
  }

  async #transmit({ chat_id, client_id, content: { attachments, ...content } }: Outgoing): Promise<void> {
    const attachment_ids = content.attachment_ids ?? attachments?.map(({ media_id }) => media_id);
    const input = { ...content, attachment_ids, chat_id, client_id };
    const message = await this.#context.api.call("message.send", input, NO_RETRIES);
    this.#onStored(message);
    this.#confirm({ ...message, client_id });
  }

  #fail(item: Outgoing, cause: unknown): void {
    if (!this.#items.has(item.client_id)) return;
    const { code, message, field } =
      cause instanceof HubbubError ? cause : { code: "invalid" as const, message: String(cause), field: undefined };
    this.#put({ ...item, status: "failed", error: { code, message, field: field ?? null } });
    this.#settle(item.client_id)?.reject(cause);
  }
}
