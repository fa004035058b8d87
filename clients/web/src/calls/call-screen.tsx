import type { Call, CallSnapshot, UserCard } from "@hubbub/sdk";
import {
  Maximize2,
  Mic,
  MicOff,
  Minimize2,
  PhoneOff,
  ScreenShare,
  ScreenShareOff,
  Video,
  VideoOff,
} from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { live, me } from "../account/session.ts";
import { ring } from "../activity/sounds.ts";
import { chatName } from "../chats/describe.ts";
import { onBack } from "../lib/back-button.ts";
import { now } from "../lib/clock.ts";
import { classes, duration } from "../lib/format.ts";
import { useNow } from "../lib/hooks.ts";
import { UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { toast } from "../ui/toasts.tsx";

const STUCK_MS = 6000;
const PHASES = { ringing: "Ringing…", connecting: "Connecting…", reconnecting: "Reconnecting…", ended: "Call ended" };
const ENDINGS: Record<string, string> = {
  busy: "They’re in another call",
  declined: "Call declined",
  timeout: "No answer",
  disconnected: "The call was cut off",
};

interface TileProps {
  user: UserCard;
  stream: MediaStream | null;
  hasVideo: boolean;
  muted: boolean;
  isScreen: boolean;
  isOwn?: boolean;
  note?: string;
}

function Tile({ user, stream, hasVideo, muted, isScreen, isOwn, note }: TileProps) {
  const video = useRef<HTMLVideoElement>(null);
  useLayoutEffect(() => {
    if (video.current) video.current.srcObject = stream;
  }, [stream]);
  return (
    <figure class={classes("call-tile", isOwn ? "own" : "remote", isScreen && "screen")}>
      <UserAvatar user={user} size={isOwn ? 56 : 112} />
      <video ref={video} class={classes(!hasVideo && "unseen")} autoplay playsInline muted={isOwn} />
      <figcaption>
        {muted && <MicOff aria-label="Muted" />}
        <span class="clip">
          {isOwn ? "You" : user.display_name}
          {note && ` · ${note}`}
        </span>
      </figcaption>
    </figure>
  );
}

function Progress({ state: { phase, call } }: { state: CallSnapshot }) {
  useNow(1000);
  return phase === "connected"
    ? duration((now() - Date.parse(call.answered_at ?? call.started_at)) / 1000)
    : PHASES[phase];
}

/** A call that never connects usually needs a setting on the server, so say which. */
function ConnectionHint({ isTest }: { isTest: boolean }) {
  const [since] = useState(Date.now);
  if (useNow(1000) - since < STUCK_MS) return null;
  return (
    <small class="call-hint" role="status">
      {isTest
        ? "Not connecting? On a private network, the server must allow your address in HUBBUB_TEST_CALL_NETWORKS."
        : "Not connecting? Between these networks, the server may need a TURN relay."}
    </small>
  );
}

function Controls({ call, state: { muted, cameraOn, screenSharing } }: { call: Call; state: CallSnapshot }) {
  const share = () =>
    call.setScreenSharing(!screenSharing).catch((error) => {
      if (error?.name !== "NotAllowedError") throw error; // they only closed the picker
    });
  return (
    <div class="call-controls">
      <Button icon={muted ? MicOff : Mic} label="Mute" pressed={muted} onClick={() => call.setMuted(!muted)} />
      <Button
        icon={cameraOn ? Video : VideoOff}
        label={cameraOn ? "Turn camera off" : "Turn camera on"}
        onClick={() => call.setCamera(!cameraOn)}
      />
      {"getDisplayMedia" in navigator.mediaDevices && (
        <Button
          icon={screenSharing ? ScreenShareOff : ScreenShare}
          label="Share screen"
          pressed={screenSharing}
          onClick={share}
        />
      )}
      <Button kind="danger" icon={PhoneOff} label="Hang up" onClick={() => call.leave()} />
    </div>
  );
}

export function announceEnd({ state }: Call) {
  if (state.phase === "ended") toast(ENDINGS[state.call.end_reason ?? ""] ?? "Call ended");
}

export function CallScreen({ call }: { call: Call }) {
  const [, redraw] = useState({});
  const [isSmall, setIsSmall] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const { state } = call;
  const chat = live("chats").get(call.chatId);
  const isRinging = state.phase === "ringing";
  useLayoutEffect(() => call.subscribe(() => redraw({})), [call]);
  useEffect(() => () => announceEnd(call), [call]);
  useEffect(() => (isRinging ? ring("outgoing") : undefined), [isRinging]);
  useLayoutEffect(() => (isSmall ? undefined : onBack(() => setIsSmall(true))), [isSmall]);
  // One element in both sizes, so that the sound and pictures never restart.
  useLayoutEffect(() => {
    const element = dialog.current;
    if (isSmall) element?.show();
    else element?.showModal();
    element?.focus();
    return () => element?.close();
  }, [isSmall]);
  const rung = state.call.participants
    .filter((participant) => participant.state === "ringing")
    .slice(0, state.peers.length ? 0 : 4);
  const count = state.peers.length + rung.length;
  const screens = state.peers.filter(({ participant }) => participant.screen_sharing).length;
  const isPresenting = screens > 0 && count > screens;
  return (
    <dialog
      ref={dialog}
      class={isSmall ? "call small" : "call stage"}
      aria-label="Call"
      tabIndex={-1}
      onCancel={() => setIsSmall(true)}
    >
      <header>
        <Button
          icon={isSmall ? Maximize2 : Minimize2}
          label={isSmall ? "Return to the call" : "Minimise"}
          onClick={() => setIsSmall(!isSmall)}
        />
        <div class="lines">
          <strong class="clip">{chat ? chatName(chat) : "Test call"}</strong>
          <small role="timer">
            <Progress state={state} />
          </small>
        </div>
      </header>
      <div
        class={classes("call-tiles", isPresenting && "presenting")}
        style={{
          "--columns": isPresenting ? count - screens : Math.ceil(Math.sqrt(count)) || 1,
          "--narrow-columns": count > 2 ? 2 : 1,
          "--screens": screens,
        }}
      >
        {state.peers.map(({ participant: { user, muted, screen_sharing }, stream, hasVideo, link }) => (
          <Tile
            key={user.user_id}
            {...{ user, muted, stream, hasVideo }}
            isScreen={screen_sharing}
            note={link === "connected" ? undefined : PHASES[link]}
          />
        ))}
        {rung.map(({ user }) => (
          <Tile key={user.user_id} user={user} stream={null} hasVideo={false} muted={false} isScreen={false} />
        ))}
        <Tile
          isOwn
          user={me()}
          stream={state.localStream}
          hasVideo={state.cameraOn || state.screenSharing}
          muted={state.muted}
          isScreen={state.screenSharing}
        />
      </div>
      {!isSmall && state.phase === "connecting" && <ConnectionHint isTest={!call.chatId} />}
      <Controls call={call} state={state} />
    </dialog>
  );
}
