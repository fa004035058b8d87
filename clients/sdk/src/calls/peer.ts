import type { Candidate, Description, Signal } from "../generated/types.ts";
import type { LocalMedia } from "./local-media.ts";

export type SignalBody = { description: Description } | { candidate: Candidate | null };

export interface PeerOptions {
  /** The later joiner offers first, and yields when offers collide. */
  joinedLater: boolean;
  /** The test call cannot. */
  canRestartIce: boolean;
  configuration: RTCConfiguration;
  media: LocalMedia;
  /** May lose the signal: the server stores none. */
  send(body: SignalBody): void;
  onChange(): void;
  onError(error: unknown): void;
}

/** How long a negotiation or a link may stay stuck. The earlier joiner waits longer, so that repairs seldom collide. */
const PATIENCE_MS = { later: 4_000, earlier: 7_000 };
/** ICE that is still trying pairs, perhaps through a relay, is given this many times as long. */
const CONNECTING_FACTOR = 3;
const KINDS = ["audio", "video"] as const;

/**
 * The connection to one other participant, by perfect negotiation.
 * It always has one audio and one video transceiver, so that the camera and the screen come and go without an offer.
 */
export class Peer {
  readonly connection: RTCPeerConnection;
  /** It has been connected at some time. */
  established = false;
  readonly #options: PeerOptions;
  /** Steps run one at a time, so an offer is never half made when another arrives. */
  #steps: Promise<void> = Promise.resolve();
  #watchdog: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(options: PeerOptions) {
    const connection = new RTCPeerConnection(options.configuration);
    this.connection = connection;
    this.#options = options;
    connection.onnegotiationneeded = () => this.#step(() => this.#offer());
    connection.onicecandidate = ({ candidate }) =>
      options.send({ candidate: candidate && (candidate.toJSON() as Candidate) });
    connection.ontrack = () => options.onChange();
    connection.onsignalingstatechange = () => this.#watch();
    connection.onconnectionstatechange = () => {
      this.established ||= connection.connectionState === "connected";
      if (connection.connectionState === "failed" && options.joinedLater) this.repair();
      this.#watch();
      options.onChange();
    };
    if (options.joinedLater) for (const kind of KINDS) this.#addTransceiver(kind);
  }

  received(kind: string): MediaStreamTrack | undefined {
    const receives = ({ currentDirection }: RTCRtpTransceiver) => currentDirection?.includes("recv");
    return this.#transceivers(kind).find(receives)?.receiver.track;
  }

  take({ description, candidate }: Signal): void {
    this.#step(async () => {
      if (description) await this.#takeDescription(description as RTCSessionDescriptionInit);
      // One for an offer that was ignored or lost does not fit, and does no harm.
      else await this.connection.addIceCandidate(candidate ?? undefined).catch(() => {});
    });
  }

  /** After the local tracks have changed. */
  sendTracks(): void {
    this.#step(() => this.#attachTracks());
  }

  /** Makes up for lost signals or a lost route. Does nothing to a connection that is well. */
  repair(): void {
    this.#step(async () => {
      const { connection } = this;
      if (!this.#options.canRestartIce) return;
      if (connection.signalingState === "have-local-offer") this.#sendDescription();
      else if (connection.connectionState !== "connected" && connection.remoteDescription) connection.restartIce();
    });
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#watchdog);
    this.connection.close();
  }

  #step(step: () => Promise<void>): void {
    this.#steps = this.#steps
      .then(() => (this.#closed ? undefined : step()))
      .catch((error) => {
        if (!this.#closed) this.#options.onError(error);
      });
  }

  async #offer(): Promise<void> {
    // The browser asks again when the state is next stable.
    if (this.connection.signalingState !== "stable") return;
    await this.connection.setLocalDescription();
    this.#sendDescription();
  }

  async #takeDescription(description: RTCSessionDescriptionInit): Promise<void> {
    const { connection } = this;
    const hasOffered = connection.signalingState === "have-local-offer";
    if (description.type !== "offer") {
      // Otherwise it is the second answer to an offer that was sent twice.
      if (hasOffered) await connection.setRemoteDescription(description);
    } else if (hasOffered && !this.#options.joinedLater) {
      this.#sendDescription(); // ours wins, but may be what was lost
    } else {
      await connection.setRemoteDescription(description); // rolls back an offer of ours
      await this.#attachTracks();
      await connection.setLocalDescription();
      this.#sendDescription();
    }
    this.#options.onChange();
  }

  #sendDescription(): void {
    const description = this.connection.localDescription;
    if (description) this.#options.send({ description: { type: description.type, sdp: description.sdp } });
  }

  async #attachTracks(): Promise<void> {
    const { media } = this.#options;
    for (const kind of KINDS) {
      const [transceiver] = this.#transceivers(kind);
      const track = media.sent(kind);
      if (!transceiver) {
        // Another kind of client may have offered sound alone.
        if (track && this.connection.remoteDescription) this.#addTransceiver(kind);
        continue;
      }
      if (transceiver.direction !== "sendrecv") {
        transceiver.direction = "sendrecv";
        transceiver.sender.setStreams?.(media.outgoing);
      }
      if (transceiver.sender.track !== track) await transceiver.sender.replaceTrack(track);
    }
  }

  #addTransceiver(kind: string): void {
    const { media } = this.#options;
    this.connection.addTransceiver(media.sent(kind) ?? kind, { direction: "sendrecv", streams: [media.outgoing] });
  }

  #transceivers(kind: string): RTCRtpTransceiver[] {
    return this.connection
      .getTransceivers()
      .filter(({ receiver, direction }) => receiver.track.kind === kind && direction !== "stopped");
  }

  #watch(): void {
    clearTimeout(this.#watchdog);
    const { signalingState, connectionState } = this.connection;
    if (this.#closed || (signalingState === "stable" && connectionState === "connected")) return;
    const patience = this.#options.joinedLater ? PATIENCE_MS.later : PATIENCE_MS.earlier;
    const isTrying = signalingState === "stable" && connectionState === "connecting";
    this.#watchdog = setTimeout(
      () => {
        this.repair();
        this.#watch();
      },
      patience * (isTrying ? CONNECTING_FACTOR : 1),
    );
  }
}
