import type { CallState, Participant } from "../generated/types.ts";

/** `ringing`: nobody else has joined. `reconnecting`: media has stopped, and is being restored. */
export type CallPhase = "ringing" | "connecting" | "connected" | "reconnecting" | "ended";

export interface RemoteParticipant {
  /** Has `user`, `muted`, `camera_on` and `screen_sharing`. */
  readonly participant: Participant;
  readonly link: "connecting" | "connected" | "reconnecting";
  /** Their sound, and their picture while they send one. A new object when its tracks change. */
  readonly stream: MediaStream | null;
  readonly hasVideo: boolean;
  /** For `getStats()`. */
  readonly connection: RTCPeerConnection;
}

export interface CallSnapshot {
  /** The server's view, with `end_reason` once it has ended. */
  readonly call: CallState;
  /** This client's part in it: a group call may go on after `ended`. */
  readonly phase: CallPhase;
  /** The others who have joined. */
  readonly peers: readonly RemoteParticipant[];
  /** The microphone, and the camera or the shared screen. Play it muted. */
  readonly localStream: MediaStream | null;
  readonly muted: boolean;
  readonly cameraOn: boolean;
  readonly screenSharing: boolean;
}

export function phaseOf(peers: readonly RemoteParticipant[]): CallPhase {
  const links = peers.map(({ link }) => link);
  if (!links.length) return "ringing";
  return (["connected", "reconnecting"] as const).find((link) => links.includes(link)) ?? "connecting";
}

/** The same stream if it has just these tracks. A media element does not play sound while it waits for a picture. */
export function streamOf(held: MediaStream | null | undefined, wanted: (MediaStreamTrack | null | undefined)[]) {
  const tracks = wanted.filter((track) => track != null);
  if (!tracks.length) return null;
  const heldTracks = held?.getTracks() ?? [];
  const isSame = held && heldTracks.length === tracks.length && tracks.every((track) => heldTracks.includes(track));
  return isSame ? held : new MediaStream(tracks);
}
