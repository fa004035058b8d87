import { stored } from "../lib/stored.ts";

export const playsSounds = stored("sounds", true, "device");
let output: AudioContext | undefined;

function play(pitches: number[], seconds: number, volume: number) {
  if (!navigator.userActivation?.hasBeenActive) return; // browsers refuse sound until the first press
  output ??= new AudioContext();
  for (const [index, frequency] of pitches.entries()) {
    const start = output.currentTime + index * seconds * 0.5;
    const tone = new OscillatorNode(output, { frequency });
    const level = new GainNode(output, { gain: 0 });
    level.gain.setValueAtTime(0, start).linearRampToValueAtTime(volume, start + 0.015);
    level.gain.exponentialRampToValueAtTime(0.001, start + seconds);
    tone.connect(level).connect(output.destination);
    tone.start(start);
    tone.stop(start + seconds);
  }
}

export const chime = () => playsSounds.value && play([784, 1047], 0.22, 0.06);

/** Until the function that it returns is called. */
export function ring(direction: "incoming" | "outgoing"): () => void {
  const once = () => (direction === "incoming" ? play([659, 831, 988, 831, 988], 0.36, 0.14) : play([425], 1.4, 0.06));
  once();
  const timer = setInterval(once, 2600);
  return () => clearInterval(timer);
}
