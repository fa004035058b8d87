import type { MessageContent } from "@hubbub/sdk";
import { effect, signal } from "@preact/signals";
import { client } from "../account/session.ts";
import { randomKey } from "../lib/format.ts";
import { Uploads } from "../media/uploads.ts";

interface Uploading {
  id: string;
  chatId: string;
  content: MessageContent;
  uploads: Uploads;
}

/** Messages that were sent while their files were still going up. They outlive the chat's screen. */
export const uploading = signal<Uploading[]>([]);
const trays = signal(new Map<string, Uploads>());

addEventListener("beforeunload", (event) => uploading.value.length && event.preventDefault());

/** The files that are attached to a chat's next message. */
export function uploadsFor(chatId: string): Uploads {
  const uploads = trays.value.get(chatId) ?? new Uploads();
  trays.value.set(chatId, uploads);
  return uploads;
}

export function sendWithFiles(chatId: string, content: MessageContent, uploads: Uploads) {
  const waiting = { id: randomKey(), chatId, content, uploads };
  uploading.value = [...uploading.value, waiting];
  effect(function (this: { dispose(): void }) {
    const attachments = uploads.completed();
    if (!attachments) return;
    this.dispose();
    uploading.value = uploading.peek().filter((other) => other !== waiting);
    if (attachments.length || content.text) void client().outbox.send(chatId, { ...content, attachments });
  });
}

export function send(chatId: string, content: MessageContent) {
  const uploads = uploadsFor(chatId);
  if (!uploads.items.value.length) return void client().outbox.send(chatId, content);
  trays.value = new Map(trays.value).set(chatId, new Uploads());
  sendWithFiles(chatId, content, uploads);
}
