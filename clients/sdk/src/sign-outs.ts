import { hasCode } from "./errors.ts";
import { requestOverHttp } from "./http.ts";
import { pageStorage } from "./storage/browser.ts";
import { backoff } from "./util/waiting.ts";

const ATTEMPT_MS = 15_000;
const byServer = new Map<string, SignOuts>();

/** The logins that were signed out here, until their server has heard of it. In a browser they outlive the page. */
export class SignOuts {
  readonly #url: string;
  readonly #prefix: string;
  readonly #tokens = new Set<string>();
  #finishing: Promise<void> | undefined;

  /** One for each server, however many clients it has. */
  static of(url: string): SignOuts {
    const signOuts = byServer.get(url) ?? new SignOuts(url);
    byServer.set(url, signOuts);
    return signOuts;
  }

  private constructor(url: string) {
    this.#url = url;
    this.#prefix = `hubbub.sign-out.${url} `;
  }

  get pending(): string[] {
    const stored = Object.keys(pageStorage() ?? {}).filter((key) => key.startsWith(this.#prefix));
    return [...new Set([...this.#tokens, ...stored.map((key) => key.slice(this.#prefix.length))])];
  }

  add(token: string): void {
    this.#tokens.add(token);
    try {
      pageStorage()?.setItem(this.#prefix + token, "");
    } catch {
      // A full storage must not keep anyone signed in.
    }
  }

  remove(token: string): void {
    this.#tokens.delete(token);
    pageStorage()?.removeItem(this.#prefix + token);
  }

  /** Resolves when none is left, however long that takes. */
  finish(): Promise<void> {
    this.#finishing ??= this.#keepTrying().finally(() => {
      this.#finishing = undefined;
    });
    return this.#finishing;
  }

  async #keepTrying(): Promise<void> {
    for (let failures = 0; this.pending.length; failures++) {
      if (failures) await pause(backoff(failures));
      for (const token of this.pending) await this.#attempt(token);
    }
  }

  async #attempt(token: string): Promise<void> {
    try {
      await requestOverHttp({ url: this.#url, token }, ["POST", "/auth/logout"], {}, AbortSignal.timeout(ATTEMPT_MS));
    } catch (error) {
      if (!hasCode(error, "unauthenticated")) return; // also a proxy's refusal, which ends no login
    }
    this.remove(token);
  }
}

/** Cut short by the network's return. It keeps no Node process from exiting. */
function pause(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      globalThis.removeEventListener?.("online", end);
      resolve();
    };
    (setTimeout(end, ms) as { unref?: () => void }).unref?.();
    globalThis.addEventListener?.("online", end);
  });
}
