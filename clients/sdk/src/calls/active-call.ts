import { Chore, NO_RETRIES, unlessRefused } from "../chore.ts";
import type { Context } from "../context.ts";
import { closedError, isTransient } from "../errors.ts";
import type { CallState, IceServerList, JoinedCall, Participant, Signal } from "../generated/types.ts";
import type { Unsubscribe } from "../util/emitter.ts";
import { Lifetime } from "../util/lifetime.ts";
import { Store } from "../util/store.ts";
import type { Call } from "./call.ts";
import type { LocalMedia } from "./local-media.ts";
import { Mesh } from "./mesh.ts";
import { type CallSnapshot, phaseOf, streamOf } from "./snapshot.ts";

/** The server holds a place for 15 s, after up to 45 s of silence. */
const GIVE_UP_MS = 60_000;
const SHORTEST_ICE_LIFE_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface CallSetup {
  joined: JoinedCall;
  media: LocalMedia;
  ice: IceServerList;
  rtc: RTCConfiguration | undefined;
  /** Signals that came before the ack was handled. */
  signals: readonly Signal[];
  /** The latest state heard meanwhile. */
  latest: CallState | undefined;
}

export class ActiveCall implements Call {
  readonly callId: string;
  readonly chatId: string;
  readonly #client: Context;
  /** The client's, with the lifetime of this call. */
  readonly #context: Context;
  readonly #sessionId: string | null;
  readonly #media: LocalMedia;
  readonly #mesh: Mesh;
  readonly #store: Store<CallSnapshot>;
  readonly #lifetime = new Lifetime();
  readonly #tellMedia: Chore;

  constructor(client: Context, { joined, media, ice, rtc, signals, latest }: CallSetup) {
    const { session_id, ...call } = joined;
    const context = { ...client, lifetime: this.#lifetime };
    this.callId = call.call_id;
    this.chatId = call.chat_id;
    this.#client = client;
    this.#context = context;
    this.#sessionId = session_id;
    this.#media = media;
    this.#store = new Store<CallSnapshot>({
      call,
      phase: "connecting",
      peers: [],
      localStream: null,
      muted: false,
      cameraOn: false,
      screenSharing: false,
    });
    this.#mesh = new Mesh(context, call, media, { iceServers: iceServersOf(ice), ...rtc }, () => this.#publish());
    this.#tellMedia = new Chore(context, () => this.#sendMediaFlags());
    media.onChange = () => {
      this.#mesh.sendTracks();
      this.#publish();
      this.#tellMedia.request();
    };
    this.#lifetime.onEnd(client.lifetime.onEnd(() => this.#end()));
    this.#listen();
    if (!rtc?.iceServers) this.#keepCredentialsFresh(ice);
    for (const signal of signals) if (signal.call_id === this.callId) this.#mesh.take(signal);
    this.#follow(latest && latest.version > call.version ? latest : call);
    this.#tellMedia.request();
  }

  get state(): CallSnapshot {
    return this.#store.state;
  }

  readonly getSnapshot = (): CallSnapshot => this.#store.state;
  readonly subscribe = (listener: () => void): Unsubscribe => this.#store.subscribe(listener);

  setMuted(muted: boolean): void {
    this.#media.setMuted(muted);
  }

  async setCamera(on: boolean, constraints?: MediaTrackConstraints): Promise<void> {
    if (on && !this.#lifetime.ended) await this.#media.start("camera", constraints);
    else this.#media.stop("camera");
  }

  async setMicrophone(constraints: MediaTrackConstraints): Promise<void> {
    if (!this.#lifetime.ended) await this.#media.start("microphone", constraints);
  }

  async setScreenSharing(on: boolean): Promise<void> {
    if (on && !this.#lifetime.ended) await this.#media.start("screen");
    else this.#media.stop("screen");
  }

  async leave(): Promise<void> {
    if (this.#lifetime.ended) return;
    this.#end();
    try {
      this.#follow(await this.#client.api.call("call.leave", { call_id: this.callId }));
    } catch (error) {
      if (isTransient(error)) new Chore(this.#client, () => this.#leaveIfSeated()).request();
    }
  }

  /** Leaving names no session, so it must not be repeated once the person has joined again. */
  async #leaveIfSeated(): Promise<void> {
    const [{ api }, input] = [this.#client, { call_id: this.callId }];
    const call = await unlessRefused(api.call("call.get", input, NO_RETRIES));
    if (call && this.#own(call)) await unlessRefused(api.call("call.leave", input, NO_RETRIES));
  }

  #listen(): void {
    const { connection } = this.#context;
    const rebind = new Chore(this.#context, () => this.#rebind());
    let cancelGiveUp: (() => void) | undefined;
    for (const unsubscribe of [
      connection.events.on("call.state", (call) => call.call_id === this.callId && this.#follow(call)),
      connection.events.on("call.signal", (signal) => signal.call_id === this.callId && this.#mesh.take(signal)),
      connection.events.on("resync", () => this.chatId && rebind.request()),
      connection.changes.on("up", () => {
        cancelGiveUp?.();
        cancelGiveUp = undefined;
      }),
      connection.changes.on("down", () => {
        if (!this.chatId) return this.#end(); // the test call dies with its socket
        cancelGiveUp ??= this.#lifetime.after(GIVE_UP_MS, () => this.#end());
        rebind.request();
      }),
      // The state that says so may not reach someone who is no longer a member.
      this.#context.store.subscribe(() => {
        const { chats, loaded } = this.#context.store.state;
        if (this.chatId && loaded && !chats.has(this.chatId)) rebind.request();
      }),
    ]) {
      this.#lifetime.onEnd(unsubscribe);
    }
  }

  #own(call: CallState): Participant | undefined {
    return call.participants.find(({ session_id, state }) => session_id === this.#sessionId && state === "joined");
  }

  #follow(call: CallState): void {
    if (call.version < this.state.call.version) return;
    this.#store.update({ call });
    if (this.#lifetime.ended) return;
    const own = this.#own(call);
    if (!own) {
      this.#end();
      return;
    }
    const others = call.participants.filter((other) => other.state === "joined" && other !== own);
    this.#mesh.follow(others, own);
    this.#publish();
  }

  #publish(): void {
    if (this.#lifetime.ended) return;
    const [media, before, peers] = [this.#media, this.state, this.#mesh.shown];
    const isSame = peers.length === before.peers.length && peers.every((peer, at) => peer === before.peers[at]);
    this.#store.update({
      phase: phaseOf(peers),
      peers: isSame ? before.peers : peers,
      localStream: streamOf(before.localStream, [media.sent("audio"), media.sent("video")]),
      muted: media.muted,
      cameraOn: media.track("camera") !== null,
      screenSharing: media.track("screen") !== null,
    });
  }

  /** Moves this person's place to the present socket. The peer connections stay up. */
  async #rebind(): Promise<void> {
    const { api } = this.#context;
    const call_id = this.callId;
    const joined = await unlessRefused(api.call("call.accept", { call_id, session_id: this.#sessionId }, NO_RETRIES));
    if (joined) {
      const { session_id: _, ...call } = joined;
      this.#follow(call);
      this.#mesh.repair();
      return;
    }
    const call = await api.call("call.get", { call_id }, NO_RETRIES).catch(() => undefined);
    if (call) this.#follow(call);
    this.#end();
  }

  async #sendMediaFlags(): Promise<void> {
    const { call, muted, cameraOn: camera_on, screenSharing: screen_sharing } = this.state;
    const own = this.#own(call);
    if (own?.muted === muted && own.camera_on === camera_on && own.screen_sharing === screen_sharing) return;
    const flags = { call_id: this.callId, muted, camera_on, screen_sharing };
    const changed = await unlessRefused(this.#context.api.call("call.media", flags, NO_RETRIES));
    if (changed) this.#follow(changed);
  }

  /** A late joiner, or an ICE restart, needs TURN credentials that have not expired. */
  #keepCredentialsFresh({ expires_at }: IceServerList): void {
    if (!expires_at) return;
    const halfLife = Math.max(SHORTEST_ICE_LIFE_MS, (Date.parse(expires_at) - Date.now()) / 2);
    const renewal = new Chore(this.#context, async () => {
      const ice = await this.#context.api.call("call.ice_servers", {}, NO_RETRIES);
      this.#mesh.setIceServers(iceServersOf(ice));
      this.#keepCredentialsFresh(ice);
    });
    this.#lifetime.after(Math.min(halfLife, LONGEST_TIMER_MS), () => renewal.request());
  }

  #end(): void {
    if (this.#lifetime.ended) return;
    this.#lifetime.end(closedError());
    this.#mesh.close();
    this.#media.close();
    this.#store.update({ phase: "ended", peers: [], localStream: null, cameraOn: false, screenSharing: false });
  }
}

function iceServersOf({ ice_servers }: IceServerList): RTCIceServer[] {
  return ice_servers as RTCIceServer[];
}
