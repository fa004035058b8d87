/** The screens of one post, and of the posts that share a group, a tag or a place. */

import { Hash, MapPin, Newspaper, SquarePen } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import { live } from "../account/session.ts";
import { useFetched, usePaged } from "../cache/queries.ts";
import { chatName, mayPost } from "../chats/describe.ts";
import { Button } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { Await, Empty } from "../ui/states.tsx";
import { PostCard } from "./post-card.tsx";
import { PostComposer } from "./post-composer.tsx";
import { PostList } from "./post-list.tsx";
import { ShowingComment } from "./thread-path.tsx";

export function SinglePost({ id }: { id: string }) {
  const found = useFetched("post.get", { post_id: id });
  return (
    <Page title="Post" back="/feed">
      <ShowingComment postId={id} commentId={useLocation().query.comment}>
        <Await loaded={found}>{(post) => <PostCard post={post} expanded />}</Await>
      </ShowingComment>
    </Page>
  );
}

export function GroupPosts({ chatId }: { chatId: string }) {
  const chat = live("chats").get(chatId);
  const posts = usePaged("post.group.list", { chat_id: chatId }, "posts");
  const write = chat && mayPost(chat) && (
    <Button
      needs="post.create"
      icon={SquarePen}
      label="New post"
      onClick={() => openDialog(<PostComposer groupId={chatId} />)}
    />
  );
  return (
    <Page title={chat ? `Posts in ${chatName(chat)}` : "A group’s posts"} back={`/chats/${chatId}`} actions={write}>
      <PostList posts={posts} empty={<Empty icon={Newspaper} title="No posts yet" hint="Only members see them." />} />
    </Page>
  );
}

export function TagPosts({ tag }: { tag: string }) {
  const posts = usePaged("hashtag.post.list", { tag }, "posts");
  return (
    <Page title={`#${tag}`} back="/feed">
      <PostList posts={posts} empty={<Empty icon={Hash} title="No posts with this tag" />} />
    </Page>
  );
}

export function PlacePosts({ id }: { id: string }) {
  const place = useFetched("location.get", { location_id: id });
  const posts = usePaged("location.post.list", { location_id: id }, "posts");
  return (
    <Page title={place.value?.name ?? "Place"} back="/feed">
      <PostList posts={posts} empty={<Empty icon={MapPin} title="No posts from here" />} />
    </Page>
  );
}
