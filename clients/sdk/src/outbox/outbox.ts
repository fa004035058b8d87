import type { Context } from "../context.ts";
import type { Message } from "../generated/types.ts";
import type { LocalFiles } from "./local-files.ts";
import type { MessageContent } from "./outgoing.ts";
import type { SendQueue } from "./send-queue.ts";

/** The messages that the server has not stored yet. */
export class Outbox {
  readonly #context: Context;
  readonly #queue: SendQueue;
  readonly #files: LocalFiles;

  constructor(context: Context, queue: SendQueue, files: LocalFiles) {
    this.#context = context;
    this.#queue = queue;
    this.#files = files;
  }

  /**
   * Queues a message, which shows in `state.outbox` at once. The promise may be ignored. It resolves when the server
   * has stored the message, and rejects if it fails, is discarded, or is still waiting when the client closes.
   */
  send(chatId: string, message: MessageContent | string): Promise<Message> {
    const { files = [], ...content } = typeof message === "string" ? { text: message } : message;
    const refs = this.#context.lifetime.ended ? [] : files.map((file) => this.#files.add(file));
    return this.#queue.add(chatId, content, refs);
  }

  /** Puts a failed message at the end of the queue. */
  retry(clientId: string): Promise<Message> | undefined {
    return this.#queue.retry(clientId);
  }

  /** A pending message that is already on its way may still arrive. */
  discard(clientId: string): void {
    this.#files.discard(this.#queue.withdraw(clientId)?.files ?? []);
  }

  /** Resolves when the storage has every change made so far. */
  saved(): Promise<void> {
    return this.#context.shelf.idle();
  }
}
