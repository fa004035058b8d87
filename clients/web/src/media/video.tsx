import type { Attachment } from "@hubbub/sdk";
import type { RefObject, VideoHTMLAttributes } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { client } from "../account/session.ts";

/** Streams the ladder of renditions where the browser can, and otherwise plays the plain file. */
function attach(video: HTMLVideoElement, url: string, manifestUrl: string | null): () => void {
  let isAttached = true;
  let release = () => {};
  const playPlain = () => {
    release();
    if (isAttached) video.src = client().fileUrl(url);
  };
  async function stream(manifest: string) {
    const { default: Hls } = await import("hls.js/light");
    if (!isAttached || !Hls.isSupported()) return playPlain();
    const hls = new Hls({ enableWorker: false, capLevelToPlayerSize: true });
    release = () => {
      release = () => {};
      hls.destroy();
    };
    hls.on(Hls.Events.ERROR, (_, { fatal }) => fatal && playPlain());
    hls.loadSource(client().fileUrl(manifest));
    hls.attachMedia(video);
  }
  if (manifestUrl) stream(manifestUrl).catch(playPlain);
  else playPlain();
  return () => {
    isAttached = false;
    release();
  };
}

type Props = { file: Attachment; element?: RefObject<HTMLVideoElement | null> } & Pick<
  VideoHTMLAttributes<HTMLVideoElement>,
  "controls" | "loop" | "muted" | "onEnded" | "onPlaying" | "onTimeUpdate"
>;

export function Video({ file, element, ...rest }: Props) {
  const own = useRef<HTMLVideoElement>(null);
  const ref = element ?? own;
  const [poster] = useState(() => client().fileUrl(file.preview_url));
  useEffect(() => (ref.current ? attach(ref.current, file.url, file.manifest_url) : undefined), [ref, file.url, file.manifest_url]);
  return <video ref={ref} class="picture" poster={poster} autoplay playsInline {...rest} />;
}
