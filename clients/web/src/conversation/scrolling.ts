import type { Message, Timeline } from "@hubbub/sdk";
import { client } from "../account/session.ts";
import { focus } from "../lib/focus.ts";

/** Only this many messages are in the page, however many are loaded. */
const WINDOW = 160;
const STEP = 40;
const LOOK_AHEAD_PX = 900;
const AT_END_PX = 30;

/**
 * Slides a window over a timeline, and keeps what is being read still while rows come and go around it.
 * Safari has no scroll anchoring of its own.
 */
export class HistoryScroller {
  element: HTMLElement | null = null;
  /** The view follows new messages. */
  isAtEnd = true;
  readonly #chatId: string;
  readonly #redraw: () => void;
  #timeline: Timeline | undefined;
  /** A slow jump must not undo a later one. */
  #jumps = 0;
  #start = 0;
  #firstSeq = 0;
  #lastTop = 0;
  #anchor: { row: HTMLElement; top: number } | undefined;
  #target: { seq: number; flash: boolean } | undefined;

  constructor(chatId: string, redraw: () => void) {
    this.#chatId = chatId;
    this.#redraw = redraw;
  }

  get showsLatest(): boolean {
    const timeline = this.#timeline;
    return !timeline || (!timeline.hasNewer && this.#start + WINDOW >= timeline.messages.length);
  }

  get showsOldest(): boolean {
    return this.#start === 0 && !this.#timeline?.hasOlder;
  }

  /** The messages to draw now. */
  windowOf(timeline: Timeline): readonly Message[] {
    // The event for the latest scrolling may not have come yet.
    if (this.element && this.element.scrollTop !== this.#lastTop) this.#track(this.element);
    const { messages } = timeline;
    const last = Math.max(0, messages.length - WINDOW);
    const indexOf = (wanted: number) => messages.findLastIndex(({ seq }) => seq < wanted) + 1;
    const start = this.#target ? indexOf(this.#target.seq) - WINDOW / 2 : this.isAtEnd ? last : indexOf(this.#firstSeq);
    this.#timeline = timeline;
    this.#moveTo(Math.min(last, start));
    return messages.slice(this.#start, this.#start + WINDOW);
  }

  async jumpTo(seq: number, { flash = true } = {}) {
    const jump = ++this.#jumps;
    await client().chats.loadAround(this.#chatId, seq);
    if (jump !== this.#jumps) return;
    this.#target = { seq, flash };
    this.#redraw();
  }

  async jumpToEnd() {
    const jump = ++this.#jumps;
    await client().chats.open(this.#chatId);
    if (jump !== this.#jumps) return;
    this.#target = undefined;
    this.isAtEnd = true;
    this.#lastTop = this.element?.scrollTop ?? 0;
    this.#redraw();
  }

  /** After rows or sizes have changed. */
  settle() {
    const { element } = this;
    if (!element) return;
    if (this.#target) this.#reveal(element, this.#target);
    else if (this.isAtEnd) element.scrollTop = element.scrollHeight;
    else if (this.#anchor?.row.isConnected) {
      const shift = this.#anchor.row.offsetTop - this.#anchor.top;
      if (shift) element.scrollTop = this.#lastTop + shift;
    }
    this.#lastTop = element.scrollTop;
    this.onScroll();
  }

  onScroll() {
    const [element, timeline, wasAtEnd] = [this.element, this.#timeline, this.isAtEnd];
    if (!element || !timeline?.loaded) return;
    const { scrollTop, below } = this.#track(element);
    if (wasAtEnd !== this.isAtEnd) this.#redraw();
    if (scrollTop < LOOK_AHEAD_PX && !this.showsOldest) this.#extend(-STEP, this.#start > 0);
    else if (below < LOOK_AHEAD_PX && !this.showsLatest)
      this.#extend(STEP, this.#start + WINDOW < timeline.messages.length);
  }

  /** Up to where the person has seen. */
  seenSeq(): number {
    if (this.isAtEnd) return Number.POSITIVE_INFINITY;
    const bottom = this.#lastTop + (this.element?.clientHeight ?? 0);
    return Number(this.#rows().findLast(({ offsetTop }) => offsetTop < bottom)?.dataset.seq ?? 0);
  }

  #rows = () => [...(this.element?.querySelectorAll<HTMLElement>("[data-seq]") ?? [])];

  #track({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    const below = scrollHeight - clientHeight - scrollTop;
    // Content that grows under the view must not count as scrolling away.
    this.isAtEnd = this.showsLatest && (below < AT_END_PX || (this.isAtEnd && scrollTop >= this.#lastTop));
    this.#lastTop = scrollTop;
    const row = this.#rows().find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > scrollTop);
    this.#anchor = row && { row, top: row.offsetTop };
    return { scrollTop, below };
  }

  #moveTo(start: number) {
    this.#start = Math.max(0, start);
    this.#firstSeq = this.#timeline?.messages[this.#start]?.seq ?? 0;
  }

  #extend(step: number, isLoaded: boolean) {
    const { chats } = client();
    if (isLoaded) {
      if (this.isAtEnd) return;
      const drawn = this.#start;
      this.#moveTo(drawn + step);
      this.#start = drawn; // until it is drawn, further scroll events ask for the same step
      this.#redraw();
    } else if (!this.#timeline?.loading && !this.#timeline?.error) {
      void (step < 0 ? chats.loadOlder(this.#chatId) : chats.loadNewer(this.#chatId));
    }
  }

  #reveal(element: HTMLElement, { seq, flash }: { seq: number; flash: boolean }) {
    const rows = this.#rows();
    const row = rows.find(({ dataset }) => Number(dataset.seq) >= seq) ?? rows.at(-1);
    this.#target = undefined;
    if (!row) return;
    this.isAtEnd = false;
    element.scrollTop = row.offsetTop - element.clientHeight / 3;
    if (!flash) return;
    row.animate({ background: ["#7c6cff55", "#7c6cff55", "transparent"] }, 1800);
    focus(row);
  }
}
