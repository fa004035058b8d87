export interface MediaOptions {
  /** Whether the camera starts on. */
  video?: boolean | undefined;
  microphone?: MediaTrackConstraints | undefined;
  camera?: MediaTrackConstraints | undefined;
}

type Source = "microphone" | "camera" | "screen";

/** This person's microphone, camera and screen. A camera that is off is released, so that its light goes out. */
export class LocalMedia {
  /** Names one stream to the peers, whichever tracks are being sent. */
  readonly outgoing = new MediaStream();
  onChange = () => {};
  readonly #tracks = new Map<Source, MediaStreamTrack>();
  readonly #constraints = new Map<Source, MediaTrackConstraints>();
  /** Lets a later wish overtake a permission prompt that is still open. */
  readonly #wishes = new Map<Source, symbol>();
  #muted = false;

  /** Without a working camera the call goes on with sound alone. */
  static async open({ video, microphone = {}, camera = {} }: MediaOptions): Promise<LocalMedia> {
    const soundAlone = () => devices().getUserMedia({ audio: microphone });
    const stream = await (video
      ? devices().getUserMedia({ audio: microphone, video: camera }).catch(soundAlone)
      : soundAlone());
    const media = new LocalMedia();
    media.#constraints.set("microphone", microphone).set("camera", camera);
    for (const track of stream.getTracks()) {
      media.#hold(track.kind === "audio" ? "microphone" : "camera", track);
    }
    return media;
  }

  get muted(): boolean {
    return this.#muted;
  }

  track(source: Source): MediaStreamTrack | null {
    return this.#tracks.get(source) ?? null;
  }

  /** What the peers get. A shared screen takes the camera's place. */
  sent(kind: string): MediaStreamTrack | null {
    return kind === "audio" ? this.track("microphone") : (this.track("screen") ?? this.track("camera"));
  }

  setMuted(muted: boolean): void {
    this.#muted = muted;
    const microphone = this.track("microphone");
    if (microphone) microphone.enabled = !muted;
    this.onChange();
  }

  async start(source: Source, constraints?: MediaTrackConstraints): Promise<void> {
    if (this.#tracks.has(source) && !constraints) return;
    // Phones open one camera at a time.
    if (source === "camera") this.stop(source);
    const wish = Symbol();
    this.#wishes.set(source, wish);
    const [track] = (await capture(source, constraints ?? this.#constraints.get(source) ?? {})).getTracks();
    if (!track || this.#wishes.get(source) !== wish) return track?.stop();
    if (constraints) this.#constraints.set(source, constraints);
    this.#hold(source, track);
  }

  stop(source: Source): void {
    this.#wishes.delete(source);
    this.#tracks.get(source)?.stop();
    if (this.#tracks.delete(source)) this.onChange();
  }

  close(): void {
    this.onChange = () => {};
    for (const source of ["microphone", "camera", "screen"] as const) this.stop(source);
  }

  #hold(source: Source, track: MediaStreamTrack): void {
    this.#tracks.get(source)?.stop();
    this.#tracks.set(source, track);
    if (source === "microphone") track.enabled = !this.#muted;
    if (source === "screen") track.contentHint = "detail";
    // Unplugged, or stopped with the browser's own button.
    track.addEventListener("ended", () => {
      if (this.#tracks.get(source) !== track) return;
      this.stop(source);
      if (source === "microphone") this.start(source, {}).catch(() => this.setMuted(true));
    });
    this.onChange();
  }
}

function devices(): MediaDevices {
  if (globalThis.navigator?.mediaDevices) return navigator.mediaDevices;
  throw new DOMException("Calls need a browser, and a page served over HTTPS or from localhost.", "NotSupportedError");
}

function capture(source: Source, constraints: MediaTrackConstraints): Promise<MediaStream> {
  if (source === "screen") return devices().getDisplayMedia({ video: constraints });
  return devices().getUserMedia(source === "camera" ? { video: constraints } : { audio: constraints });
}
