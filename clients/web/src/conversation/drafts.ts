import type { Chat } from "@hubbub/sdk";
import { call, client } from "../account/session.ts";
import { stored } from "../lib/stored.ts";

/** What is typed here and not yet on the server, so that neither a reload nor an outage loses it. */
const unsaved = stored<Record<string, string>>("drafts", {});

export const draftOf = (chat: Chat) => unsaved.value[chat.chat_id] ?? chat.draft ?? "";

export function setDraft(chatId: string, text: string) {
  unsaved.value = { ...unsaved.value, [chatId]: text };
}

/** Hands a draft to the server, for the person's other devices. */
export async function saveDraft(chat_id: string) {
  const text = unsaved.peek()[chat_id];
  if (text === undefined) return;
  const onServer = () => client().state.chats.get(chat_id)?.draft ?? "";
  try {
    if (text !== onServer()) await call("chat.state.update", { chat_id, draft: text || null });
  } catch {
    return; // it stays on this device
  }
  const { [chat_id]: latest, ...others } = unsaved.peek();
  if (latest === text && text === onServer()) unsaved.value = others;
}
