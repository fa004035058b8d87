import type { MessageContent } from "@hubbub/sdk";
import { effect, signal } from "@preact/signals";
import { client } from "../account/session.ts";
import { randomKey } from "../lib/format.ts";
import { Uploads } from "../media/uploads.ts";
import { holdText, releaseText } from "./held-texts.ts";

interface Uploading {
  id: string;
  chatId: string;
  content: MessageContent;
  uploads: Uploads;
}

/** Messages whose files are still going up, and those sent after them. They outlive the chat's screen. */
export const uploading = signal<Uploading[]>([]);
const trays = signal(new Map<string, Uploads>());

addEventListener("beforeunload", (event) => {
  if (uploading.value.length && client().state.connection !== "signed_out") event.preventDefault();
});

/** The files that are attached to a chat's next message. */
export function uploadsFor(chatId: string): Uploads {
  const uploads = trays.value.get(chatId) ?? new Uploads();
  trays.value.set(chatId, uploads);
  return uploads;
}

export function send(chatId: string, content: MessageContent) {
  const uploads = uploadsFor(chatId);
  const mustWait = uploads.items.value.length || uploading.value.some((other) => other.chatId === chatId);
  if (!mustWait) return void client().outbox.send(chatId, content);
  const id = randomKey();
  trays.value = new Map(trays.value).set(chatId, new Uploads());
  holdText(id, chatId, content.text ?? "");
  uploading.value = [...uploading.value, { id, chatId, content, uploads }];
}

// Hands each chat's messages to the outbox in order. As there, one that has failed holds up no other.
effect(() => {
  const busyChats = new Set<string>();
  for (const { id, chatId, content, uploads } of uploading.value) {
    const attachments = uploads.completed();
    if (attachments && !busyChats.has(chatId)) {
      if (attachments.length || content.text) void client().outbox.send(chatId, { ...content, attachments });
      releaseText(id);
      uploading.value = uploading.peek().filter((other) => other.id !== id);
    } else if (!uploads.items.value.some(({ error }) => error)) busyChats.add(chatId);
  }
});
