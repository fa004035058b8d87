import type { Context } from "../context.ts";
import type { CallState } from "../generated/types.ts";

/** Ended calls are remembered so that an older copy cannot make one ring again. */
const MAX_REMEMBERED = 100;

/** The latest state of each call, and which of them ring. */
export class LiveCalls {
  readonly #context: Context;
  readonly #calls = new Map<string, CallState>();
  /** Those not heard of since the present sync began. If it leaves one out, that has ended. */
  #unconfirmed = new Set<string>();
  #cancelRingTimer = () => {};

  constructor(context: Context) {
    this.#context = context;
    context.connection.events.on("call.state", (call) => this.note(call));
    context.events.on("synced", ({ calls }) => {
      for (const call of calls) this.note(call);
      this.#forget((call) => !call.ended_at && this.#unconfirmed.has(call.call_id));
    });
  }

  get(callId: string): CallState | undefined {
    return this.#calls.get(callId);
  }

  note(call: CallState): void {
    this.#unconfirmed.delete(call.call_id);
    if (call.version <= (this.#calls.get(call.call_id)?.version ?? -1)) return;
    this.#calls.set(call.call_id, call);
    const ended = [...this.#calls.values()].filter(({ ended_at }) => ended_at);
    for (const { call_id } of ended.slice(0, -MAX_REMEMBERED)) this.#calls.delete(call_id);
    this.#publish();
  }

  syncBegan(): void {
    this.#unconfirmed = new Set(this.#calls.keys());
  }

  leftChat(chatId: string): void {
    this.#forget((call) => call.chat_id === chatId);
  }

  #forget(isGone: (call: CallState) => boolean): void {
    const gone = [...this.#calls.values()].filter(isGone);
    for (const { call_id } of gone) this.#calls.delete(call_id);
    if (gone.length) this.#publish();
  }

  #publish(): void {
    const { store, userId } = this.#context;
    const live = [...this.#calls.values()].filter(({ ended_at, chat_id }) => !ended_at && chat_id);
    const incomingCalls = live.filter(({ participants }) =>
      participants.some(({ user, state }) => user.user_id === userId && state === "ringing"),
    );
    store.update({ calls: new Map(live.map((call) => [call.call_id, call])), incomingCalls });
    this.#boundRinging(incomingCalls);
  }

  /** A client that is cut off would otherwise ring for ever. By the ring's length, since the two clocks may differ. */
  #boundRinging(ringing: readonly CallState[]): void {
    this.#cancelRingTimer();
    if (!ringing.length) return;
    const length = Math.max(...ringing.map((call) => Date.parse(call.ring_expires_at) - Date.parse(call.started_at)));
    this.#cancelRingTimer = this.#context.lifetime.after(length, () => this.#forget((call) => ringing.includes(call)));
  }
}
