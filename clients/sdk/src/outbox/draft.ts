import type { Chat } from "../generated/types.ts";
import type { FileRef } from "./file.ts";

/** A message that is being written. Its text follows the person to their other devices, and the rest stays here. */
export interface Draft {
  readonly text: string;
  readonly reply_to_id: string | null;
  readonly files: readonly FileRef[];
}

export interface LocalDraft extends Omit<Draft, "text"> {
  /** Null once the server has it, as the chat's `draft`. */
  readonly text: string | null;
}

export const NO_DRAFT: LocalDraft = { text: null, reply_to_id: null, files: [] };

export function draftOf(
  state: { drafts: ReadonlyMap<string, LocalDraft>; chats: ReadonlyMap<string, Chat> },
  chatId: string,
): Draft {
  const local = state.drafts.get(chatId) ?? NO_DRAFT;
  return { ...local, text: local.text ?? state.chats.get(chatId)?.draft ?? "" };
}
