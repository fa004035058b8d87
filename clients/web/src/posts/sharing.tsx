import type { Chat, Post } from "@hubbub/sdk";
import { Link, SendHorizontal, Undo2 } from "lucide-preact";
import { client } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { ChatPicker } from "../chats/chat-picker.tsx";
import { chatName } from "../chats/describe.ts";
import { isOffered } from "../lib/offered.ts";
import { openDialog } from "../ui/dialogs.tsx";
import type { MenuItems } from "../ui/menu.tsx";
import { copy, toast } from "../ui/toasts.tsx";
import { isForSome } from "./describe.ts";
import { linkTo } from "./links.ts";

/** The server only counts a share. Passing the post on is the app's part. */
export function shareOptions(post: Post): MenuItems {
  const { post_id } = post;
  const count = async () => isOffered("post.share") && call("post.share", { post_id });
  async function send(chat: Chat) {
    void client().outbox.send(chat.chat_id, linkTo(post));
    toast(`Sent to ${chatName(chat)}.${isForSome(post) ? " Only the post’s audience can open it." : ""}`);
    await count().catch(() => {}); // the link goes even from offline
  }
  return [
    {
      label: "Send in a chat",
      icon: SendHorizontal,
      needs: ["post.get", "message.send"],
      run: () => openDialog(<ChatPicker title="Send to" onPick={send} />),
    },
    { label: "Copy link", icon: Link, needs: "post.get", run: () => copy(linkTo(post)).then(count) },
    post.has_shared && {
      label: "Remove my share",
      icon: Undo2,
      needs: "post.unshare",
      run: () => call("post.unshare", { post_id }),
    },
  ];
}
