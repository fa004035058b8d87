import { report } from "../chore.ts";
import type { Context } from "../context.ts";
import { HubbubError } from "../errors.ts";
import type { ChatEntry, Message } from "../generated/types.ts";
import type { Timeline } from "../state.ts";
import { patched, withKey } from "../util/store.ts";
import { findMessage, withEntry, withMessage, withPage } from "./messages.ts";

const PAGE_SIZE = 50;
const MOST_MESSAGES = 1000;
const UNLOADED: Timeline = {
  messages: [],
  hasOlder: false,
  hasNewer: false,
  loaded: false,
  loading: false,
  error: null,
};

type Side = "hasOlder" | "hasNewer";

interface Load {
  /** The entries applied since it was asked for, which its answer may not reflect. */
  readonly entries: ChatEntry[];
  done: Promise<void>;
}

/** Turns the timeline as it is when the answer comes into the next one. */
type Merge = (timeline: Timeline) => Partial<Timeline>;

/** The open chats' histories: pages from the server, kept current by entries. */
export class Timelines {
  readonly #context: Context;
  readonly #loads = new Map<string, Load>();

  constructor(context: Context) {
    this.#context = context;
    context.events.on("synced", () => {
      for (const [chatId, { loaded, loading }] of context.store.state.timelines) {
        if (!loaded && !loading) void this.loadLatest(chatId);
      }
    });
  }

  open(chatId: string): Promise<void> {
    const timeline = this.#get(chatId);
    if (timeline?.loaded && !timeline.hasNewer) return Promise.resolve();
    return (!timeline?.loaded && this.#loads.get(chatId)?.done) || this.loadLatest(chatId);
  }

  close(chatId: string): void {
    this.#loads.delete(chatId);
    this.#set(chatId, undefined);
  }

  reset(chatId: string): void {
    if (!this.#get(chatId)) return;
    this.close(chatId);
    void this.loadLatest(chatId);
  }

  loadLatest(chatId: string): Promise<void> {
    return this.#load(chatId, async () => {
      const page = await this.#page(chatId, {});
      return ({ messages, loaded }) => {
        // Before the first page, only acks can have added any.
        const acknowledged = loaded ? [] : messages.filter(({ seq }) => seq > (page.messages[0]?.seq ?? 0));
        return { messages: withPage(acknowledged, page.messages), hasOlder: page.has_more, hasNewer: false };
      };
    });
  }

  loadOlder(chatId: string): Promise<void> {
    return this.#extend(chatId, "hasOlder", (messages) => ({ before_seq: messages[0]?.seq }));
  }

  loadNewer(chatId: string): Promise<void> {
    return this.#extend(chatId, "hasNewer", (messages) => ({ after_seq: messages.at(-1)?.seq ?? 0 }));
  }

  async loadAround(chatId: string, seq: number): Promise<void> {
    const timeline = this.#get(chatId);
    if (timeline?.loaded && findMessage(timeline.messages, seq)) return;
    return this.#load(chatId, async () => {
      const [older, newer] = await Promise.all([
        this.#page(chatId, { before_seq: seq + 1 }),
        this.#page(chatId, { after_seq: seq }),
      ]);
      const messages = withPage(older.messages, newer.messages);
      return () => ({ messages, hasOlder: older.has_more, hasNewer: newer.has_more });
    });
  }

  apply(entry: ChatEntry): void {
    const timeline = this.#get(entry.chat_id);
    this.#loads.get(entry.chat_id)?.entries.push(entry);
    if (timeline) this.#setGrown(entry.chat_id, this.#withEntry(timeline, entry));
  }

  /** One's own message, whose ack may come before its entry. */
  addSent(message: Message): void {
    const timeline = this.#get(message.chat_id);
    if (!timeline || !reaches(timeline, message.seq)) return;
    this.#setGrown(message.chat_id, patched(timeline, { messages: withMessage(timeline.messages, message) }));
  }

  #withEntry(timeline: Timeline, entry: ChatEntry): Timeline {
    const messages = withEntry(timeline.messages, entry, reaches(timeline, entry.seq), this.#context.userId);
    return patched(timeline, { messages });
  }

  async #extend(chatId: string, side: Side, bound: (messages: readonly Message[]) => object) {
    const underWay = this.#loads.get(chatId);
    if (underWay) return underWay.done;
    const timeline = this.#get(chatId);
    if (!timeline?.loaded) return this.loadLatest(chatId);
    if (!timeline[side]) return;
    return this.#load(chatId, async () => {
      const page = await this.#page(chatId, bound(timeline.messages));
      const farSide = side === "hasOlder" ? "hasNewer" : "hasOlder";
      return (latest) =>
        trimmed({ ...latest, messages: withPage(latest.messages, page.messages), [side]: page.has_more }, farSide);
    });
  }

  /** Supersedes a load that is under way. */
  #load(chatId: string, fetch: () => Promise<Merge>): Promise<void> {
    const load: Load = { entries: [], done: Promise.resolve() };
    const finish = (merge: Merge) => {
      const timeline = this.#get(chatId);
      if (this.#loads.get(chatId) !== load || !timeline) return;
      this.#loads.delete(chatId);
      const merged = { ...timeline, ...merge(timeline), loading: false };
      this.#set(chatId, load.entries.reduce<Timeline>(this.#withEntry.bind(this), merged));
    };
    this.#loads.set(chatId, load);
    this.#set(chatId, { ...(this.#get(chatId) ?? UNLOADED), loading: true, error: null });
    // Not before the first sync: a page read before it could lack changes that no entry would bring.
    load.done = this.#whenLoaded()
      .then(fetch)
      .then(
        (merge) => finish((timeline) => ({ ...merge(timeline), loaded: true })),
        (error: unknown) => {
          if (!(error instanceof HubbubError)) report(this.#context, error);
          finish(() => ({ error: error instanceof HubbubError ? error : null }));
        },
      );
    return load.done;
  }

  #whenLoaded(): Promise<unknown> {
    return this.#context.until((state) => state.loaded);
  }

  #page(chatId: string, bounds: object) {
    return this.#context.api.call("message.list", { chat_id: chatId, limit: PAGE_SIZE, ...bounds });
  }

  #get(chatId: string): Timeline | undefined {
    return this.#context.store.state.timelines.get(chatId);
  }

  /** Not trimmed during a load, whose page must still meet the end that it was asked from. */
  #setGrown(chatId: string, timeline: Timeline): void {
    this.#set(chatId, timeline.loading ? timeline : trimmed(timeline, "hasOlder"));
  }

  #set(chatId: string, timeline: Timeline | undefined): void {
    const { store } = this.#context;
    store.update({ timelines: withKey(store.state.timelines, chatId, timeline) });
  }
}

/** Drops what is over the limit from one end. */
function trimmed(timeline: Timeline, side: Side): Timeline {
  const { messages } = timeline;
  if (messages.length <= MOST_MESSAGES) return timeline;
  const kept = side === "hasOlder" ? messages.slice(-MOST_MESSAGES) : messages.slice(0, MOST_MESSAGES);
  return { ...timeline, messages: kept, [side]: true };
}

/** Whether a new message with this seq belongs in the stretch. A replayed one may lie before it. */
function reaches({ messages, hasOlder, hasNewer }: Timeline, seq: number): boolean {
  return !hasNewer && (!hasOlder || seq >= (messages[0]?.seq ?? 0));
}
