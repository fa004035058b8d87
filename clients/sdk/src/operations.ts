import type { Operations, Problem } from "./generated/types.ts";

export type OperationName = keyof Operations;
export type Input<Name extends OperationName> = Operations[Name]["input"];
export type Result<Name extends OperationName> = Operations[Name]["result"];

/** The operations that return a page of a list. */
export type ListName = {
  [Name in OperationName]: Operations[Name] extends { item: unknown } ? Name : never;
}[OperationName];
export type Item<Name extends ListName> = Operations[Name]["item"];

export interface CallOptions {
  signal?: AbortSignal | undefined;
  /** How often a passing failure is retried, where that is safe. Default 3. */
  retries?: number | undefined;
  /** For each attempt. Default: the client's. */
  timeoutMs?: number | undefined;
}

/** The input may be left out where none of its fields is required. */
export type Arguments<Name extends OperationName> =
  Record<string, never> extends Input<Name>
    ? [input?: Input<Name>, options?: CallOptions]
    : [input: Input<Name>, options?: CallOptions];

export interface Route {
  http?: [method: string, path: string];
  socket?: true;
  /** It takes an `idempotency_key`. */
  keyed?: true;
  /** It may be sent again when its outcome is unknown. */
  repeatable?: true;
  /** The field that holds a page's items. */
  items?: string;
}

export type Fields = Record<string, unknown>;
export type Reply = Fields & { error?: Problem };
