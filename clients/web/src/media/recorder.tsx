import { SendHorizontal, Trash2 } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { explain } from "../lib/errors.ts";
import { duration } from "../lib/format.ts";
import { useLatest } from "../lib/hooks.ts";
import { useAskBeforeClosing } from "../lib/unsaved.ts";
import { Button } from "../ui/buttons.tsx";
import { toast } from "../ui/toasts.tsx";
import { VOICE_NOTE } from "./file-names.ts";
import { Waveform } from "./voice-note.tsx";

const SAMPLE_MS = 100;
const BARS = 60;
const SHORTEST_SECONDS = 0.5;

async function record(onLevel: (level: number, seconds: number) => void) {
  if (!navigator.mediaDevices) throw new Error("Recording needs an https address.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const [recorder, context, began] = [new MediaRecorder(stream), new AudioContext(), performance.now()];
  const analyser = new AnalyserNode(context);
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    onLevel(Math.sqrt(Math.max(0, ...samples)), (performance.now() - began) / 1000);
  }, SAMPLE_MS);
  const recorded = new Promise<File>((resolve) => {
    recorder.ondataavailable = ({ data }) => {
      clearInterval(timer);
      void context.close();
      for (const track of stream.getTracks()) track.stop();
      resolve(new File([data], `${VOICE_NOTE}.${data.type.match(/webm|ogg/)?.[0] ?? "m4a"}`, { type: data.type }));
    };
  });
  recorder.start();
  return function stop() {
    recorder.stop();
    return recorded;
  };
}

interface Props {
  onRecorded: (file: File) => void;
  /** It was taken off the screen before the person had sent or discarded it. */
  onInterrupted: (file: File) => void;
  onEnd: () => void;
}

/** Records from the moment that it shows. */
export function Recorder({ onRecorded, onInterrupted, onEnd }: Props) {
  const [{ levels, seconds }, setProgress] = useState({ levels: Array<number>(BARS).fill(0), seconds: 0 });
  const recording = useRef<ReturnType<typeof record>>(null);
  const line = useRef<HTMLDivElement>(null);
  const end = useLatest(onEnd);
  const isDecided = useRef(false);
  const keep = useLatest((file: File) => !isDecided.current && seconds >= SHORTEST_SECONDS && onInterrupted(file));
  useAskBeforeClosing();
  useEffect(() => {
    const started = record((level, seconds) =>
      setProgress(({ levels }) => ({ levels: [...levels.slice(1), level], seconds })),
    );
    recording.current = started;
    started.catch((error) => {
      toast(explain(error));
      end.current();
    });
    line.current?.querySelector("button")?.focus();
    return () =>
      void started.then(
        (stop) => stop().then(keep.current),
        () => {},
      );
  }, [end, keep]);
  function discard() {
    isDecided.current = true;
    onEnd();
  }
  async function finish() {
    isDecided.current = true;
    const stop = await recording.current;
    if (stop) onRecorded(await stop());
    onEnd();
  }
  return (
    <div class="composer-line recorder" ref={line}>
      <Button icon={Trash2} label="Discard the recording" onClick={discard} />
      <span class="recording-time" role="timer">
        {duration(Math.floor(seconds))}
      </span>
      <Waveform levels={levels} played={1} />
      <Button
        kind="primary"
        icon={SendHorizontal}
        label="Send voice note"
        disabled={seconds < SHORTEST_SECONDS}
        onClick={finish}
      />
    </div>
  );
}
