import { call, keepProfile, me, updateProfile } from "../account/session.ts";
import { AvatarEditor } from "../media/avatar-editor.tsx";
import { UserAvatar } from "../ui/avatar.tsx";
import { FormDialog } from "../ui/dialogs.tsx";
import { Field } from "../ui/forms.tsx";

export function EditProfile() {
  const own = me();
  function save({ username, ...texts }: Record<string, string>) {
    const cleared = Object.entries(texts).map(([name, text]) => [name, text.trim() || null]);
    return updateProfile({ username, ...Object.fromEntries(cleared) });
  }
  return (
    <FormDialog title="Edit profile" action="Save" onSubmit={save}>
      <AvatarEditor
        onChosen={(media_id) => call("user.avatar.put", { media_id }).then(keepProfile)}
        onRemove={own.profile_pic_url ? () => call("user.avatar.delete").then(keepProfile) : undefined}
      >
        <UserAvatar user={own} size={84} />
      </AvatarEditor>
      <Field label="Name" name="display_name" defaultValue={own.display_name} />
      <Field label="Username" name="username" defaultValue={own.username} autocapitalize="none" required />
      <Field label="Bio" name="bio" defaultValue={own.bio ?? ""} />
      <Field
        label="Status"
        name="status_text"
        defaultValue={own.status_text ?? ""}
        hint="Shown at the top of your chats."
      />
      <div class="line">
        <Field label="City" name="city" defaultValue={own.city ?? ""} />
        <Field label="Birthday" name="birth_date" type="date" defaultValue={own.birth_date ?? ""} />
      </div>
    </FormDialog>
  );
}
