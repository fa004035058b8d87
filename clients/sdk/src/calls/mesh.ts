import { NO_RETRIES, report } from "../chore.ts";
import type { Context } from "../context.ts";
import type { CallState, Participant, Signal } from "../generated/types.ts";
import { patched } from "../util/store.ts";
import type { LocalMedia } from "./local-media.ts";
import { Peer, type SignalBody } from "./peer.ts";
import { type RemoteParticipant, streamOf } from "./snapshot.ts";

/** Signals can overtake the state that introduces their sender. */
const MAX_EARLY_SIGNALS = 500;

interface Seat {
  readonly peer: Peer;
  participant: Participant;
  shown?: RemoteParticipant;
}

/** A peer connection to each other participant, by their session. */
export class Mesh {
  readonly #context: Context;
  readonly #call: CallState;
  readonly #media: LocalMedia;
  readonly #onChange: () => void;
  readonly #seats = new Map<string, Seat>();
  #configuration: RTCConfiguration;
  #early: Signal[] = [];

  constructor(
    context: Context,
    call: CallState,
    media: LocalMedia,
    configuration: RTCConfiguration,
    onChange: () => void,
  ) {
    this.#context = context;
    this.#call = call;
    this.#media = media;
    this.#configuration = configuration;
    this.#onChange = onChange;
  }

  get shown(): RemoteParticipant[] {
    return [...this.#seats.values()].map((seat) => this.#show(seat));
  }

  /** Opens and closes connections to match those who have joined. */
  follow(others: readonly Participant[], own: Participant): void {
    for (const [sessionId, { peer }] of this.#seats) {
      if (others.some(({ session_id }) => session_id === sessionId)) continue;
      peer.close();
      this.#seats.delete(sessionId);
    }
    for (const participant of others) {
      const seat = this.#seats.get(participant.session_id ?? "");
      if (!seat) {
        this.#open(participant, own);
        continue;
      }
      const isBack = participant.connected && !seat.participant.connected;
      if (JSON.stringify(participant) !== JSON.stringify(seat.participant)) seat.participant = participant;
      if (isBack) seat.peer.repair();
    }
    for (const signal of this.#early.splice(0)) this.take(signal);
  }

  take(signal: Signal): void {
    const seat = this.#seats.get(signal.session_id);
    if (seat) seat.peer.take(signal);
    else this.#early = [...this.#early.slice(1 - MAX_EARLY_SIGNALS), signal];
  }

  sendTracks(): void {
    for (const { peer } of this.#seats.values()) peer.sendTracks();
  }

  repair(): void {
    for (const { peer } of this.#seats.values()) peer.repair();
  }

  setIceServers(iceServers: RTCIceServer[]): void {
    this.#configuration = { ...this.#configuration, iceServers };
    for (const { peer } of this.#seats.values()) {
      peer.connection.setConfiguration({ ...peer.connection.getConfiguration(), iceServers });
    }
  }

  close(): void {
    for (const { peer } of this.#seats.values()) peer.close();
    this.#seats.clear();
  }

  get #isTest(): boolean {
    return !this.#call.chat_id;
  }

  #open(participant: Participant, own: Participant): void {
    const peer = new Peer({
      joinedLater: (own.join_order ?? 0) > (participant.join_order ?? 0),
      canRestartIce: !this.#isTest,
      configuration: this.#configuration,
      media: this.#media,
      send: (body) => this.#send(participant.user.user_id, body),
      onChange: this.#onChange,
      onError: (error) => report(this.#context, error),
    });
    this.#seats.set(participant.session_id ?? "", { peer, participant });
  }

  /** Never queued or retried, which would reorder signals. Each Peer notices what is lost. */
  #send(to_user_id: string, body: SignalBody): void {
    const { api, connection } = this.#context;
    if (!connection.isUp) return;
    api.call("call.signal", { call_id: this.#call.call_id, to_user_id, ...body }, NO_RETRIES).catch(() => {});
  }

  #show(seat: Seat): RemoteParticipant {
    const { peer, participant } = seat;
    const sendsVideo = this.#isTest ? this.#media.sent("video") : participant.camera_on || participant.screen_sharing;
    const video = sendsVideo ? peer.received("video") : undefined;
    const waiting = peer.established ? "reconnecting" : "connecting";
    const shown: RemoteParticipant = {
      participant,
      link: peer.connection.connectionState === "connected" ? "connected" : waiting,
      stream: streamOf(seat.shown?.stream, [peer.received("audio"), video]),
      hasVideo: video !== undefined,
      connection: peer.connection,
    };
    seat.shown = seat.shown ? patched(seat.shown, shown) : shown;
    return seat.shown;
  }
}
