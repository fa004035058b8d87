import type { Context } from "./context.ts";
import { hasCode, isTransient } from "./errors.ts";
import { backoff } from "./util/waiting.ts";

export const NO_RETRIES = { retries: 0 } as const;

/** For a failure that has no caller to throw to. */
export function report({ events, lifetime }: Context, error: unknown): void {
  if (!lifetime.ended && !isTransient(error)) events.emit("error", error);
}

/**
 * Background work that runs while the socket is up, one run at a time, until a run succeeds.
 * Requests that come before a run starts share it.
 */
export class Chore {
  readonly #context: Context;
  readonly #work: () => Promise<void>;
  readonly #delayMs: number;
  #due = false;
  #running = false;
  #failures = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(context: Context, work: () => Promise<void>, delayMs = 0) {
    this.#context = context;
    this.#work = work;
    this.#delayMs = delayMs;
    const unsubscribe = context.connection.changes.on("up", () => {
      this.#cancelTimer?.();
      this.#cancelTimer = undefined;
      this.#schedule(0);
    });
    context.lifetime.onEnd(unsubscribe);
  }

  request(): void {
    this.#due = true;
    this.#schedule(this.#delayMs);
  }

  #schedule(ms: number): void {
    if (!this.#due || this.#running || this.#cancelTimer) return;
    this.#cancelTimer = this.#context.lifetime.after(ms, () => {
      this.#cancelTimer = undefined;
      if (this.#context.connection.isUp) void this.#run();
    });
  }

  async #run(): Promise<void> {
    let delay = this.#delayMs;
    this.#due = false;
    this.#running = true;
    try {
      await this.#work();
      this.#failures = 0;
    } catch (error) {
      report(this.#context, error);
      this.#due = true;
      delay = backoff(this.#failures++, error);
    }
    this.#running = false;
    this.#schedule(delay);
  }
}

/** Passes over a refusal that a repeat would only meet again. */
export async function unlessRefused<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasCode(error, "invalid", "forbidden", "not_found", "conflict")) return undefined;
    throw error;
  }
}
