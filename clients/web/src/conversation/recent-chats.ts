import { client } from "../account/session.ts";

const MOST_OPEN = 5;
let recent: string[] = [];

/** The last few chats keep their timelines, so that going back to one finds all that was loaded. */
export function keepOpen(chatId: string) {
  recent = [chatId, ...recent.filter((other) => other !== chatId)];
  for (const oldest of recent.splice(MOST_OPEN)) client().chats.close(oldest);
}
