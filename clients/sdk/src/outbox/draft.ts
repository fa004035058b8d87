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
  /** The server's text when this one began, and those sent to it since. Any other is another device's. */
  readonly known?: readonly string[] | undefined;
}

export const NO_DRAFT: LocalDraft = { text: null, reply_to_id: null, files: [] };

export function draftOf(
  state: { drafts: ReadonlyMap<string, LocalDraft>; chats: ReadonlyMap<string, Chat> },
  chatId: string,
): Draft {
  const { text, reply_to_id, files } = state.drafts.get(chatId) ?? NO_DRAFT;
  return { text: text ?? state.chats.get(chatId)?.draft ?? "", reply_to_id, files };
}

export const joined = (...texts: (string | null | undefined)[]) => texts.filter(Boolean).join("\n");

/** What the local text becomes, given the server's. Null if the server's is to stand. */
export function reconciled({ text, known = [""] }: LocalDraft, shared: string): string | null {
  if (text === null || text === shared) return null;
  if (known.includes(shared)) return text;
  if (!text || known.includes(text)) return null; // nothing here is newer
  return text.startsWith(shared) ? text : joined(shared, text);
}
