import { NO_RETRIES } from "../chore.ts";
import type { Context } from "../context.ts";
import { detailsOf, HubbubError, hasCode, isTransient } from "../errors.ts";
import type { Message } from "../generated/types.ts";
import { randomId } from "../util/ids.ts";
import { backoff, sleep } from "../util/waiting.ts";
import type { FileRef } from "./file.ts";
import type { LocalFiles } from "./local-files.ts";
import { asOutgoing, inQueueOrder, type Outgoing } from "./outgoing.ts";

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
export class SendQueue {
  readonly #context: Context;
  readonly #files: LocalFiles;
  readonly #onStored: (message: Message) => void;
  readonly #items = new Map<string, Outgoing>();
  readonly #senders = new Map<string, Sender>();
  readonly #busyChats = new Set<string>();
  /** Until the storage has been read: those that have changed meanwhile. */
  #changedEarly: Set<string> | undefined = new Set();
  #lastOrder = 0;

  constructor(context: Context, files: LocalFiles, onStored: (message: Message) => void) {
    const { userId, lifetime, connection, shelf } = context;
    this.#context = context;
    this.#files = files;
    this.#onStored = onStored;
    connection.changes.on("up", () => this.#changed());
    context.events.on("message", (message) => message.sender.user_id === userId && this.#confirm(message));
    shelf.watch<Outgoing>("outbox", (id, item) => this.#takeFromOtherClient(id, asOutgoing(item)));
    lifetime.onEnd(() => {
      for (const sender of this.#senders.values()) sender.reject(lifetime.reason);
    });
  }

  async restore(): Promise<void> {
    for (const [clientId, record] of await this.#context.shelf.take<Outgoing>("outbox")) {
      const item = asOutgoing(record);
      if (item && !this.#changedEarly?.has(clientId)) this.#hold(item);
    }
    this.#changedEarly = undefined;
    this.#changed();
  }

  add(chatId: string, content: Outgoing["content"], files: readonly FileRef[]): Promise<Message> {
    return this.#queue({ client_id: randomId(), chat_id: chatId, content: JSON.parse(JSON.stringify(content)), files });
  }

  retry(clientId: string): Promise<Message> | undefined {
    const item = this.#items.get(clientId);
    return item?.status === "failed" ? this.#queue(item) : undefined;
  }

  /** Takes a message out, and leaves its files to the caller. */
  withdraw(clientId: string): Outgoing | undefined {
    this.#settle(clientId)?.reject(new DOMException("The message was discarded.", "AbortError"));
    return this.#remove(clientId);
  }

  #queue(message: Pick<Outgoing, "client_id" | "chat_id" | "content" | "files">): Promise<Message> {
    const { lifetime, now } = this.#context;
    const stored = new Promise<Message>((resolve, reject) => {
      if (lifetime.ended) return reject(lifetime.reason);
      this.#senders.set(message.client_id, { resolve, reject });
      // By the clock, which tabs share, and never backwards.
      const order = Math.max(Date.now(), this.#lastOrder + 0.001);
      this.#put({ ...message, created_at: new Date(now()).toISOString(), order, status: "pending", error: null });
    });
    stored.catch(() => {});
    return stored;
  }

  #takeFromOtherClient(clientId: string, item: Outgoing | undefined): void {
    this.#changedEarly?.add(clientId);
    if (item) this.#hold(item);
    else this.#items.delete(clientId);
    this.#changed();
    if (item?.error) this.#settle(clientId)?.reject(new HubbubError(item.error));
    if (item) return;
    // It was discarded there, taken back into a draft, or sent. In that case its entry settles the promise first.
    this.#context.lifetime.after(ENTRY_GRACE_MS, () => this.withdraw(clientId));
  }

  #hold(item: Outgoing): void {
    this.#items.set(item.client_id, item);
    this.#lastOrder = Math.max(this.#lastOrder, item.order);
    for (const file of item.files) this.#files.load(file);
  }

  #put(item: Outgoing): void {
    this.#hold(item);
    this.#store(item.client_id, item);
  }

  #remove(clientId: string): Outgoing | undefined {
    const item = this.#items.get(clientId);
    if (this.#items.delete(clientId)) this.#store(clientId, undefined);
    return item;
  }

  #store(clientId: string, item: Outgoing | undefined): void {
    this.#changedEarly?.add(clientId);
    void this.#context.shelf.write("outbox", clientId, item);
    this.#changed();
  }

  #settle(clientId: string): Sender | undefined {
    const sender = this.#senders.get(clientId);
    this.#senders.delete(clientId);
    return sender;
  }

  #confirm(message: Message): void {
    if (!message.client_id) return;
    this.#files.remove(this.#remove(message.client_id)?.files ?? []);
    this.#settle(message.client_id)?.resolve(message);
  }

  #changed(): void {
    const outbox = inQueueOrder(this.#items.values());
    const { store, connection } = this.#context;
    if (outbox.length || store.state.outbox.length) store.update({ outbox });
    if (this.#changedEarly || !connection.isUp) return;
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
        // An upload that waited a day for its message has expired. One that was taken back may have been sent.
        const hasLapsed =
          item.files.length && hasCode(error, "not_found", "conflict") && error.field === "attachment_ids";
        if (hasLapsed) this.#files.startAfresh(item.files);
        if (mayPass || ((hasLapsed || hasCode(error, "internal")) && ++faults < ATTEMPTS_ON_SERVER_FAULT)) {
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

  async #transmit({ chat_id, client_id, files, content: { attachments, ...content } }: Outgoing) {
    const attachment_ids = [...(content.attachment_ids ?? attachments?.map(({ media_id }) => media_id) ?? [])];
    for (const file of files) attachment_ids.push((await this.#files.upload(file)).media_id);
    if (!this.#items.has(client_id)) return;
    const input = {
      ...content,
      attachment_ids: attachment_ids.length ? attachment_ids : undefined,
      chat_id,
      client_id,
    };
    const message = await this.#context.api.call("message.send", input, NO_RETRIES);
    this.#onStored(message);
    this.#confirm({ ...message, client_id });
  }

  #fail(item: Outgoing, cause: unknown): void {
    if (!this.#items.has(item.client_id)) return;
    this.#put({ ...item, status: "failed", error: detailsOf(cause) });
    this.#settle(item.client_id)?.reject(cause);
  }
}
