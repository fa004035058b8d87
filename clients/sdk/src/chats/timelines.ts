import { NO_RETRIES, report } from "../chore.ts";
import type { Context } from "../context.ts";
import { HubbubError } from "../errors.ts";
import type { ChatEntry, Message } from "../generated/types.ts";
import type { Timeline } from "../state.ts";
import { patched, withKey } from "../util/store.ts";
import { cardsIn, withCards } from "./cards.ts";
import { PAGE_SIZE, reaches, rewritten, withEntry, withMessage, withPage } from "./messages.ts";
import type { RecentMessages } from "./recent.ts";
import type { Replicas } from "./replicas.ts";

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
  /** It would move the timeline away from where it is. */
  readonly isJump: boolean;
}

/** Turns the timeline as it is when the answer comes into the next one. */
type Merge = (timeline: Timeline) => Partial<Timeline>;

/** The open chats' histories: pages from the server, kept current by entries. */
export class Timelines {
  readonly #context: Context;
  readonly #replicas: Replicas;
  readonly #recent: RecentMessages;
  readonly #loads = new Map<string, Load>();
  /** Those whose end was asked for, and has not come. */
  readonly #wantingEnd = new Set<string>();

  constructor(context: Context, replicas: Replicas, recent: RecentMessages) {
    this.#context = context;
    this.#replicas = replicas;
    this.#recent = recent;
    context.events.on("synced", () => {
      for (const [chatId, timeline] of context.store.state.timelines) {
        if (timeline.loading) continue;
        if (!timeline.loaded || this.#wantingEnd.has(chatId)) void this.loadLatest(chatId);
        else if (timeline.error?.transient) this.#set(chatId, { ...timeline, error: null });
      }
    });
  }

  open(chatId: string): Promise<void> {
    const timeline = this.#get(chatId);
    if (timeline?.loaded && !timeline.hasNewer) {
      if (this.#loads.get(chatId)?.isJump) {
        this.#forgetLoads(chatId);
        this.#set(chatId, { ...timeline, loading: false });
      }
      this.#recent.noteOpened(chatId);
      return Promise.resolve();
    }
    if (this.#showRecent(chatId)) return Promise.resolve();
    return (!timeline?.loaded && this.#loads.get(chatId)?.done) || this.loadLatest(chatId);
  }

  /** For those that were opened while the storage was being read. */
  showRestored(): void {
    for (const [chatId, { loaded }] of this.#context.store.state.timelines) {
      if (!loaded && this.#wantingEnd.has(chatId)) this.#showRecent(chatId);
    }
  }

  close(chatId: string): void {
    this.#forgetLoads(chatId);
    this.#set(chatId, undefined);
  }

  reset(chatId: string): void {
    if (!this.#get(chatId)) return;
    this.close(chatId);
    void this.loadLatest(chatId);
  }

  loadLatest(chatId: string): Promise<void> {
    this.#wantingEnd.add(chatId);
    return this.#load(chatId, async () => {
      const page = await this.#page(chatId, {});
      return ({ messages, loaded }) => {
        this.#wantingEnd.delete(chatId);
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
    const timeline = this.#get(chatId) ?? this.#showRecent(chatId);
    if (timeline?.loaded && covers(timeline, seq)) return;
    this.#wantingEnd.delete(chatId);
    const fetch = async (): Promise<Merge> => {
      const [older, newer] = await Promise.all([
        this.#page(chatId, { before_seq: seq + 1 }),
        this.#page(chatId, { after_seq: seq }),
      ]);
      const messages = withPage(older.messages, newer.messages);
      return () => ({ messages, hasOlder: older.has_more, hasNewer: newer.has_more });
    };
    return this.#load(chatId, fetch, true);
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

  rewrite(change: (messages: readonly Message[]) => readonly Message[]): void {
    for (const [chatId, timeline] of this.#context.store.state.timelines) {
      this.#set(chatId, patched(timeline, { messages: change(timeline.messages) }));
    }
  }

  /** Shows what the device has of the chat's end, if anything. */
  #showRecent(chatId: string): Timeline | undefined {
    this.#recent.noteOpened(chatId);
    const stretch = this.#recent.stretches.get(chatId);
    if (!stretch) return undefined;
    this.#forgetLoads(chatId);
    this.#set(chatId, { ...UNLOADED, ...stretch, loaded: true });
    this.#renewCards(chatId).catch(() => {});
    return this.#get(chatId);
  }

  /** Stored messages may be weeks old. */
  async #renewCards(chatId: string): Promise<void> {
    await this.#context.until((state) => state.connection === "online");
    if (!this.#get(chatId)) return;
    const cards = cardsIn((await this.#page(chatId, {})).messages);
    const renewed = (message: Message) => withCards(message, cards);
    const timeline = this.#get(chatId);
    if (timeline) this.#set(chatId, patched(timeline, { messages: rewritten(timeline.messages, renewed) }));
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

  #forgetLoads(chatId: string): void {
    this.#loads.delete(chatId);
    this.#wantingEnd.delete(chatId);
  }

  /** Supersedes a load that is under way. */
  #load(chatId: string, fetch: () => Promise<Merge>, isJump = false): Promise<void> {
    const load: Load = { isJump, entries: [], done: Promise.resolve() };
    const finish = (merge: Merge) => {
      const timeline = this.#get(chatId);
      if (this.#loads.get(chatId) !== load || !timeline) return;
      this.#loads.delete(chatId);
      const merged = { ...timeline, ...merge(timeline), loading: false };
      this.#set(chatId, load.entries.reduce<Timeline>(this.#withEntry.bind(this), merged));
    };
    this.#loads.set(chatId, load);
    this.#set(chatId, { ...(this.#get(chatId) ?? UNLOADED), loading: true, error: null });
    load.done = this.#whenKnown(chatId)
      .then(() => (this.#loads.get(chatId) === load ? fetch() : () => ({})))
      .then(
        (merge) => finish((timeline) => ({ ...merge(timeline), loaded: true })),
        (error: unknown) => {
          if (!(error instanceof HubbubError)) report(this.#context, error);
          finish(() => ({ error: error instanceof HubbubError ? error : null }));
        },
      );
    return load.done;
  }

  /** A page read before the chat has a position could lack changes that no entry would bring. */
  #whenKnown(chatId: string): Promise<unknown> {
    return this.#context.until((state) => state.loaded && (state.chats.has(chatId) || state.connection === "online"));
  }

  #page(chatId: string, bounds: object) {
    const { api, store } = this.#context;
    const options = store.state.connection === "offline" ? NO_RETRIES : {};
    return api.call("message.list", { chat_id: chatId, limit: PAGE_SIZE, ...bounds }, options);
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
    if (timeline === this.#get(chatId)) return;
    store.update({ timelines: withKey(store.state.timelines, chatId, timeline) });
    if (!timeline?.loaded) return;
    this.#replicas.noteHeld(chatId, timeline);
    if (!timeline.hasNewer) this.#recent.take(chatId, timeline);
  }
}

/** Drops what is over the limit from one end. */
function trimmed(timeline: Timeline, side: Side): Timeline {
  const { messages } = timeline;
  if (messages.length <= MOST_MESSAGES) return timeline;
  const kept = side === "hasOlder" ? messages.slice(-MOST_MESSAGES) : messages.slice(0, MOST_MESSAGES);
  return { ...timeline, messages: kept, [side]: true };
}

function covers({ messages, hasOlder }: Timeline, seq: number): boolean {
  return (!hasOlder || (messages[0]?.seq ?? seq + 1) <= seq) && seq <= (messages.at(-1)?.seq ?? 0);
}
