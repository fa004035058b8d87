import type { Attachment, Message } from "@hubbub/sdk";
import { ChevronLeft, ChevronRight, Download, FileText, Play, X } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { fileUrl } from "../account/session.ts";
import { useLiving } from "../chats/living.ts";
import { duration, fileSize } from "../lib/format.ts";
import { Button } from "../ui/buttons.tsx";
import { Modal, openDialog, useClose } from "../ui/dialogs.tsx";
import { downloadName } from "./file-names.ts";
import { Picture } from "./picture.tsx";
import { Video } from "./video.tsx";
import { VoiceNote } from "./voice-note.tsx";

const MOST_TILES = 4;

export const isVisual = ({ type }: Attachment) => type === "image" || type === "video";

/** What the files belong to. */
export interface Owner {
  /** The viewer shows a file only for as long as its message lasts. */
  messages?: Message[];
  postedAt?: string;
  onPlaying?: () => void;
}

function Lightbox({ files: all, first, owner }: { files: Attachment[]; first: Attachment; owner: Owner }) {
  const [file, setFile] = useState(first);
  const close = useClose();
  const living = useLiving(owner.messages ?? []);
  const messageOf = ({ media_id }: Attachment) =>
    living.find(({ attachments }) => attachments.some((each) => each.media_id === media_id));
  const files = owner.messages ? all.filter(messageOf) : all;
  const index = files.indexOf(file);
  const move = (step: number) => setFile(files.at((index + step) % files.length) ?? file);
  useLayoutEffect(() => void (index < 0 && close()), [index, close]);
  function onKeyDown({ key, target }: KeyboardEvent) {
    if (!(target instanceof HTMLVideoElement)) move({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0);
  }
  return (
    <Modal label="Viewer" class="stage lightbox" onKeyDown={onKeyDown}>
      <header class="line">
        <Button icon={X} label="Close" onClick={close} />
        <span class="grow">{files.length > 1 && `${index + 1} of ${files.length}`}</span>
        <a
          class="icon-button"
          href={fileUrl(file.url)}
          download={downloadName(file, messageOf(file)?.created_at ?? owner.postedAt)}
          aria-label="Download"
        >
          <Download />
        </a>
      </header>
      {file.type === "video" ? (
        <Video key={file.media_id} file={file} controls onPlaying={owner.onPlaying} />
      ) : (
        <Picture key={file.media_id} file={file} size="full" />
      )}
      {files.length > 1 && (
        <>
          <Button class="step previous" icon={ChevronLeft} label="Previous" onClick={() => move(-1)} />
          <Button class="step next" icon={ChevronRight} label="Next" onClick={() => move(1)} />
        </>
      )}
    </Modal>
  );
}

export function Thumbnail({
  files,
  index,
  small,
  owner,
  more = 0,
}: {
  files: Attachment[];
  index: number;
  small?: boolean;
  owner: Owner;
  more?: number;
}) {
  const file = files[index] as Attachment;
  return (
    <button
      type="button"
      class="thumbnail"
      onClick={() => openDialog(<Lightbox files={files} first={file} owner={owner} />)}
    >
      <Picture file={file} size={small ? "thumbnail" : "preview"} />
      {file.type === "video" && (
        <span class="play-mark">
          <Play />
          {duration((file.duration_ms ?? 0) / 1000)}
        </span>
      )}
      {more > 0 && <span class="more-mark">+{more}</span>}
    </button>
  );
}

/** Its shape is known before any picture has come, so nothing below it moves. */
function Gallery({ files, owner }: { files: Attachment[]; owner: Owner }) {
  const shown = files.slice(0, MOST_TILES);
  const [{ width, height }] = files as [Attachment];
  const ratio = files.length > 1 ? 1.4 : Math.min(2.2, Math.max(0.8, (width ?? 1) / (height ?? 1)));
  return (
    <div class="gallery" data-count={shown.length} style={{ aspectRatio: String(ratio) }}>
      {shown.map((file, index) => (
        <Thumbnail
          key={file.media_id}
          files={files}
          index={index}
          owner={owner}
          more={index === MOST_TILES - 1 ? files.length - MOST_TILES : 0}
        />
      ))}
    </div>
  );
}

function FileLink({ file }: { file: Attachment }) {
  return (
    <a class="line file" href={fileUrl(file.url)} download={file.file_name ?? ""}>
      <span class="icon-button">
        <FileText />
      </span>
      <span class="lines">
        <strong class="clip">{file.file_name ?? "File"}</strong>
        <span>{fileSize(file.size_bytes)}</span>
      </span>
    </a>
  );
}

export function Attachments({ files, owner = {} }: { files: readonly Attachment[]; owner?: Owner }) {
  const visual = files.filter(isVisual);
  return (
    <>
      {visual.length > 0 && <Gallery files={visual} owner={owner} />}
      {files
        .filter((file) => !isVisual(file))
        .map((file) =>
          file.type === "audio" ? (
            <VoiceNote key={file.media_id} file={file} />
          ) : (
            <FileLink key={file.media_id} file={file} />
          ),
        )}
    </>
  );
}
