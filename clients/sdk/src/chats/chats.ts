import type { Marks } from "./marks.ts";
import type { Replicas } from "./replicas.ts";
import type { Timelines } from "./timelines.ts";
import type { TypingStatus } from "./typing.ts";

/** What a chat screen does. The loads never reject: a failure shows as the timeline's `error`. */
export class Chats {
  readonly #replicas: Replicas;
  readonly #timelines: Timelines;
  readonly #marks: Marks;
  readonly #typing: TypingStatus;

  constructor(replicas: Replicas, timelines: Timelines, marks: Marks, typing: TypingStatus) {
    this.#replicas = replicas;
    this.#timelines = timelines;
    this.#marks = marks;
    this.#typing = typing;
  }

  /** Puts the chat's latest messages in `state.timelines` and keeps them current. Also returns from `loadAround`. */
  open(chatId: string): Promise<void> {
    const opened = this.#timelines.open(chatId);
    this.#replicas.publish(chatId); // its ticks now matter
    return opened;
  }

  /** Frees the timeline. The Chat itself stays current. */
  close(chatId: string): void {
    this.#timelines.close(chatId);
  }

  loadOlder(chatId: string): Promise<void> {
    return this.#timelines.loadOlder(chatId);
  }

  loadNewer(chatId: string): Promise<void> {
    return this.#timelines.loadNewer(chatId);
  }

  /** Moves the timeline to the stretch around a message, such as a search hit, unless it holds it already. */
  loadAround(chatId: string, seq: number): Promise<void> {
    const loaded = this.#timelines.loadAround(chatId, seq);
    this.#replicas.publish(chatId);
    return loaded;
  }

  /** Up to `seq`, or everything. It shows at once, and reaches the server when there is a connection. */
  markRead(chatId: string, seq?: number): void {
    this.#marks.read(chatId, seq);
  }

  /** Call it on every keystroke: it sends no more than the protocol needs. */
  setTyping(chatId: string, typing = true): void {
    this.#typing.tell(chatId, typing);
  }
}
