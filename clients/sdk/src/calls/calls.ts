import type { Context } from "../context.ts";
import { HubbubError } from "../errors.ts";
import type { JoinedCall, Signal } from "../generated/types.ts";
import { ActiveCall } from "./active-call.ts";
import type { Call } from "./call.ts";
import type { LiveCalls } from "./live-calls.ts";
import { LocalMedia, type MediaOptions } from "./local-media.ts";

export interface JoinOptions extends MediaOptions {
  /** Added to each peer connection's, such as `{ iceTransportPolicy: "relay" }`. */
  rtc?: RTCConfiguration | undefined;
}

export interface StartOptions extends JoinOptions {
  /** In a group, whom to ring. Default: everyone, up to 50. */
  ringIds?: string[] | undefined;
}

/** Each way in asks for the microphone first, and rejects with the browser's own error if that is refused. */
export class Calls {
  readonly #context: Context;
  readonly #live: LiveCalls;
  #joining = false;

  constructor(context: Context, live: LiveCalls) {
    this.#context = context;
    this.#live = live;
  }

  /** Calls a chat, or joins its live call. If all are busy, the call returned has already ended. */
  start(chatId: string, options: StartOptions = {}): Promise<Call> {
    const input = { chat_id: chatId, call_type: typeOf(options), ring_ids: options.ringIds };
    return this.#join(options, () => this.#context.api.call("call.start", input));
  }

  /** The camera starts on in a video call, unless `video` is false. */
  accept(callId: string, options: JoinOptions = {}): Promise<Call> {
    const video = options.video ?? this.#live.get(callId)?.call_type === "video";
    return this.#join({ ...options, video }, () => this.#context.api.call("call.accept", { call_id: callId }));
  }

  /** A call with the server, which plays one's own sound and picture back. */
  test(options: JoinOptions = {}): Promise<Call> {
    return this.#join(options, () => this.#context.api.call("call.test", { call_type: typeOf(options) }));
  }

  async decline(callId: string): Promise<void> {
    this.#live.note(await this.#context.api.call("call.decline", { call_id: callId }));
  }

  async #join(options: JoinOptions, enter: () => Promise<JoinedCall>): Promise<Call> {
    const { api, store, connection } = this.#context;
    if (this.#joining || (store.state.activeCall && store.state.activeCall.state.phase !== "ended")) {
      throw new HubbubError({ code: "conflict", message: "You are in another call. Leave it first." });
    }
    this.#joining = true;
    const signals: Signal[] = [];
    const stopCollecting = connection.events.on("call.signal", (signal) => signals.push(signal));
    let media: LocalMedia | undefined;
    try {
      media = await LocalMedia.open(options);
      const ice = await api.call("call.ice_servers");
      const joined = await enter();
      const latest = this.#live.get(joined.call_id);
      return this.#activate(new ActiveCall(this.#context, { joined, media, ice, rtc: options.rtc, signals, latest }));
    } catch (error) {
      media?.close();
      throw error;
    } finally {
      stopCollecting();
      this.#joining = false;
    }
  }

  #activate(call: Call): Call {
    const { store } = this.#context;
    if (call.state.phase === "ended") return call;
    store.update({ activeCall: call });
    call.subscribe(() => {
      if (call.state.phase === "ended" && store.state.activeCall === call) store.update({ activeCall: null });
    });
    return call;
  }
}

function typeOf({ video }: JoinOptions): "video" | "audio" {
  return video ? "video" : "audio";
}
