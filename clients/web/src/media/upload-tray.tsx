import type { Attachment } from "@hubbub/sdk";
import { FileText, Film, type LucideIcon, Mic, RotateCw, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import { fileUrl } from "../account/session.ts";
import { explain } from "../lib/errors.ts";
import { useObjectUrl } from "../lib/hooks.ts";
import { isOffered } from "../lib/offered.ts";
import { Button } from "../ui/buttons.tsx";
import { TO_UPLOAD } from "./needs.ts";
import type { UploadItem, Uploads } from "./uploads.ts";

// With the endings that some systems know no type for.
export const PICTURES = "image/*,.heic,.heif,.hif,.avif,.tif,.tiff,.jp2,.j2k,.tga,.pcx,.qoi,.ppm,.pgm,.pbm,.sgi,.ras";
export const PICTURES_AND_VIDEOS = `${PICTURES},video/*,.mkv,.3gp,.3g2,.wmv,.asf,.flv,.ts,.mts,.m2ts,.vob,.mxf,.dv`;

interface FileButtonProps {
  icon: LucideIcon;
  label: string;
  showsLabel?: boolean;
  accept?: string;
  multiple?: boolean;
  disabled?: boolean;
  busy?: boolean;
  onFiles: (files: File[]) => unknown;
}

export function FileButton({ label, showsLabel, accept, multiple, onFiles, ...button }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  function take(field: HTMLInputElement) {
    const files = [...(field.files ?? [])];
    field.value = ""; // so that the same file can be picked again
    if (files.length) onFiles(files);
  }
  if (!isOffered(TO_UPLOAD)) return null;
  return (
    <>
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        onChange={(event) => take(event.currentTarget)}
      />
      <Button {...button} label={label} onClick={() => input.current?.click()}>
        {showsLabel ? label : undefined}
      </Button>
    </>
  );
}

interface TileState {
  id: string;
  file: File;
  /** From 0 to 1 while it goes up. */
  sent: number | null;
  attachment?: Attachment | null;
  error?: unknown;
}

interface Actions {
  onRemove?: (id: string) => void;
  onRetry?: (id: string) => void;
}

function Tile({ tile: { id, file, attachment, error, sent }, onRemove, onRetry }: Actions & { tile: TileState }) {
  const local = useObjectUrl(file.size && /^image\/(jpeg|png|webp|gif|avif|bmp)$/.test(file.type) ? file : undefined);
  const picture = error ? undefined : (local ?? fileUrl(attachment?.thumbnail_url));
  const Icon = file.type.startsWith("audio") ? Mic : file.type.startsWith("video") ? Film : FileText;
  return (
    <div class="tile" title={file.name}>
      {picture ? (
        <img src={picture} alt={file.name} />
      ) : (
        <>
          <Icon />
          <small class="clip">{file.name}</small>
        </>
      )}
      {!attachment && !error && sent !== null && (
        <progress aria-label={`Uploading ${file.name}`} key={sent < 1} {...(sent < 1 && { value: sent })} />
      )}
      {!!error && onRetry && (
        <Button class="again" icon={RotateCw} label={`Retry ${file.name}`} onClick={() => onRetry(id)} />
      )}
      {onRemove && <Button icon={X} label={`Remove ${file.name}`} onClick={() => onRemove(id)} />}
    </div>
  );
}

export function Tray({ tiles, ...actions }: Actions & { tiles: TileState[] }) {
  const failed = tiles.find(({ error }) => error);
  if (!tiles.length) return null;
  return (
    <div class="upload-tray">
      {tiles.map((tile) => (
        <Tile key={tile.id} tile={tile} {...actions} />
      ))}
      {failed && (
        <p class="problem" role="alert">
          {failed.file.name}: {explain(failed.error)}
        </p>
      )}
    </div>
  );
}

export function UploadTray({ uploads }: { uploads: Uploads }) {
  const tiles = uploads.items.value;
  const on = (act: (item: UploadItem) => unknown) => (id: string) => tiles.filter((item) => item.id === id).map(act);
  return (
    <Tray tiles={tiles} onRemove={on((item) => uploads.remove(item))} onRetry={on((item) => uploads.start(item))} />
  );
}
