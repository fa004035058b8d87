import type { ErrorDetails } from "../errors.ts";
import type { Attachment } from "../generated/types.ts";
import type { Input } from "../operations.ts";
import type { FileRef } from "./file.ts";

export type MessageContent = Omit<Input<"message.send">, "chat_id" | "client_id" | "idempotency_key"> & {
  /** Completed uploads. They are sent as `attachment_ids`, and can be shown meanwhile. */
  attachments?: Attachment[] | undefined;
  /** Files to upload first. They wait in the storage with their message. */
  files?: readonly Blob[] | undefined;
};

/** A message that the server has not stored yet. Plain JSON. */
export interface Outgoing {
  /** The stored Message has the same one, so it serves as a view's key for both. */
  readonly client_id: string;
  readonly chat_id: string;
  readonly content: Omit<MessageContent, "files">;
  /** Each is in `state.files`. */
  readonly files: readonly FileRef[];
  readonly created_at: string;
  /** Its place in the queue. */
  readonly order: number;
  /** `pending` is retried for as long as it takes; `failed` waits for `retry` or `discard`. */
  readonly status: "pending" | "failed";
  readonly error: ErrorDetails | null;
}

export function inQueueOrder(items: Iterable<Outgoing>): Outgoing[] {
  return [...items].sort((a, b) => a.order - b.order || (a.client_id < b.client_id ? -1 : 1));
}

/** Undefined for anything that an outbox did not write. */
export function asOutgoing(record: Partial<Outgoing> | undefined): Outgoing | undefined {
  const isWhole = [record?.client_id, record?.chat_id].every((id) => typeof id === "string") && record?.content;
  return isWhole && Number.isFinite(record.order) ? ({ files: [], ...record } as Outgoing) : undefined;
}
