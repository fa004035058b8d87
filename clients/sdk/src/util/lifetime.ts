import { underSignals } from "./waiting.ts";

/**
 * Whatever must stop when its owner does.
 * A set of callbacks and not one AbortSignal, because Node warns of a leak at a signal's eleventh listener.
 */
export class Lifetime {
  readonly #cleanups = new Set<() => void>();
  #reason: Error | undefined;

  /** Why it ended, if it has. */
  get reason(): Error | undefined {
    return this.#reason;
  }

  get ended(): boolean {
    return this.#reason !== undefined;
  }

  /** Returns a function that withdraws the cleanup. */
  onEnd(cleanup: () => void): () => void {
    if (this.ended) cleanup();
    else this.#cleanups.add(cleanup);
    return () => this.#cleanups.delete(cleanup);
  }

  /** Returns a function that cancels the timer. */
  after(ms: number, action: () => void): () => void {
    const timer = setTimeout(() => {
      withdraw();
      action();
    }, ms);
    const withdraw = this.onEnd(() => clearTimeout(timer));
    return () => {
      withdraw();
      clearTimeout(timer);
    };
  }

  /** Listens where there is such a target: Node has no `window`. */
  listen(target: Partial<EventTarget> | undefined, type: string, listener: () => void): void {
    target?.addEventListener?.(type, listener);
    this.onEnd(() => target?.removeEventListener?.(type, listener));
  }

  /** Runs `work` under a signal that aborts with `signal`, or when this ends. */
  run<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.ended) return Promise.reject(this.#reason);
    return underSignals([signal], (controller) => {
      const withdraw = this.onEnd(() => controller.abort(this.#reason));
      return work(controller.signal).finally(withdraw);
    });
  }

  end(reason: Error): void {
    this.#reason ??= reason;
    const cleanups = [...this.#cleanups];
    this.#cleanups.clear();
    for (const cleanup of cleanups) cleanup();
  }
}
