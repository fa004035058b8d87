import type { Problem } from "./generated/types.ts";

/** The server's codes, and three of the client's own: no answer came, none came in time, the client was closed. */
export type ErrorCode = Problem["code"] | "network" | "timeout" | "closed";

export interface ErrorDetails extends Omit<Problem, "code"> {
  code: ErrorCode;
}

const PASSING: readonly ErrorCode[] = ["network", "timeout", "unavailable", "rate_limited"];
const LONGEST_RETRY_AFTER_SECONDS = 5;

export class HubbubError extends Error {
  override readonly name = "HubbubError";
  readonly code: ErrorCode;
  /** The input field at fault. */
  readonly field: string | undefined;
  /** Seconds to wait before trying again. */
  readonly retryAfter: number | undefined;
  /** By which the server's log finds it. */
  readonly requestId: string | undefined;

  constructor(details: ErrorDetails, options?: ErrorOptions) {
    super(details.message, options);
    this.code = details.code;
    this.field = details.field ?? undefined;
    this.retryAfter = details.retry_after ?? undefined;
    this.requestId = details.request_id ?? undefined;
  }

  /** The same request may succeed later. */
  get transient(): boolean {
    return PASSING.includes(this.code);
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is HubbubError {
  return error instanceof HubbubError && codes.includes(error.code);
}

export function isTransient(error: unknown): boolean {
  return error instanceof HubbubError && error.transient;
}

/** Transient, and soon enough. A longer wait is the caller's to decide on. */
export function mayWaitFor(error: unknown): error is HubbubError {
  return error instanceof HubbubError && error.transient && (error.retryAfter ?? 0) <= LONGEST_RETRY_AFTER_SECONDS;
}

/** Plain JSON, for the store. */
export function detailsOf(error: unknown): ErrorDetails {
  if (!(error instanceof HubbubError)) return { code: "invalid", message: String(error), field: null };
  return { code: error.code, message: error.message, field: error.field ?? null };
}

export function networkError(cause?: unknown): HubbubError {
  return new HubbubError({ code: "network", message: "The server could not be reached." }, { cause });
}

export function timeoutError(): HubbubError {
  return new HubbubError({ code: "timeout", message: "The server did not answer in time." });
}

export function closedError(): HubbubError {
  return new HubbubError({ code: "closed", message: "This client has been closed." });
}
