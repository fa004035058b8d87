import type { Api } from "./api.ts";
import type { Connection } from "./connection.ts";
import type { ChatEntry, Message, ServerEvents, Synced } from "./generated/types.ts";
import type { State } from "./state.ts";
import type { Shelf } from "./storage/shelf.ts";
import type { Emitter } from "./util/emitter.ts";
import type { Lifetime } from "./util/lifetime.ts";
import type { Store } from "./util/store.ts";

/** The server's events as they come, and the client's own. */
export interface Events extends ServerEvents {
  /** Each entry once and in its chat's order, live or caught up, from the first sync that the storage remembers. */
  entry: ChatEntry;
  /** Likewise each new message, one's own included. */
  message: Message;
  /** The client has caught up, after connecting or a `resync`. Whatever the store does not hold may be stale. */
  synced: Pick<Synced, "calls" | "unread_notifications">;
  /** Background work failed for a reason other than the network. */
  error: unknown;
}

/** What the parts of one client share. */
export interface Context {
  readonly userId: string;
  readonly api: Api;
  readonly connection: Connection;
  readonly store: Store<State>;
  readonly events: Emitter<Events>;
  readonly lifetime: Lifetime;
  readonly shelf: Shelf;
  /** By the server's clock. */
  now(): number;
  until(condition: (state: State) => unknown): Promise<unknown>;
}
