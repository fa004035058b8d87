/** Work that is not in the SDK's drafts, and must not be dropped unasked either. */

import { useEffect } from "preact/hooks";
import { stored } from "./stored.ts";

const checks = new Set<() => unknown>();
/** By user, so that they outlast a login that expires. */
const texts = stored<Record<string, Record<string, string>>>("texts", {}, "device");

addEventListener("beforeunload", (event) => [...checks].some((hasWork) => hasWork()) && event.preventDefault());

/** Has the browser ask before the page closes, for as long as `hasWork` says so. */
export function askBeforeClosing(hasWork: () => unknown): () => void {
  checks.add(hasWork);
  return () => void checks.delete(hasWork);
}

export const useAskBeforeClosing = () => useEffect(() => askBeforeClosing(() => true), []);
export const closeWithoutAsking = () => checks.clear();

export const keptText = (userId: string, key: string) => texts.value[userId]?.[key];

/** Undefined forgets it. */
export function keepText(userId: string, key: string, text: string | undefined) {
  const { [key]: _, ...others } = texts.peek()[userId] ?? {};
  texts.value = { ...texts.peek(), [userId]: text === undefined ? others : { ...others, [key]: text } };
}

export function forgetTexts(userId: string) {
  const { [userId]: _, ...others } = texts.peek();
  texts.value = others;
}
