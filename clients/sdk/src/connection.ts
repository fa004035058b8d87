import { io, type ManagerOptions, type Socket } from "socket.io-client";
import { HubbubError, hasCode, networkError } from "./errors.ts";
import type { Problem, ServerEvents } from "./generated/types.ts";
import type { Endpoint } from "./http.ts";
import type { Fields, Reply } from "./operations.ts";
import { Emitter } from "./util/emitter.ts";
import type { Lifetime } from "./util/lifetime.ts";
import { abortable, backoff } from "./util/waiting.ts";

export type SocketOptions = Partial<ManagerOptions>;

interface Changes {
  up: undefined;
  down: undefined;
  /** The login has ended. */
  refused: HubbubError;
  /** Each of `events` again, after its listeners have run. */
  event: { name: keyof ServerEvents; payload: ServerEvents[keyof ServerEvents] };
}

const CONNECT_TIMEOUT_MS = 15_000;
/** A socket that closes sooner counts as a failed attempt, so that a server which keeps dropping it is not hammered. */
const STABLE_AFTER_MS = 5_000;
/** The server closes a socket that sends a larger frame. */
const MAX_FRAME_BYTES = 1_000_000;
const FRAME_OVERHEAD_BYTES = 200;

/**
 * Keeps one socket open.
 * Socket.IO's own reconnection gives up after a refusal or a server's disconnect, and replays what it has buffered.
 * So each attempt here is a new socket, and nothing outlives the one that it was sent on.
 */
export class Connection {
  readonly events = new Emitter<ServerEvents>();
  readonly changes = new Emitter<Changes>();
  readonly #endpoint: Endpoint;
  readonly #lifetime: Lifetime;
  readonly #timeoutMs: number;
  readonly #options: SocketOptions;
  readonly #unanswered = new Set<(error: HubbubError) => void>();
  #socket: Socket | undefined;
  #upSince: number | undefined;
  #failures = 0;
  #cancelTimer = () => {};

  constructor(endpoint: Endpoint, lifetime: Lifetime, timeoutMs: number, options: SocketOptions = {}) {
    this.#endpoint = endpoint;
    this.#lifetime = lifetime;
    this.#timeoutMs = timeoutMs;
    this.#options = options;
    lifetime.onEnd(() => this.#discard());
    lifetime.listen(globalThis, "online", () => this.reconnect());
    lifetime.listen(globalThis, "offline", () => this.#lose());
    lifetime.listen(globalThis.document, "visibilitychange", () => {
      if (!document.hidden && !this.#socket) this.open();
    });
  }

  get isUp(): boolean {
    return this.#upSince !== undefined;
  }

  open(): void {
    if (this.#lifetime.ended || this.#socket) return;
    this.#cancelTimer();
    const { origin, pathname } = new URL(this.#endpoint.url);
    const socket = io(origin, {
      path: `${pathname.replace(/\/$/, "")}/socket.io`,
      transports: ["websocket", "polling"],
      tryAllTransports: true,
      ...this.#options,
      auth: { token: this.#endpoint.token },
      forceNew: true,
      reconnection: false,
    });
    this.#socket = socket;
    this.#cancelTimer = this.#lifetime.after(CONNECT_TIMEOUT_MS, () => this.#lose());
    socket.onAny((name, payload) => {
      this.events.emit(name, payload);
      this.changes.emit("event", { name, payload });
    });
    socket.on("connect", () => {
      this.#cancelTimer();
      this.#upSince = Date.now();
      this.changes.emit("up", undefined);
    });
    // Also when the login has ended: the next attempt is then refused, with the cause.
    socket.on("disconnect", () => this.#lose());
    socket.on("connect_error", (error: Error & { data?: { error?: Problem } }) => {
      const refusal = error.data?.error && new HubbubError(error.data.error);
      if (refusal?.code === "unauthenticated") this.changes.emit("refused", refusal);
      else this.#lose(refusal);
    });
  }

  /** Tries now, in place of the next attempt. Does nothing while the socket is up. */
  reconnect(): void {
    if (this.isUp) return;
    this.#discard();
    this.open();
  }

  whenUp(signal: AbortSignal): Promise<void> {
    if (this.isUp) return Promise.resolve();
    let unsubscribe = () => {};
    const up = new Promise<void>((resolve) => {
      unsubscribe = this.changes.on("up", resolve);
    });
    return abortable(up, signal).finally(unsubscribe);
  }

  async request(name: string, fields: Fields, signal: AbortSignal): Promise<Reply> {
    const socket = this.#socket;
    if (!socket || !this.isUp) throw networkError();
    checkSize(fields);
    const deadline = performance.now() + this.#timeoutMs;
    let isUnanswered = () => true;
    const answered = new Promise<Reply>((resolve, reject) => {
      isUnanswered = () => this.#unanswered.has(reject);
      this.#unanswered.add(reject);
      socket.emit(name, fields, (reply: Reply) => {
        this.#unanswered.delete(reject);
        if (reply.error) reject(new HubbubError(reply.error));
        else resolve(reply);
      });
    });
    try {
      return await abortable(answered, signal);
    } catch (error) {
      // The server answers everything, in order. Silence means a dead link, long before the pings would show it.
      // The socket is shared, so it gets the client's whole timeout even if this caller gave up sooner.
      if (hasCode(error, "timeout")) {
        this.#lifetime.after(Math.max(0, deadline - performance.now()), () => isUnanswered() && this.#lose());
      }
      throw error;
    }
  }

  #lose(error?: HubbubError): void {
    if (this.#lifetime.ended) return;
    if (this.#upSince !== undefined && Date.now() - this.#upSince > STABLE_AFTER_MS) this.#failures = 0;
    this.#discard();
    this.#cancelTimer = this.#lifetime.after(backoff(this.#failures++, error), () => this.open());
    this.changes.emit("down", undefined);
  }

  #discard(): void {
    this.#cancelTimer();
    this.#socket?.offAny().off().disconnect();
    this.#socket = this.#upSince = undefined;
    for (const reject of this.#unanswered) reject(networkError());
    this.#unanswered.clear();
  }
}

function checkSize(fields: Fields): void {
  const json = JSON.stringify(fields);
  const room = MAX_FRAME_BYTES - FRAME_OVERHEAD_BYTES;
  if (json.length * 3 > room && new TextEncoder().encode(json).length > room) {
    throw new HubbubError({ code: "too_large", message: `A request holds at most ${MAX_FRAME_BYTES} bytes.` });
  }
}
