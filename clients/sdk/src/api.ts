import { HubbubError, mayWaitFor, timeoutError } from "./errors.ts";
import { routes } from "./generated/routes.ts";
import { download, type Endpoint, requestOverHttp } from "./http.ts";
import type {
  Arguments,
  CallOptions,
  Fields,
  Item,
  ListName,
  OperationName,
  Reply,
  Result,
  Route,
} from "./operations.ts";
import { SignOuts } from "./sign-outs.ts";
import { randomId } from "./util/ids.ts";
import { Lifetime } from "./util/lifetime.ts";
import { backoff, sleep, underSignals } from "./util/waiting.ts";

export interface ApiOptions {
  /** The server, such as `https://chat.example.com`. */
  url: string;
  /** A login's token, or the admin key. Without one, only signing in and public reads work. */
  token?: string | undefined;
  /** For each attempt of an operation. Default 15,000. */
  timeoutMs?: number | undefined;
  /** With the admin key: the person to call ordinary operations as, by id or as `ext:` and the app's own id. */
  actingAs?: string | undefined;
}

const DEFAULT_RETRIES = 3;
const DEFAULT_TIMEOUT_MS = 15_000;

/** Every operation over HTTP, with no socket and no state. */
export class Api {
  protected readonly endpoint: Endpoint;
  protected readonly lifetime = new Lifetime();
  protected readonly timeoutMs: number;
  protected readonly signOuts: SignOuts;

  constructor({ url, token, actingAs, timeoutMs = DEFAULT_TIMEOUT_MS }: ApiOptions) {
    this.endpoint = { url: new URL(url, globalThis.location?.href).href.replace(/\/+$/, ""), token, actingAs };
    this.timeoutMs = timeoutMs;
    this.signOuts = SignOuts.of(this.endpoint.url);
    if (this.pendingSignOuts.length) void this.finishSignOuts();
  }

  /** With the admin key: a client that calls ordinary operations as this person, who may be an `ext:` id. */
  actingAs(userId: string): Api {
    return new Api({ ...this.endpoint, actingAs: userId, timeoutMs: this.timeoutMs });
  }

  /** The tokens of logins that were signed out here, and that this server has yet to end. */
  get pendingSignOuts(): string[] {
    return this.signOuts.pending;
  }

  /** Resolves when the server has ended them. Every client works on that unasked. */
  finishSignOuts(): Promise<void> {
    return this.signOuts.finish();
  }

  /** Runs an operation. One that creates something gets an idempotency key, so that its retries cannot double it. */
  async call<Name extends OperationName>(name: Name, ...[input, options]: Arguments<Name>): Promise<Result<Name>> {
    if (!Object.hasOwn(routes, name)) {
      throw new HubbubError({ code: "not_found", message: `There is no operation \`${name}\`.` });
    }
    const fields: Fields = { ...input };
    if (routes[name].keyed && !fields.client_id) fields.idempotency_key ??= randomId();
    const reply = await this.lifetime.run(options?.signal, (signal) => this.#retrying(name, fields, signal, options));
    return reply as Result<Name>;
  }

  /** Each page of a list, fetched when it is asked for. */
  async *pages<Name extends ListName>(name: Name, ...[input, options]: Arguments<Name>): AsyncGenerator<Result<Name>> {
    let fields: Fields = { ...input };
    for (;;) {
      const page = await this.call(name, ...([fields, options] as Arguments<Name>));
      yield page;
      if (!page.has_more) return;
      fields = { ...fields, cursor: page.next_cursor };
    }
  }

  /** Each item of a list, across its pages. */
  async *items<Name extends ListName>(name: Name, ...rest: Arguments<Name>): AsyncGenerator<Item<Name>> {
    for await (const page of this.pages(name, ...rest)) {
      yield* page[routes[name].items as keyof typeof page] as Item<Name>[];
    }
  }

  /** One's data as a ZIP. It may be large, so the body is left to the caller to stream or keep. */
  exportAccount(signal?: AbortSignal): Promise<Response> {
    return download(this.endpoint, "/users/me/export", signal);
  }

  /** One attempt. */
  protected transmit(name: OperationName, fields: Fields, signal: AbortSignal): Promise<Reply> {
    const { http } = routes[name];
    if (http) return requestOverHttp(this.endpoint, http, fields, signal);
    throw new HubbubError({ code: "invalid", message: `\`${name}\` needs a socket: use a Hubbub client.` });
  }

  async #retrying(name: OperationName, fields: Fields, signal: AbortSignal, options: CallOptions = {}) {
    const { retries = DEFAULT_RETRIES, timeoutMs = this.timeoutMs } = options;
    for (let failures = 0; ; failures++) {
      try {
        return await underSignals([signal], async (attempt) => {
          const timer = setTimeout(() => attempt.abort(timeoutError()), timeoutMs);
          try {
            return await this.transmit(name, fields, attempt.signal);
          } finally {
            clearTimeout(timer);
          }
        });
      } catch (error) {
        if (failures >= retries || !mayRetry(routes[name], error)) throw error;
        await sleep(backoff(failures, error), signal);
      }
    }
  }
}

function mayRetry(route: Route, error: unknown): boolean {
  // Only `rate_limited` says that the operation did not run.
  return mayWaitFor(error) && (route.repeatable || error.code === "rate_limited");
}
