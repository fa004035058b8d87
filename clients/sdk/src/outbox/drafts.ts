import type { Replicas } from "../chats/replicas.ts";
import { Chore, NO_RETRIES, unlessRefused } from "../chore.ts";
import type { Context } from "../context.ts";
import { routes } from "../generated/routes.ts";
import type { Message } from "../generated/types.ts";
import { type Endpoint, requestOverHttp } from "../http.ts";
import { withKey } from "../util/store.ts";
import { type Draft, draftOf, joined, type LocalDraft, NO_DRAFT, reconciled } from "./draft.ts";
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
  #isRestored = false;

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
    this.#files.discard(files.filter(({ file_id }) => file_id === fileId));
  }

  /** Moves the draft to the outbox, as `outbox.send` would queue it. */
  send(chatId: string, more: Omit<MessageContent, "files"> = {}): Promise<Message> {
    const { text, reply_to_id, files } = draftOf(this.#context.store.state, chatId);
    const sent = this.#queue.add(chatId, { text: text.trim() || undefined, reply_to_id, ...more }, files);
    this.#change(chatId, { ...NO_DRAFT, text: "" });
    this.#shareBeforeClosing(chatId);
    return sent;
  }

  /** Moves an unsent message back into its chat's draft, before whatever is there. False if a draft cannot hold it. */
  takeBack(clientId: string): boolean {
    const item = this.#context.store.state.outbox.find(({ client_id }) => client_id === clientId);
    if (!item || item.content.attachments?.length || item.content.attachment_ids?.length || item.content.custom)
      return false;
    this.#queue.withdraw(clientId);
    const { text, reply_to_id, files } = draftOf(this.#context.store.state, item.chat_id);
    this.#change(item.chat_id, {
      text: joined(item.content.text, text),
      reply_to_id: item.content.reply_to_id ?? reply_to_id,
      files: [...item.files, ...files],
    });
    return true;
  }

  discard(chatId: string): void {
    this.#files.discard(this.#local(chatId).files);
    this.#change(chatId, { ...NO_DRAFT, text: this.#replicas.byId.has(chatId) ? "" : null });
  }

  /** @internal */
  async restore(): Promise<void> {
    const stored = await this.#context.shelf.take<LocalDraft>("draft");
    const early = this.#context.store.state.drafts;
    this.#isRestored = true;
    for (const [chatId, draft] of stored) if (draft?.files && !early.has(chatId)) this.#show(chatId, draft);
    // What was written while the storage was being read adds to what it had.
    for (const [chatId, { text, reply_to_id, files }] of early) {
      const before = { ...NO_DRAFT, ...stored.get(chatId) };
      this.#put(chatId, {
        known: before.known,
        text: text === null ? before.text : joined(before.text, text),
        reply_to_id: reply_to_id ?? before.reply_to_id,
        files: [...before.files, ...files],
      });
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
    const local = this.#local(chatId);
    const known = local.text === null ? [this.#sharedText(chatId) ?? ""] : local.known;
    this.#put(chatId, { ...local, known, ...changes });
    this.#cancelTimer();
    this.#cancelTimer = this.#context.lifetime.after(PAUSE_MS, () => this.#share.request());
  }

  #put(chatId: string, draft: LocalDraft): void {
    const kept = draft.text !== null || draft.reply_to_id || draft.files.length ? draft : undefined;
    this.#show(chatId, kept);
    if (this.#isRestored) void this.#context.shelf.write("draft", chatId, kept);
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
      const input = this.#toShare(chat_id);
      const chat = input && (await unlessRefused(api.call("chat.state.update", input, NO_RETRIES)));
      if (!chat) continue;
      this.#replicas.adopt(chat);
      this.#replicas.publish();
      const local = this.#local(chat_id);
      if (local.text === this.#sharedText(chat_id)) this.#put(chat_id, { ...local, text: null, known: undefined });
    }
  }

  /** By a request that outlives the page. What waits on a socket is dropped when it closes. */
  #shareBeforeClosing(chatId: string): void {
    const { http } = routes["chat.state.update"];
    const input = this.#context.store.state.connection === "online" && this.#toShare(chatId);
    if (!http || !input) return;
    requestOverHttp(this.#endpoint, http, input, AbortSignal.timeout(15_000), { keepalive: true }).catch(() => {});
  }

  /** Reconciles the text with the server's, and gives the update that the server needs, if any. */
  #toShare(chat_id: string) {
    const [local, shared] = [this.#local(chat_id), this.#sharedText(chat_id)];
    if (local.text === null || shared === undefined) return undefined;
    // While an earlier text may be on its way, one that equals the server's must be sent all the same.
    const isRacing = local.text === shared && (local.known?.at(-1) ?? shared) !== shared;
    const text = isRacing ? shared : reconciled(local, shared);
    const known = text === null ? undefined : [shared, ...(local.known ?? []).slice(-2), text];
    this.#put(chat_id, { ...local, text, known });
    return text === null ? undefined : { chat_id, draft: text || null };
  }
}
