import type { Hubbub } from "@hubbub/sdk";
import { takeStored } from "../lib/stored.ts";

/** The release of data format 7 kept drafts, and the texts that waited for a file, in `localStorage`. */
export function migrateDrafts({ drafts }: Hubbub) {
  const texts = takeStored<Record<string, string>>("drafts") ?? {};
  for (const { chatId, text } of takeStored<{ chatId: string; text: string }[]>("held")?.reverse() ?? []) {
    texts[chatId] = [text, texts[chatId]].filter(Boolean).join("\n");
  }
  for (const [chatId, text] of Object.entries(texts)) drafts.update(chatId, { text });
}
