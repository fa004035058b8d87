import type { Post } from "@hubbub/sdk";
import { Repeat2, SquarePen, Undo2 } from "lucide-preact";
import { call } from "../cache/mutations.ts";
import { useFetched } from "../cache/queries.ts";
import { isMe } from "../chats/describe.ts";
import { compact } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { useRetryKey } from "../lib/retry-key.ts";
import { openDialog } from "../ui/dialogs.tsx";
import { MenuButton, type MenuItems } from "../ui/menu.tsx";
import { toast } from "../ui/toasts.tsx";
import { isBareRepost, isForSome, originalOf } from "./describe.ts";
import { viewPost } from "./links.ts";
import { PostComposer } from "./post-composer.tsx";

const OWN_POSTS = { user_id: "me", limit: 50 };
const OWN_POSTS_FRESH_MS = 60_000;

/** For good, since there is nothing in it to restore, unless people have responded to it. */
export const undoRepost = ({ post_id, comment_count, like_count }: Post) => ({
  label: "Undo repost",
  icon: Undo2,
  needs: "post.delete" as const,
  run: () => call("post.delete", { post_id, forever: !comment_count && !like_count }),
});

/** A post does not say who has reposted it, so one's own latest are looked through. All cards share the request. */
function useOwnRepost({ post_id, repost_count }: Post): Post | undefined {
  const own = useFetched("post.list", OWN_POSTS, { enabled: repost_count > 0, staleTime: OWN_POSTS_FRESH_MS });
  if (!repost_count) return undefined;
  return own.value?.posts.find((post) => post.repost_of_id === post_id && isBareRepost(post));
}

function Reposts({ original, shownIn }: { original: Post; shownIn: Post }) {
  const found = useOwnRepost(original);
  const own = shownIn !== original && isMe(shownIn.user) ? shownIn : found;
  const retryKey = useRetryKey();
  async function repost() {
    const input = { repost_of_id: original.post_id };
    const made = await call("post.create", { ...input, idempotency_key: retryKey.of(input) });
    retryKey.renew();
    const undo = isOffered("post.delete") ? { ...undoRepost(made), label: "Undo" } : undefined;
    toast(isForSome(original) ? "Reposted. Only the original’s audience can see it." : "Reposted", undo);
  }
  const count = original.repost_count ? compact(original.repost_count) : null;
  const quote = <PostComposer repostOf={original} onPosted={(made) => toast("Reposted", viewPost(made))} />;
  const items: MenuItems = [
    own ? undoRepost(own) : { label: "Repost", icon: Repeat2, needs: "post.create", run: repost },
    { label: "Repost with a caption", icon: SquarePen, needs: "post.create", run: () => openDialog(quote) },
  ];
  return (
    <MenuButton
      kind="quiet"
      icon={Repeat2}
      label={count ? `Repost, ${count}` : "Repost"}
      class={own && "shared"}
      items={items}
    >
      {count}
    </MenuButton>
  );
}

/** On a repost that adds nothing, it acts on the original, as the server would. */
export function RepostButton({ post }: { post: Post }) {
  const original = isBareRepost(post) ? originalOf(post) : post;
  return original && <Reposts original={original} shownIn={post} />;
}
