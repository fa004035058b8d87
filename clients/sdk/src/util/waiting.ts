import { HubbubError } from "../errors.ts";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 10_000;

/** Doubles with each failure, and is spread so that clients who failed together do not return together. */
export function backoff(failures: number, error?: unknown): number {
  const ceiling = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** failures);
  const asked = error instanceof HubbubError ? (error.retryAfter ?? 0) * 1000 : 0;
  return asked + ceiling * (0.25 + 0.75 * Math.random());
}

/** Rejects with the signal's reason as soon as it aborts. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const elapsed = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  return abortable(elapsed, signal).finally(() => clearTimeout(timer));
}

/**
 * Runs `work` under a signal that follows the given ones.
 * `AbortSignal.any` would do, but it leaks through a long-lived parent in Node 20, and Safari lacks it before 17.4.
 */
export async function underSignals<T>(
  signals: (AbortSignal | undefined)[],
  work: (controller: AbortController) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const follow = () => controller.abort(signals.find((signal) => signal?.aborted)?.reason);
  for (const signal of signals) {
    signal?.throwIfAborted();
  }
  for (const signal of signals) signal?.addEventListener("abort", follow);
  try {
    return await work(controller);
  } finally {
    for (const signal of signals) signal?.removeEventListener("abort", follow);
  }
}
