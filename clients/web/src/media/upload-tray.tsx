import { FileText, Film, type LucideIcon, Mic, RotateCw, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import { fileUrl } from "../account/session.ts";
import { explain } from "../lib/errors.ts";
import { useObjectUrl } from "../lib/hooks.ts";
import { Button } from "../ui/buttons.tsx";
import type { UploadItem, Uploads } from "./uploads.ts";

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

function Tile({ item, uploads }: { item: UploadItem; uploads: Uploads }) {
  const { file, attachment, error, sent } = item;
  const local = useObjectUrl(/^image\/(jpeg|png|webp|gif|avif)$/.test(file.type) ? file : undefined);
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
      {!attachment && !error && (
        <progress aria-label={`Uploading ${file.name}`} key={sent < 1} {...(sent < 1 && { value: sent })} />
      )}
      {!!error && (
        <Button class="again" icon={RotateCw} label={`Retry ${file.name}`} onClick={() => void uploads.start(item)} />
      )}
      <Button icon={X} label={`Remove ${file.name}`} onClick={() => uploads.remove(item)} />
    </div>
  );
}

export function UploadTray({ uploads }: { uploads: Uploads }) {
  const items = uploads.items.value;
  const failed = items.find(({ error }) => error);
  if (!items.length) return null;
  return (
    <div class="upload-tray">
      {items.map((item) => (
        <Tile key={item.id} item={item} uploads={uploads} />
      ))}
      {failed && (
        <p class="problem" role="alert">
          {failed.file.name}: {explain(failed.error)}
        </p>
      )}
    </div>
  );
}
