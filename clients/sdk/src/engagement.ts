import { Chore, NO_RETRIES, unlessRefused } from "./chore.ts";
import type { Context } from "./context.ts";
import type { EngagementEvent } from "./generated/types.ts";
import { inBatches } from "./util/batches.ts";

const COALESCE_MS = 2_000;
const EVENTS_PER_REQUEST = 200;
const MAX_REMEMBERED = 5_000;

/** Tells the server which posts were on screen, and for how long. Explore and the predicted feed learn from it. */
export class Engagement {
  readonly #context: Context;
  readonly #chore: Chore;
  /** The server wants each duration in all, which also makes a repeat harmless. */
  readonly #totals = new Map<string, EngagementEvent>();
  readonly #unsent = new Map<string, EngagementEvent>();

  constructor(context: Context) {
    this.#context = context;
    this.#chore = new Chore(context, () => this.flush(), COALESCE_MS);
  }

  shown(postId: string): void {
    const key = `impression ${postId}`;
    if (!this.#totals.has(key)) this.#note(key, { post_id: postId, type: "impression" });
  }

  /** Adds to the time for which a post has been looked at, or its video played. */
  spent(postId: string, type: "dwell" | "watch", milliseconds: number): void {
    if (!(milliseconds > 0 && Number.isFinite(milliseconds))) return;
    const key = `${type} ${postId}`;
    this.#note(key, { post_id: postId, type, duration_ms: (this.#totals.get(key)?.duration_ms ?? 0) + milliseconds });
  }

  /** Sends now what would go within two seconds, as before the page is hidden. */
  async flush(): Promise<void> {
    for (const batch of inBatches([...this.#unsent], EVENTS_PER_REQUEST)) {
      const events = batch.map(([, event]) => event);
      await unlessRefused(this.#context.api.call("engagement.report", { events }, NO_RETRIES));
      for (const [key, event] of batch) if (this.#unsent.get(key) === event) this.#unsent.delete(key);
    }
  }

  #note(key: string, event: EngagementEvent): void {
    for (const events of [this.#totals, this.#unsent]) {
      events.set(key, event);
      const [oldest = ""] = events.keys();
      if (events.size > MAX_REMEMBERED) events.delete(oldest);
    }
    this.#chore.request();
  }
}
