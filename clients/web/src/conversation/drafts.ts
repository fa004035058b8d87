import type { Chat } from "@hubbub/sdk";
import { call, client, isOnline } from "../account/session.ts";
import { stored } from "../lib/stored.ts";

const ECHO_MS = 5000;

/** What is typed here and not yet on the server, so that neither a reload nor an outage loses it. */
const unsaved = stored<Record<string, string>>("drafts", {});

export const draftOf = (chat: Chat) => unsaved.value[chat.chat_id] ?? chat.draft ?? "";

export function setDraft(chatId: string, text: string) {
  unsaved.value = { ...unsaved.value, [chatId]: text };
}

/** Puts text that was not sent back in the message box, before whatever is there. */
export function returnToDraft(chatId: string, text: string) {
  const draft = unsaved.peek()[chatId] ?? client().state.chats.get(chatId)?.draft;
  setDraft(chatId, [text, draft].filter(Boolean).join("\n"));
}

/** Hands a draft to the server, for the person's other devices. */
export async function saveDraft(chat_id: string) {
  const text = unsaved.peek()[chat_id];
  if (text === undefined) return;
  const onServer = () => client().state.chats.get(chat_id)?.draft ?? "";
  try {
    if (text !== onServer()) await call("chat.state.update", { chat_id, draft: text || null });
    // The store may hear of it after the reply. An entry left here would later overwrite another device's draft.
    await client().until(() => text === onServer(), AbortSignal.timeout(ECHO_MS));
  } catch {
    return; // it stays on this device
  }
  const { [chat_id]: latest, ...others } = unsaved.peek();
  if (latest === text && text === onServer()) unsaved.value = others;
}

/** Also an emptied one: the server may still hold, as a draft, what was sent offline. */
export function saveDraftsOnConnecting() {
  isOnline.subscribe((online) => {
    if (!online) return;
    for (const chatId of Object.keys(unsaved.peek())) if (client().state.chats.has(chatId)) void saveDraft(chatId);
  });
}
