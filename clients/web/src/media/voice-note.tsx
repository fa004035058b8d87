import type { Attachment } from "@hubbub/sdk";
import { Pause, Play } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { client, fileUrl } from "../account/session.ts";
import { duration } from "../lib/format.ts";
import { Button } from "../ui/buttons.tsx";
import { downloadName, givenName } from "./file-names.ts";

const BARS = 36;
const SPEEDS = [1, 1.5, 2];
let playingNow: HTMLAudioElement | undefined;

/** `levels` and `played` run from 0 to 1. */
export function Waveform({ levels, played }: { levels: number[]; played: number }) {
  const bars = (from: number, to?: number) =>
    levels
      .slice(from, to)
      .map((level, index) => `M${(from + index) * 5 + 2.5} ${13 - level * 11}v${level * 22 + 0.1}`)
      .join("");
  const split = Math.round(played * levels.length);
  return (
    <svg class="waveform" viewBox={`0 0 ${levels.length * 5} 26`} preserveAspectRatio="none" aria-hidden="true">
      <path d={bars(0, split)} />
      <path d={bars(split)} opacity={0.4} />
    </svg>
  );
}

function levelsOf(samples: number[]): number[] {
  const loudest = Math.max(1e-6, ...samples);
  const step = samples.length / BARS;
  return Array.from(
    { length: BARS },
    (_, bar) => Math.max(0, ...samples.slice(Math.floor(bar * step), Math.ceil((bar + 1) * step))) / loudest,
  );
}

export function VoiceNote({ file }: { file: Attachment }) {
  const ref = useRef<HTMLAudioElement>(null);
  const [{ isPlaying, position, speed }, setState] = useState({ isPlaying: false, position: 0, speed: 1 });
  const length = (file.duration_ms ?? 0) / 1000;
  function follow({ currentTarget: audio }: { currentTarget: HTMLAudioElement }) {
    setState({ isPlaying: !audio.paused, position: audio.ended ? 0 : audio.currentTime, speed: audio.playbackRate });
  }
  /** The address is set on first use, when its token is fresh. */
  function withAudio(use: (audio: HTMLAudioElement) => unknown) {
    const audio = ref.current;
    if (audio && (!audio.src || audio.error)) audio.src = client().fileUrl(file.url);
    return audio && use(audio);
  }
  function toggle(audio: HTMLAudioElement) {
    if (!audio.paused) return audio.pause();
    playingNow?.pause();
    playingNow = audio;
    return audio.play();
  }
  const seek = (seconds: number) => withAudio((audio) => Object.assign(audio, { currentTime: seconds }));
  const hasten = () =>
    withAudio((audio) => Object.assign(audio, { playbackRate: SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length] }));
  const name = givenName(file);
  return (
    <div class="voice-note">
      {name && (
        <a
          class="clip song"
          href={fileUrl(file.url)}
          download={downloadName(file, undefined)}
          title={`Download ${name}`}
        >
          {name}
        </a>
      )}
      {/* biome-ignore lint/a11y/useMediaCaption: people's recordings have none */}
      <audio ref={ref} onPlay={follow} onPause={follow} onTimeUpdate={follow} onRateChange={follow} />
      <Button
        icon={isPlaying ? Pause : Play}
        label={`${isPlaying ? "Pause" : "Play"} ${name ?? "voice note"}`}
        onClick={() => withAudio(toggle)}
      />
      <span class="seeker">
        <Waveform levels={levelsOf(file.waveform ?? [])} played={length && position / length} />
        <input
          type="range"
          aria-label="Position"
          max={length}
          step="any"
          value={position}
          onInput={(event) => seek(event.currentTarget.valueAsNumber)}
        />
      </span>
      <span class="voice-facts">
        {duration(position || Math.max(1, length))}
        {(isPlaying || position > 0) && (
          <button type="button" aria-label={`Speed ${speed}`} onClick={hasten}>
            {speed}×
          </button>
        )}
      </span>
    </div>
  );
}
