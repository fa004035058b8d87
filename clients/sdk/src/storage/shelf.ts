import { inBatches } from "../util/batches.ts";
import { Emitter, type Unsubscribe } from "../util/emitter.ts";
import type { OutboxStorage, StoredItem } from "./storage.ts";

/** An unsent message is an item as it is. Any other record is the `value` of an item named by its kind, a dot and its id. */
export type Kind = "chat" | "draft" | "file" | "outbox" | "sync";
/** Few enough to stay inside a process's limit of open files. */
export const CALLS_AT_ONCE = 64;

interface Writing {
  /** What to write once the write under way has ended. */
  next?: { item: StoredItem | undefined };
  done: Promise<boolean>;
}

interface Setting {
  userId: string;
  onError(error: unknown): void;
  /** From then on nothing more is stored. */
  isSignedOut(): boolean;
}

function placeOf(clientId: string): [Kind, string] {
  const dot = clientId.indexOf(".");
  return dot < 0 ? ["outbox", clientId] : [clientId.slice(0, dot) as Kind, clientId.slice(dot + 1)];
}

const clientIdOf = (kind: Kind, id: string) => (kind === "outbox" ? id : `${kind}.${id}`);
const recordOf = (kind: Kind, item: StoredItem | undefined) => (kind === "outbox" ? item : item?.value);

/** One person's part of a storage. A failure is reported and never thrown: the client works on without it. */
export class Shelf {
  readonly #storage: OutboxStorage | undefined;
  readonly #setting: Setting;
  readonly #writing = new Map<string, Writing>();
  readonly #others = new Emitter<Record<Kind, { id: string; record: unknown }>>();
  readonly #untaken: Promise<Set<StoredItem>>;
  /** Of all that has been listed or written, and not removed. */
  readonly #ids = new Set<string>();
  #turn: Promise<unknown> | undefined;

  constructor(storage: OutboxStorage | undefined, setting: Setting) {
    this.#storage = storage;
    this.#setting = setting;
    this.#untaken = this.#list().then((items) => new Set(items));
  }

  get exists(): boolean {
    return this.#storage !== undefined;
  }

  /** Hands over, once, the records of a kind that were there when this client started. A damaged one is undefined. */
  async take<T>(kind: Kind): Promise<Map<string, T | undefined>> {
    const [untaken, records] = [await this.#untaken, new Map<string, T | undefined>()];
    for (const item of untaken) {
      const [itsKind, id] = placeOf(item.client_id);
      if (itsKind === kind && untaken.delete(item)) records.set(id, recordOf(kind, item) as T);
    }
    return records;
  }

  /** Undefined removes it. Resolves with whether the storage now has this record, or a later one. */
  write(kind: Kind, id: string, record: object | undefined): Promise<boolean> {
    const client_id = clientIdOf(kind, id);
    return this.#write(
      client_id,
      record && (kind === "outbox" ? { ...record, client_id } : { client_id, value: record }),
    );
  }

  /** Hears of the records of a kind that other clients write, for as long as `follow` lasts. */
  watch<T>(kind: Kind, listener: (id: string, record: T | undefined) => void): void {
    this.#others.on(kind, ({ id, record }) => listener(id, record as T));
  }

  follow(): Unsubscribe {
    const unwatch = this.#storage?.watch?.(this.#setting.userId, (clientId, item) => {
      const [kind, id] = placeOf(clientId);
      if (!this.#writing.has(clientId)) this.#others.emit(kind, { id, record: recordOf(kind, item) });
    });
    return () => unwatch?.();
  }

  /** False if something may be left. */
  async wipe(keptKinds: readonly Kind[] = []): Promise<boolean> {
    await this.idle();
    const listed = await this.#list();
    const ids = [...this.#ids].filter((id) => !keptKinds.includes(placeOf(id)[0]));
    const removed = [];
    for (const some of inBatches(ids, CALLS_AT_ONCE))
      removed.push(...(await Promise.all(some.map((id) => this.#write(id, undefined)))));
    return !this.exists || (listed !== undefined && !removed.includes(false));
  }

  async idle(): Promise<void> {
    await this.#untaken;
    while (this.#writing.size) await Promise.all([...this.#writing.values()].map(({ done }) => done));
  }

  #write(clientId: string, item: StoredItem | undefined): Promise<boolean> {
    const storage = this.#storage;
    if (!storage || (item && this.#setting.isSignedOut())) return Promise.resolve(false);
    const underWay = this.#writing.get(clientId);
    if (underWay) {
      underWay.next = { item };
      return underWay.done;
    }
    const writing: Writing = { next: { item }, done: Promise.resolve(false) };
    this.#writing.set(clientId, writing);
    writing.done = this.#drain(storage, clientId, writing);
    return writing.done;
  }

  async #drain(storage: OutboxStorage, clientId: string, writing: Writing): Promise<boolean> {
    const { userId } = this.#setting;
    let isStored: true | undefined;
    while (writing.next) {
      const { item } = writing.next;
      writing.next = undefined;
      isStored = await this.#call(async () => {
        this.#ids.add(clientId);
        await (item ? storage.put(userId, item) : storage.remove(userId, clientId));
        if (!item) this.#ids.delete(clientId);
        return true as const;
      });
    }
    this.#writing.delete(clientId);
    return isStored ?? false;
  }

  async #list(): Promise<StoredItem[] | undefined> {
    const items = await this.#call(async () => this.#storage?.list(this.#setting.userId));
    for (const { client_id } of items ?? []) this.#ids.add(client_id);
    return items;
  }

  #call<T>(work: () => Promise<T>): Promise<T | undefined> {
    const done = (this.#turn?.then(work) ?? work()).catch((error) => void this.#setting.onError(error));
    if (!this.#storage?.concurrent) this.#turn = done;
    return done;
  }
}
