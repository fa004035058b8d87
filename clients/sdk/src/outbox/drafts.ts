import type { Replicas } from "../chats/replicas.ts";
import { Chore, NO_RETRIES, unlessRefused } from "../chore.ts";
import type { Context } from "../context.ts";
import { routes } from "../generated/routes.ts";
import type { Message } from "../generated/types.ts";
import { type Endpoint, requestOverHttp } from "../http.ts";
import { withKey } from "../util/store.ts";
import { type Draft, draftOf, type LocalDraft, NO_DRAFT } from "./draft.ts";
import type { LocalFiles } from "./local-files.ts";
import type { MessageContent } from "./outgoing.ts";
import type { SendQueue } from "./send-queue.ts";

const PAUSE_MS = 2_000;

/** Each chat's draft. Read one with `draftOf`. */
export class Drafts {
  readonly #context: Context;
  readonly #endpoint: Endpoint;
  readonly #replicas: Replicas;
  readonly #files: LocalFiles;
  readonly #queue: SendQueue;
  readonly #share: Chore;
  #cancelTimer = () => {};

  constructor(context: Context, endpoint: Endpoint, replicas: Replicas, files: LocalFiles, queue: SendQueue) {
    const { events, lifetime, shelf } = context;
    this.#context = context;
    this.#endpoint = endpoint;
    this.#replicas = replicas;
    this.#files = files;
    this.#queue = queue;
    this.#share = new Chore(context, () => this.#shareTexts());
    events.on("synced", () => this.#share.request());
    shelf.watch<LocalDraft>("draft", (chatId, draft) => this.#show(chatId, draft));
    lifetime.listen(globalThis.document, "visibilitychange", () => {
      if (document.hidden) for (const chatId of context.store.state.drafts.keys()) this.#shareBeforeClosing(chatId);
    });
  }

  /** Call it on every keystroke. */
  update(chatId: string, changes: Partial<Pick<Draft, "text" | "reply_to_id">>): void {
    this.#change(chatId, changes);
  }

  /** The files start to go up, and show in `state.files`. */
  attach(chatId: string, files: readonly Blob[]): void {
    this.#change(chatId, { files: [...this.#local(chatId).files, ...files.map((file) => this.#files.add(file))] });
  }

  detach(chatId: string, fileId: string): void {
    const { files } = this.#local(chatId);
    this.#change(chatId, { files: files.filter(({ file_id }) => file_id !== fileId) });
    this.#files.remove(files.filter(({ file_id }) => file_id === fileId));
  }

  /** Moves the draft to the outbox, as `outbox.send` would queue it. */
  send(chatId: string, more: Omit<MessageContent, "files"> = {}): Promise<Message> {
    const { text, reply_to_id, files } = draftOf(this.#context.store.state, chatId);
    const sent = this.#queue.add(chatId, { text: text.trim() || undefined, reply_to_id, ...more }, files);
    this.#change(chatId, { ...NO_DRAFT, text: "" });
    this.#shareBeforeClosing(chatId);
    return sent;
  }

  /** Moves an unsent message back into its chat's draft, before whatever is there. */
  takeBack(clientId: string): void {
    const item = this.#queue.withdraw(clientId);
    if (!item) return;
    const { text, reply_to_id, files } = draftOf(this.#context.store.state, item.chat_id);
    this.#change(item.chat_id, {
      text: [item.content.text, text].filter(Boolean).join("\n"),
      reply_to_id: item.content.reply_to_id ?? reply_to_id,
      files: [...item.files, ...files],
    });
  }

  discard(chatId: string): void {
    this.#files.remove(this.#local(chatId).files);
    this.#change(chatId, { ...NO_DRAFT, text: this.#replicas.byId.has(chatId) ? "" : null });
  }

  /** @internal */
  async restore(): Promise<void> {
    for (const [chatId, draft] of await this.#context.shelf.take<LocalDraft>("draft")) {
      if (draft?.files && !this.#context.store.state.drafts.has(chatId)) this.#show(chatId, draft);
    }
  }

  /** @internal The server forgets the draft of someone who leaves, so its text comes back to the device. */
  keepText(chatId: string): void {
    const { text } = draftOf(this.#context.store.state, chatId);
    this.#put(chatId, { ...this.#local(chatId), text: text || null });
  }

  #local(chatId: string): LocalDraft {
    return this.#context.store.state.drafts.get(chatId) ?? NO_DRAFT;
  }

  #change(chatId: string, changes: Partial<LocalDraft>): void {
    if (this.#context.lifetime.ended) return;
    this.#put(chatId, { ...this.#local(chatId), ...changes });
    this.#cancelTimer();
    this.#cancelTimer = this.#context.lifetime.after(PAUSE_MS, () => this.#share.request());
  }

  #put(chatId: string, draft: LocalDraft): void {
    const kept = draft.text !== null || draft.reply_to_id || draft.files.length ? draft : undefined;
    this.#show(chatId, kept);
    void this.#context.shelf.write("draft", chatId, kept);
  }

  #show(chatId: string, draft: LocalDraft | undefined): void {
    const { store } = this.#context;
    for (const file of draft?.files ?? []) this.#files.load(file);
    store.update({ drafts: withKey(store.state.drafts, chatId, draft) });
  }

  #sharedText(chatId: string): string | undefined {
    const chat = this.#replicas.byId.get(chatId)?.confirmed;
    return chat && (chat.draft ?? "");
  }

  /** A text that stayed here once the server has it would later overwrite another device's. */
  async #shareTexts(): Promise<void> {
    const { api, store } = this.#context;
    if (store.state.connection !== "online") return;
    for (const chat_id of [...store.state.drafts.keys()]) {
      const { text } = this.#local(chat_id);
      if (text === null || !this.#replicas.byId.has(chat_id)) continue;
      if (text !== this.#sharedText(chat_id)) {
        const chat = await unlessRefused(api.call("chat.state.update", { chat_id, draft: text || null }, NO_RETRIES));
        if (chat) this.#replicas.adopt(chat);
        this.#replicas.publish();
      }
      const local = this.#local(chat_id);
      if (local.text === this.#sharedText(chat_id)) this.#put(chat_id, { ...local, text: null });
    }
  }

  /** By a request that outlives the page. What waits on a socket is dropped when it closes. */
  #shareBeforeClosing(chat_id: string): void {
    const [{ text }, shared, { http }] = [this.#local(chat_id), this.#sharedText(chat_id), routes["chat.state.update"]];
    if (!http || text === null || shared === undefined || text === shared || !this.#context.connection.isUp) return;
    const input = { chat_id, draft: text || null };
    requestOverHttp(this.#endpoint, http, input, AbortSignal.timeout(15_000), { keepalive: true }).catch(() => {});
  }
}
