import { Api, type ApiOptions } from "./api.ts";
import { Calls } from "./calls/calls.ts";
import { LiveCalls } from "./calls/live-calls.ts";
import { Chats } from "./chats/chats.ts";
import { Expiry } from "./chats/expiry.ts";
import { History } from "./chats/history.ts";
import { Marks } from "./chats/marks.ts";
import { RecentMessages } from "./chats/recent.ts";
import { Replicas } from "./chats/replicas.ts";
import { Sync } from "./chats/sync.ts";
import { Timelines } from "./chats/timelines.ts";
import { TypingStatus } from "./chats/typing.ts";
import { Connection, type SocketOptions } from "./connection.ts";
import type { Context, Events } from "./context.ts";
import { Engagement } from "./engagement.ts";
import { closedError, HubbubError, hasCode, timeoutError } from "./errors.ts";
import { routes } from "./generated/routes.ts";
import type { Chat, LoginEnded, Post } from "./generated/types.ts";
import { FileAccess } from "./media/file-access.ts";
import { type CompletedUpload, type UploadOptions, upload } from "./media/uploads.ts";
import { Notifications } from "./notifications.ts";
import type { Fields, OperationName, Reply } from "./operations.ts";
import { Drafts } from "./outbox/drafts.ts";
import { LocalFiles } from "./outbox/local-files.ts";
import { Outbox } from "./outbox/outbox.ts";
import { SendQueue } from "./outbox/send-queue.ts";
import { PostWatches } from "./post-watches.ts";
import { Presence } from "./presence.ts";
import { INITIAL_STATE, type State } from "./state.ts";
import { browserStorage, pageStorage } from "./storage/browser.ts";
import { Shelf } from "./storage/shelf.ts";
import type { OutboxStorage } from "./storage/storage.ts";
import { Emitter, type Unsubscribe } from "./util/emitter.ts";
import { Store } from "./util/store.ts";
import { abortable } from "./util/waiting.ts";

const SIGN_OUT_MS = 3_000;
/** The server replays no more. */
const DEFAULT_REPLAY_LIMIT = 10_000;

export interface HubbubOptions extends Omit<ApiOptions, "actingAs"> {
  token: string;
  /** Whose token it is. It is asked for so that the storage can be read before the server has answered. */
  userId: string;
  /** Where chats, recent messages, drafts and the outbox are kept. Default: IndexedDB in a browser, else nowhere. */
  storage?: OutboxStorage | undefined;
  /** A chat that has missed more entries than this is reloaded, and raises no events for them. Default 10,000. */
  replayLimit?: number | undefined;
  /** Whether to confirm messages and notifications as delivered, which stops their pushes. Default true. */
  acknowledge?: boolean | undefined;
  /** For a page on the server's own origin: keep the file token in a cookie, and out of `fileUrl`. Default false. */
  fileCookie?: boolean | undefined;
  /** Passed to Socket.IO. */
  socket?: SocketOptions | undefined;
}

/** One signed-in person. It connects at once, and stays in sync until `close`. */
export class Hubbub extends Api {
  readonly userId: string;
  readonly chats: Chats;
  readonly outbox: Outbox;
  readonly drafts: Drafts;
  readonly presence: Presence;
  readonly engagement: Engagement;
  readonly notifications: Notifications;
  readonly calls: Calls;
  readonly #token: string;
  readonly #store = new Store(INITIAL_STATE);
  readonly #events = new Emitter<Events>();
  readonly #connection: Connection;
  readonly #context: Context;
  readonly #sync: Sync;
  readonly #files: FileAccess;
  readonly #postWatches: PostWatches;
  readonly #history: History;
  readonly #restored: Promise<void>;
  #endReason: LoginEnded["reason"] = "revoked";
  #isSigningOut = false;
  /** What the storage is left with, once the client has ended. */
  #settled: Promise<void> | undefined;

  constructor(options: HubbubOptions) {
    super(options);
    const { userId, acknowledge = true, replayLimit = DEFAULT_REPLAY_LIMIT } = options;
    const { storage = pageStorage() && browserStorage() } = options;
    if (!options.token || !userId) throw new TypeError("A Hubbub client needs a `token` and a `userId`.");
    this.userId = userId;
    this.#token = options.token;
    this.#connection = new Connection(this.endpoint, this.lifetime, this.timeoutMs, options.socket);
    const context: Context = {
      userId,
      api: this,
      connection: this.#connection,
      store: this.#store,
      events: this.#events,
      lifetime: this.lifetime,
      shelf: new Shelf(storage, {
        userId,
        onError: (error) => this.#events.emit("error", error),
        isSignedOut: () => this.#isSigningOut || this.pendingSignOuts.includes(this.#token), // perhaps in another tab
      }),
      now: () => this.now(),
      until: (condition) => this.until(condition),
    };
    // First, so that the token has come by the time that the chats have.
    this.#files = new FileAccess(context, this.endpoint, options.fileCookie ?? false);
    const replicas = new Replicas(context);
    const recent = new RecentMessages(context);
    const timelines = new Timelines(context, replicas, recent);
    const liveCalls = new LiveCalls(context);
    this.#context = context;
    this.#sync = new Sync(context, replicas, replayLimit, () => this.#restored);
    this.#history = new History(context, replicas, recent, this.#sync);
    const expiry = new Expiry(context, replicas, timelines, recent);
    const localFiles = new LocalFiles(context, this.endpoint);
    const queue = new SendQueue(context, localFiles, (message) => timelines.addSent(message));
    this.#postWatches = new PostWatches(context);
    this.chats = new Chats(replicas, timelines, new Marks(context, replicas, acknowledge), new TypingStatus(context));
    this.outbox = new Outbox(context, queue, localFiles);
    this.drafts = new Drafts(context, this.endpoint, replicas, localFiles, queue);
    this.presence = new Presence(context);
    this.engagement = new Engagement(context);
    this.notifications = new Notifications(context, acknowledge);
    this.calls = new Calls(context, liveCalls);
    this.#restored = localFiles.restore().then(async () => {
      await Promise.all([queue.restore(), this.drafts.restore()]);
      const hasHistory = await this.#history.restore();
      expiry.sweep(); // which shows the chats
      timelines.showRestored();
      if (hasHistory) this.#store.update({ loaded: true });
      localFiles.removeOrphans();
    });
    this.lifetime.onEnd(context.shelf.follow());
    this.#followSync(timelines, recent, liveCalls);
    this.#followConnection();
    if (!this.pendingSignOuts.includes(this.#token)) this.#connection.open();
    else {
      // An earlier page closed in the middle of signing out.
      this.#isSigningOut = true;
      const reason = new HubbubError({ code: "unauthenticated", message: "This login was signed out." });
      queueMicrotask(() => this.#connection.changes.emit("refused", reason));
    }
  }

  get state(): State {
    return this.#store.state;
  }

  /** With `subscribe`, what `useSyncExternalStore` takes. */
  readonly getSnapshot = (): State => this.#store.state;
  readonly subscribe = (listener: () => void): Unsubscribe => this.#store.subscribe(listener);

  /** The store has taken an event in by the time that a listener hears it. */
  on<Name extends keyof Events>(name: Name, listener: (payload: Events[Name]) => void): Unsubscribe {
    return this.#events.on(name, listener);
  }

  /** Resolves with the first truthy value of `select`. Rejects if the client is closed or signed out first. */
  until<T>(select: (state: State) => T, signal?: AbortSignal): Promise<NonNullable<T>> {
    return this.lifetime.run(signal, (running) => {
      let unsubscribe = () => {};
      const selected = new Promise<NonNullable<T>>((resolve, reject) => {
        const check = () => {
          try {
            const value = select(this.state);
            if (value) resolve(value);
          } catch (error) {
            reject(error);
          }
        };
        unsubscribe = this.subscribe(check);
        check();
      });
      return abortable(selected, running).finally(unsubscribe);
    });
  }

  /** Resolves when the client is connected and has caught up. */
  async ready(signal?: AbortSignal): Promise<void> {
    await this.until((state) => state.connection === "online", signal);
  }

  /** The time in milliseconds by the server's clock, as of the last sync. A device's own may be wrong. */
  now(): number {
    return Date.now() + this.#sync.clockOffset;
  }

  /** Tries to connect now, and not at the next attempt. */
  reconnect(): void {
    this.#connection.reconnect();
  }

  /** Gets `post.activity` for a post, across reconnects. `onPost` gets the post as it is when each watch begins. */
  watchPost(postId: string, onPost?: (post: Post) => void): Unsubscribe {
    return this.#postWatches.add(postId, onPost);
  }

  /** Resolves when the server has processed the file. It waits out an outage, and a large file resumes. */
  upload(file: Blob, options: UploadOptions = {}): Promise<CompletedUpload> {
    return upload(this.#context, this.endpoint, file, options);
  }

  /** A file's address for an `<img>`, `<video>` or link. */
  fileUrl(url: string): string;
  fileUrl(url: string | null | undefined): string | undefined;
  fileUrl(url: string | null | undefined): string | undefined {
    return url ? this.#files.urlOf(url) : undefined;
  }

  /**
   * Ends the login and wipes what the storage has of this person. If either fails or takes over 3 s, it rejects, but
   * still signs out, and tells the server when it can.
   */
  async signOut(): Promise<void> {
    this.signOuts.add(this.#token); // first, since the page may close at any moment
    this.#files.forget();
    this.#isSigningOut = true;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(timeoutError()), SIGN_OUT_MS);
    const [wiped, told] = await Promise.allSettled([
      abortable(this.#wipe(), deadline.signal),
      this.#logOut(deadline.signal),
    ]);
    if (told.status === "fulfilled") this.signOuts.remove(this.#token);
    else void this.finishSignOuts();
    this.#end("signed_out", closedError());
    await abortable(this.close(), deadline.signal).catch(() => {});
    clearTimeout(timer);
    if (told.status === "rejected") throw told.reason;
    if (wiped.status === "rejected" || !wiped.value) throw new Error("Signed out, but this device could not be wiped.");
  }

  /** Stops everything. Resolves when the storage is up to date, for the next client to go on from. */
  async close(): Promise<void> {
    this.#end("closed", closedError());
    await this.#settled;
  }

  protected override async transmit(name: OperationName, fields: Fields, signal: AbortSignal): Promise<Reply> {
    const { http, socket } = routes[name];
    try {
      if (!http && !this.#connection.isUp) await this.#connection.whenUp(signal);
      const reply = await (socket && this.#connection.isUp
        ? this.#connection.request(name, fields, signal)
        : super.transmit(name, fields, signal));
      if (name === "chat.create" || name === "chat.invite.join") this.#sync.introduce(reply as unknown as Chat);
      if (name === "user.delete") this.#endReason = "deleted";
      return reply;
    } catch (error) {
      // The socket's own refusal decides: some operations say `unauthenticated` of a wrong password or admin key.
      if (hasCode(error, "unauthenticated")) this.#connection.reconnect();
      throw error;
    }
  }

  async #logOut(signal: AbortSignal): Promise<void> {
    try {
      await abortable(Promise.resolve(this.state.activeCall?.leave()), signal);
      await this.call("auth.logout", {}, { signal });
    } catch (error) {
      if (!hasCode(error, "unauthenticated")) throw error;
    }
  }

  #followSync(timelines: Timelines, recent: RecentMessages, liveCalls: LiveCalls): void {
    const { changes } = this.#sync;
    changes.on("began", () => liveCalls.syncBegan());
    changes.on("applied", (entry) => {
      recent.apply(entry);
      timelines.apply(entry);
    });
    changes.on("reset", (chatId) => {
      recent.drop(chatId);
      timelines.reset(chatId);
    });
    changes.on("left", (chatId) => {
      this.drafts.keepText(chatId);
      recent.drop(chatId);
      timelines.close(chatId);
      liveCalls.leftChat(chatId);
    });
  }

  #followConnection(): void {
    const { changes, events } = this.#connection;
    changes.on("up", () => this.#store.update({ connection: "syncing" }));
    changes.on("down", () => this.#store.update({ connection: "offline" }));
    changes.on("refused", (error) => this.#end("signed_out", error));
    events.on("login.ended", ({ reason }) => {
      this.#endReason = reason;
    });
    changes.on("event", ({ name, payload }) => this.#events.emit(name, payload));
    events.on("resync", () => this.#store.update({ connection: "syncing" }));
    this.#events.on("synced", () => this.#store.update({ connection: "online", loaded: true }));
  }

  #end(connection: "signed_out" | "closed", reason: Error): void {
    if (this.lifetime.ended) return;
    this.lifetime.end(reason);
    if (connection === "signed_out") this.#files.forget();
    const endReason = connection === "signed_out" && !this.#isSigningOut ? this.#endReason : null;
    this.#store.update({ connection, endReason, incomingCalls: [] });
    this.#settled = this.#settle(connection === "signed_out");
  }

  /** What someone wrote outlasts a login that they did not end themselves. What they received does not. */
  async #settle(isSignedOut: boolean): Promise<void> {
    const { shelf } = this.#context;
    await this.#restored;
    if (!isSignedOut) await this.#history.save();
    else if (this.#isSigningOut || this.#endReason === "deleted") await this.#wipe();
    else await this.#history.stop().then(() => shelf.wipe(["draft", "file", "outbox"]));
    await shelf.idle();
  }

  async #wipe(): Promise<boolean> {
    await this.#restored;
    for (const { client_id } of this.state.outbox) this.outbox.discard(client_id);
    this.#store.update({ drafts: new Map(), files: new Map() });
    await this.#history.stop();
    return this.#context.shelf.wipe();
  }
}
