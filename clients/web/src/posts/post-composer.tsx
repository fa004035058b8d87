import type { Post, UserCard } from "@hubbub/sdk";
import { ImagePlus } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { live } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { chatName, mayPost } from "../chats/describe.ts";
import { changed, rebased } from "../lib/changes.ts";
import { isOffered } from "../lib/offered.ts";
import { useRetryKey } from "../lib/retry-key.ts";
import { FileButton, PICTURES_AND_VIDEOS, UploadTray } from "../media/upload-tray.tsx";
import { pastedFiles, Uploads } from "../media/uploads.ts";
import { canFindPeople, PeoplePicker } from "../people/picker.tsx";
import { FormDialog } from "../ui/dialogs.tsx";
import { Field, GrowingText, Select, Toggle } from "../ui/forms.tsx";
import { useKeptText } from "../ui/kept-text.ts";
import { AUDIENCE_OPTIONS } from "./audiences.ts";
import { Original } from "./post-content.tsx";

async function placeId(name: string) {
  return name ? (await call("location.create", { name, unlisted: true })).location_id : null;
}

const taggedIn = (post: Post) => post.user_tags.map(({ user }) => user.user_id);

async function editedTags(post: Post, chosen: string[]) {
  if (chosen.join() === taggedIn(post).join()) return undefined;
  const latest = await call("post.get", { post_id: post.post_id });
  return rebased(taggedIn(post), chosen, taggedIn(latest)).map((user_id) => {
    const { x, y } = latest.user_tags.find(({ user }) => user.user_id === user_id) ?? {};
    return { user_id, x, y };
  });
}

const IN_A_GROUP = [
  ["public", "All its members"],
  ["friends", "Members who are friends"],
  ["close_friends", "Members who are close friends"],
] as const;

interface Props {
  /** To edit. */
  post?: Post;
  /** Given for a post that must go to a group: this one, or if empty one that is yet to be chosen. */
  groupId?: string;
  repostOf?: Post;
  onPosted?: (post: Post) => void;
}

export function PostComposer({ post, groupId: givenGroupId, repostOf, onPosted }: Props) {
  const [shown] = useState({
    caption: post?.caption ?? "",
    visibility: post?.visibility ?? "public",
    comments_disabled: post?.comments_disabled ?? false,
    likes_hidden: post?.likes_hidden ?? false,
  });
  const [caption, setCaption] = useKeptText(
    repostOf ? `repost ${repostOf.post_id}` : `post ${post?.post_id ?? "new"}`,
    shown.caption,
  );
  const [choices, setChoices] = useState(shown);
  const fields = { ...choices, caption };
  const [groupId, setGroupId] = useState(post?.group_id ?? givenGroupId ?? "");
  const needsGroup = givenGroupId !== undefined;
  const [tagged, setTagged] = useState<UserCard[]>(post?.user_tags.map(({ user }) => user) ?? []);
  const [asReel, setAsReel] = useState(false);
  const [isTagging, setIsTagging] = useState(false);
  const uploads = useMemo(() => new Uploads(), []);
  useEffect(() => () => uploads.clear(), [uploads]);
  const retryKey = useRetryKey();
  const set = (changes: Partial<typeof fields>) => setChoices({ ...choices, ...changes });
  const files = uploads.completed();
  const isOneVideo = files?.length === 1 && files[0]?.type === "video";
  const needsNoCaption = files?.length || repostOf || post?.media.length || post?.custom || post?.repost_of_id;
  const hasContent = !!(fields.caption.trim() || needsNoCaption);
  const groups = live("chatList")
    .filter((chat) => !chat.peer && mayPost(chat))
    .map((chat) => [chat.chat_id, chatName(chat)] as const);

  async function edit(post: Post, place: string, chosen: string[]) {
    const { post_id } = post;
    const edits = changed(shown, fields);
    const user_tags = await editedTags(post, chosen);
    const location_id = place === (post.location?.name ?? "") ? undefined : await placeId(place);
    if (!edits && !user_tags && location_id === undefined) return;
    await call("post.update", { post_id, ...edits, caption: edits?.caption?.trim(), user_tags, location_id });
  }
  async function save({ place = post?.location?.name ?? "" }: Record<string, string>) {
    const chosen = tagged.map(({ user_id }) => user_id);
    if (post) return edit(post, place.trim(), chosen);
    const input = {
      ...fields,
      caption: fields.caption.trim() || null,
      user_tags: chosen.map((user_id) => ({ user_id })),
      location_id: await placeId(place.trim()),
      group_id: groupId || null,
      repost_of_id: repostOf?.post_id,
      post_type: isOneVideo && asReel ? ("reel" as const) : null,
      attachment_ids: files?.map((file) => file.media_id),
    };
    const posted = await call("post.create", { ...input, idempotency_key: retryKey.of(input) });
    onPosted?.(posted);
  }
  const isForGroup = needsGroup || !!groupId;
  const whoSees = (
    <>
      {!post && (needsGroup || groups.length > 0) && (
        <Select
          label="Group"
          hint={groups.length ? undefined : "You’re not in a group that you can post in."}
          options={[["", needsGroup ? "Choose a group" : "None"], ...groups]}
          value={groupId}
          onChange={setGroupId}
        />
      )}
      <Select
        label="Audience"
        options={isForGroup ? IN_A_GROUP : AUDIENCE_OPTIONS}
        value={isForGroup && fields.visibility === "followers" ? "public" : fields.visibility}
        onChange={(visibility) => set({ visibility })}
      />
    </>
  );
  return (
    <FormDialog
      title={post ? "Edit post" : repostOf ? "Repost" : "New post"}
      action={post ? "Save" : "Post"}
      disabled={!files || !hasContent || (needsGroup && !groupId)}
      hasWork={uploads.items.value.length > 0 || caption !== shown.caption || undefined}
      footer={whoSees}
      onSubmit={save}
    >
      <GrowingText
        class="tall"
        label="What’s new?"
        value={fields.caption}
        onChange={setCaption}
        onPaste={(event) => post || pastedFiles(event, (pasted) => uploads.add(pasted))}
      />
      {repostOf && <Original post={repostOf} />}
      <UploadTray uploads={uploads} />
      {!post && (
        <FileButton
          icon={ImagePlus}
          label="Add photos or video"
          showsLabel
          accept={PICTURES_AND_VIDEOS}
          multiple
          onFiles={(added) => uploads.add(added)}
        />
      )}
      {isOneVideo && !repostOf && <Toggle label="Share as a reel" value={asReel} onChange={setAsReel} />}
      <details>
        <summary>More options</summary>
        <div class="form">
          {isOffered("location.create") && <Field label="Place" name="place" defaultValue={post?.location?.name} />}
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
      {canFindPeople() && (
        <details onToggle={(event) => setIsTagging(event.currentTarget.open)}>
          <summary>Tag people{tagged.length > 0 && ` (${tagged.length})`}</summary>
          <div class="form">{isTagging && <PeoplePicker chosen={tagged} onChange={setTagged} />}</div>
        </details>
      )}
    </FormDialog>
  );
}
