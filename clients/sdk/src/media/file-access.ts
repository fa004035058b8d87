import { Chore, NO_RETRIES } from "../chore.ts";
import type { Context } from "../context.ts";
import type { Endpoint } from "../http.ts";

/** Bounds on a token's life, against a clock that is wrong. */
const [SHORTEST_LIFE_MS, LONGEST_LIFE_MS] = [120_000, 3_600_000];
const RENEWED_AFTER_SHARE = 0.8;

/** Keeps a file token at hand. It is changed seldom, because each change gives every file a new address. */
export class FileAccess {
  readonly #context: Context;
  readonly #endpoint: Endpoint;
  readonly #renewal: Chore;
  #renewAt = 0;
  #cancelTimer = () => {};

  constructor(context: Context, endpoint: Endpoint) {
    this.#context = context;
    this.#endpoint = endpoint;
    this.#renewal = new Chore(context, () => this.#renew());
    // Timers stand still while a device sleeps.
    context.connection.changes.on("up", () => this.#schedule());
  }

  urlOf(url: string): string {
    if (!url.startsWith("/")) return url;
    const { fileToken } = this.#context.store.state;
    const absolute = new URL(this.#endpoint.url + url);
    if (fileToken) absolute.searchParams.set("access", fileToken);
    return absolute.href;
  }

  #schedule(): void {
    const left = this.#renewAt - Date.now();
    this.#cancelTimer();
    if (left <= 0) this.#renewal.request();
    else this.#cancelTimer = this.#context.lifetime.after(left, () => this.#renewal.request());
  }

  async #renew(): Promise<void> {
    const { token, expires_at } = await this.#context.api.call("auth.file_token", {}, NO_RETRIES);
    const life = Math.min(LONGEST_LIFE_MS, Math.max(SHORTEST_LIFE_MS, Date.parse(expires_at) - Date.now()));
    this.#renewAt = Date.now() + life * RENEWED_AFTER_SHARE;
    this.#context.store.update({ fileToken: token });
    this.#schedule();
  }
}
