import type { Attachment, OperationName } from "@hubbub/sdk";
import { Camera } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { client } from "../account/session.ts";
import { NOT_A_PICTURE } from "../lib/errors.ts";
import { isOffered } from "../lib/offered.ts";
import { Button } from "../ui/buttons.tsx";
import { attempt } from "../ui/toasts.tsx";
import { FileButton, PICTURES } from "./upload-tray.tsx";

interface Props {
  needs: { put: OperationName; remove: OperationName };
  onChosen: (picture: Attachment) => unknown;
  /** Given while there is a picture to remove. */
  onRemove?: () => unknown;
  onBusy?: (isUploading: boolean) => void;
  children: ComponentChildren;
}

export function AvatarEditor({ needs, onChosen, onRemove, onBusy, children }: Props) {
  const [busy, setBusy] = useState(false);
  async function upload([file]: File[]) {
    setBusy(true);
    onBusy?.(true);
    await attempt(async () => {
      const picture = file && (await client().upload(file)).attachment;
      if (picture?.type !== "image") throw new Error(NOT_A_PICTURE);
      await onChosen(picture);
    });
    setBusy(false);
    onBusy?.(false);
  }
  return (
    <div class="avatar-editor">
      {children}
      {isOffered(needs.put) && (
        <FileButton icon={Camera} label="Change picture" accept={PICTURES} busy={busy} onFiles={upload} />
      )}
      {onRemove && (
        <Button needs={needs.remove} kind="quiet" onClick={onRemove}>
          Remove picture
        </Button>
      )}
    </div>
  );
}
