import { Chore, NO_RETRIES, unlessRefused } from "./chore.ts";
import type { Context } from "./context.ts";
import type { Post } from "./generated/types.ts";
import { guarded, type Unsubscribe } from "./util/emitter.ts";

interface Watch {
  readonly postId: string;
  readonly onPost: ((post: Post) => void) | undefined;
  /** Since the socket last connected. */
  served: boolean;
}

/** The server forgets a socket's watches when it closes, so they are renewed on each new one. */
export class PostWatches {
  readonly #context: Context;
  readonly #chore: Chore;
  readonly #watches = new Set<Watch>();
  readonly #onServer = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
    this.#chore = new Chore(context, () => this.#reconcile());
    context.connection.changes.on("down", () => this.#onServer.clear());
    context.events.on("synced", () => {
      for (const watch of this.#watches) watch.served = false;
      this.#chore.request();
    });
  }

  add(postId: string, onPost?: (post: Post) => void): Unsubscribe {
    const watch = { postId, onPost, served: false };
    this.#watches.add(watch);
    this.#chore.request();
    return () => {
      this.#watches.delete(watch);
      this.#chore.request();
    };
  }

  async #reconcile(): Promise<void> {
    const { api } = this.#context;
    for (const post_id of this.#onServer) {
      if ([...this.#watches].some(({ postId }) => postId === post_id)) continue;
      await api.call("post.unwatch", { post_id }, NO_RETRIES);
      this.#onServer.delete(post_id);
    }
    for (const watch of this.#watches) {
      if (watch.served) continue;
      const post = await unlessRefused(api.call("post.watch", { post_id: watch.postId }, NO_RETRIES));
      watch.served = true;
      if (!post) continue;
      this.#onServer.add(watch.postId);
      if (this.#watches.has(watch)) guarded(() => watch.onPost?.(post));
    }
  }
}
