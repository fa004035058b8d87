import { Chore, NO_RETRIES, unlessRefused } from "./chore.ts";
import type { Context } from "./context.ts";
import type { Notification, NotificationState } from "./generated/types.ts";
import type { NotificationList } from "./state.ts";
import { inBatches } from "./util/batches.ts";
import { patched } from "./util/store.ts";

/** Well inside the 3 s after which an unconfirmed notification is pushed. */
const COALESCE_MS = 50;
const COUNT_DELAY_MS = 250;
const ACKS_PER_REQUEST = 5000;
const PAGE_SIZE = 30;
/** Until the list is loaded, as on a bot it never is. */
const MAX_UNLISTED = 100;

type Items = readonly Notification[];
type Change = (items: Items) => Items;

export class Notifications {
  readonly #context: Context;
  readonly #unconfirmed = new Map<string, number>();
  readonly #count: Chore;
  /** For each page being fetched, the changes that it may not reflect. */
  readonly #journals = new Set<Change[]>();
  #changesHeard = 0;
  #cursor: string | null = null;
  #paging: Promise<unknown> = Promise.resolve();

  constructor(context: Context, acknowledge: boolean) {
    const { connection, events } = context;
    this.#context = context;
    this.#count = new Chore(context, () => this.#recount(), COUNT_DELAY_MS);
    const acks = new Chore(context, () => this.#confirm(), COALESCE_MS);
    const reload = new Chore(context, () => this.load());
    connection.events.on("notification", (notification) => {
      if (notification.notification_type !== "call_cancelled") this.#receive(notification);
      if (!acknowledge) return;
      const { notification_id, version } = notification;
      this.#unconfirmed.set(notification_id, Math.max(version, this.#unconfirmed.get(notification_id) ?? 0));
      acks.request();
    });
    connection.events.on("notification.state", (state) => {
      this.#change((items) => withState(items, state));
      this.#update({ unreadCount: state.unread_count });
    });
    events.on("synced", ({ unread_notifications }) => {
      this.#update({ unreadCount: unread_notifications });
      if (this.#changesHeard) this.#count.request(); // one may have overtaken the answer
      if (this.#list.loaded) reload.request();
    });
    // An edit or a deletion comes only as its entry, and a preview must not outlive it.
    events.on("entry", ({ kind, message }) => {
      const isPreviewed = this.#list.items.some(({ meta }) => message && meta.message_id === message.message_id);
      if (!isPreviewed || (kind !== "edit" && kind !== "delete")) return;
      if (this.#list.loaded) reload.request();
      else this.#change((items) => items.filter(({ meta }) => meta.message_id !== message?.message_id));
    });
  }

  /** Fetches the first page into `state.notifications`, which is kept current from then on. */
  load(): Promise<void> {
    return this.#inTurn(() => this.#fetch(null));
  }

  loadMore(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#list.hasMore || !this.#list.loaded) await this.#fetch(this.#cursor);
    });
  }

  /** Those named, or all. */
  async markRead(notificationIds?: readonly string[]): Promise<void> {
    const choice = notificationIds ? { notification_ids: [...notificationIds] } : { all: true };
    await this.#context.api.call("notification.read", choice);
  }

  get #list(): NotificationList {
    return this.#context.store.state.notifications;
  }

  #update(changes: Partial<NotificationList>): void {
    this.#context.store.update({ notifications: patched(this.#list, changes) });
  }

  #change(change: Change): void {
    this.#changesHeard++;
    for (const journal of this.#journals) journal.push(change);
    const items = change(this.#list.items);
    this.#update({ items: this.#list.loaded ? items : items.slice(0, MAX_UNLISTED) });
  }

  #receive(notification: Notification): void {
    const held = this.#list.items.find(({ notification_id }) => notification_id === notification.notification_id);
    this.#change((items) => withNotifications(items, [notification]));
    // The event does not say whether it renews one that was already counted.
    if (!held || held.read_at) this.#count.request();
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#paging.then(work);
    this.#paging = done.catch(() => {});
    return done;
  }

  async #fetch(cursor: string | null): Promise<void> {
    const journal: Change[] = [];
    this.#journals.add(journal);
    try {
      const page = await this.#context.api.call("notification.list", { cursor, limit: PAGE_SIZE });
      const fetched = withNotifications(cursor ? this.#list.items : [], page.notifications);
      this.#cursor = page.next_cursor;
      this.#update({
        items: journal.reduce((items, change) => change(items), fetched),
        loaded: true,
        hasMore: page.has_more,
        ...(journal.length ? {} : { unreadCount: page.unread_count }),
      });
    } finally {
      this.#journals.delete(journal);
    }
  }

  async #recount(): Promise<void> {
    const heard = this.#changesHeard;
    const { unread_count } = await this.#context.api.call("notification.count", {}, NO_RETRIES);
    this.#update({ unreadCount: unread_count });
    if (heard !== this.#changesHeard) this.#count.request();
  }

  async #confirm(): Promise<void> {
    for (const batch of inBatches([...this.#unconfirmed], ACKS_PER_REQUEST)) {
      const versions = Object.fromEntries(batch);
      await unlessRefused(this.#context.api.call("notification.ack", { versions }, NO_RETRIES));
      for (const [id, version] of batch) if (this.#unconfirmed.get(id) === version) this.#unconfirmed.delete(id);
    }
  }
}

function withNotifications(items: Items, copies: Items): Items {
  const byId = new Map(items.map((item) => [item.notification_id, item]));
  for (const copy of copies) {
    if (copy.version >= (byId.get(copy.notification_id)?.version ?? 0)) byId.set(copy.notification_id, copy);
  }
  return [...byId.values()].sort(
    (a, b) => Date.parse(b.created_at) - Date.parse(a.created_at) || (a.notification_id < b.notification_id ? 1 : -1),
  );
}

function withState(items: Items, { all, notification_ids, removed_ids }: NotificationState): Items {
  const read_at = new Date().toISOString();
  return items
    .filter(({ notification_id }) => !removed_ids.includes(notification_id))
    .map((item) =>
      !item.read_at && (all || notification_ids.includes(item.notification_id)) ? { ...item, read_at } : item,
    );
}
