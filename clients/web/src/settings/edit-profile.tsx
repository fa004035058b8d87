import type { Attachment } from "@hubbub/sdk";
import { useState } from "preact/hooks";
import { me } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { changed } from "../lib/changes.ts";
import { AvatarEditor } from "../media/avatar-editor.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { FormDialog } from "../ui/dialogs.tsx";
import { Field } from "../ui/forms.tsx";

export function EditProfile() {
  const own = me();
  const [shown] = useState<Record<string, string>>({
    display_name: own.display_name,
    username: own.username,
    bio: own.bio ?? "",
    status_text: own.status_text ?? "",
    city: own.city ?? "",
    birth_date: own.birth_date ?? "",
  });
  /** Null to have none. Like the fields, it changes only on saving. */
  const [picture, setPicture] = useState<Attachment | null>();
  const [isUploading, setIsUploading] = useState(false);
  const pictureUrl = picture === undefined ? own.profile_pic_url : (picture?.thumbnail_url ?? null);
  async function save(fields: Record<string, string>) {
    // An input drops the line breaks of what it is given.
    const given = Object.entries(shown).map(([name, text]) => [name, text.replace(/[\r\n]/g, "")]);
    const edits = Object.entries(changed<typeof shown>(Object.fromEntries(given), fields) ?? {});
    if (edits.length)
      await call("user.update", Object.fromEntries(edits.map(([name, text]) => [name, text?.trim() || null])));
    if (picture) await call("user.avatar.put", { media_id: picture.media_id });
    else if (picture === null) await call("user.avatar.delete");
  }
  return (
    <FormDialog
      title="Edit profile"
      action="Save"
      disabled={isUploading}
      hasWork={!!picture || isUploading || undefined}
      onSubmit={save}
    >
      <AvatarEditor
        needs={{ put: "user.avatar.put", remove: "user.avatar.delete" }}
        onChosen={setPicture}
        onBusy={setIsUploading}
        onRemove={pictureUrl ? () => setPicture(null) : undefined}
      >
        <UserAvatar user={{ ...own, profile_pic_url: pictureUrl }} size={84} />
      </AvatarEditor>
      <Field label="Name" name="display_name" defaultValue={shown.display_name} />
      <Field label="Username" name="username" defaultValue={shown.username} autocapitalize="none" required />
      <Field label="Bio" name="bio" defaultValue={shown.bio} />
      <Field
        label="Status"
        name="status_text"
        defaultValue={shown.status_text}
        hint="Shown at the top of your chats."
      />
      <div class="line">
        <Field label="City" name="city" defaultValue={shown.city} />
        <Field label="Birthday" name="birth_date" type="date" defaultValue={shown.birth_date} />
      </div>
    </FormDialog>
  );
}
