import type { Post, UserCard } from "@hubbub/sdk";
import { ImagePlus } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { call, live } from "../account/session.ts";
import { chatName, mayPost } from "../chats/describe.ts";
import { useRetryKey } from "../lib/retry-key.ts";
import { FileButton, UploadTray } from "../media/upload-tray.tsx";
import { Uploads } from "../media/uploads.ts";
import { PeoplePicker } from "../people/picker.tsx";
import { FormDialog } from "../ui/dialogs.tsx";
import { Field, GrowingText, Select, Toggle } from "../ui/forms.tsx";
import { AUDIENCE_OPTIONS } from "./audiences.ts";

async function placeId(name: string, post?: Post) {
  if (name === post?.location?.name) return post.location.location_id;
  return name ? (await call("location.create", { name })).location_id : null;
}

/** Writes a post, or edits the one given. */
export function PostComposer({ post, onSaved }: { post?: Post; onSaved: (post: Post) => void }) {
  const [fields, setFields] = useState({
    caption: post?.caption ?? "",
    visibility: post?.visibility ?? "public",
    comments_disabled: post?.comments_disabled ?? false,
    likes_hidden: post?.likes_hidden ?? false,
  });
  const [groupId, setGroupId] = useState("");
  const [tagged, setTagged] = useState<UserCard[]>(post?.user_tags.map(({ user }) => user) ?? []);
  const [asReel, setAsReel] = useState(false);
  const [isTagging, setIsTagging] = useState(false);
  const uploads = useMemo(() => new Uploads(), []);
  useEffect(() => () => uploads.clear(), [uploads]);
  const retryKey = useRetryKey();
  const set = (changes: Partial<typeof fields>) => setFields({ ...fields, ...changes });
  const files = uploads.completed();
  const isOneVideo = files?.length === 1 && files[0]?.type === "video";
  const hasContent = !!(fields.caption.trim() || files?.length || post?.media.length);
  const groups = live("chatList")
    .filter((chat) => !chat.peer && mayPost(chat))
    .map((chat) => [chat.chat_id, chatName(chat)] as const);

  async function save({ place = "" }: Record<string, string>) {
    const user_tags = tagged.map(({ user_id }) => {
      const { x, y } = post?.user_tags.find(({ user }) => user.user_id === user_id) ?? {};
      return { user_id, x, y };
    });
    const shared = {
      ...fields,
      caption: fields.caption.trim(),
      user_tags,
      location_id: await placeId(place.trim(), post),
    };
    if (post) return onSaved(await call("post.update", { post_id: post.post_id, ...shared }));
    const input = {
      ...shared,
      caption: shared.caption || null,
      group_id: groupId || null,
      post_type: isOneVideo && asReel ? ("reel" as const) : null,
      attachment_ids: files?.map((file) => file.media_id),
    };
    onSaved(await call("post.create", { ...input, idempotency_key: retryKey.of(input) }));
  }
  return (
    <FormDialog
      title={post ? "Edit post" : "New post"}
      action={post ? "Save" : "Post"}
      disabled={!files || !hasContent}
      onSubmit={save}
    >
      <GrowingText
        class="tall"
        label="What’s new?"
        value={fields.caption}
        onChange={(caption) => set({ caption })}
        onPaste={(event) => post || uploads.takePasted(event)}
      />
      <UploadTray uploads={uploads} />
      {!post && (
        <FileButton
          icon={ImagePlus}
          label="Add photos or video"
          showsLabel
          accept="image/*,video/*,.heic"
          multiple
          onFiles={(added) => uploads.add(added)}
        />
      )}
      {isOneVideo && <Toggle label="Share as a reel" value={asReel} onChange={setAsReel} />}
      <Select
        label="Audience"
        options={AUDIENCE_OPTIONS}
        value={fields.visibility}
        onChange={(visibility) => set({ visibility })}
      />
      <details>
        <summary>More options</summary>
        <div class="form">
          <Field label="Place" name="place" defaultValue={post?.location?.name} />
          {!post && groups.length > 0 && (
            <Select
              label="Post in a group"
              options={[["", "No group"], ...groups]}
              value={groupId}
              onChange={setGroupId}
            />
          )}
          <Toggle
            label="Allow comments"
            value={!fields.comments_disabled}
            onChange={(on) => set({ comments_disabled: !on })}
          />
          <Toggle
            label="Show the number of likes"
            value={!fields.likes_hidden}
            onChange={(on) => set({ likes_hidden: !on })}
          />
        </div>
      </details>
      <details onToggle={(event) => setIsTagging(event.currentTarget.open)}>
        <summary>Tag people{tagged.length > 0 && ` (${tagged.length})`}</summary>
        <div class="form">{isTagging && <PeoplePicker chosen={tagged} onChange={setTagged} />}</div>
      </details>
    </FormDialog>
  );
}
