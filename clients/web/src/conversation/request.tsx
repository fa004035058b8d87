import type { Chat } from "@hubbub/sdk";
import { call } from "../cache/mutations.ts";
import { chatName, isRequest } from "../chats/describe.ts";
import { navigate } from "../lib/router.tsx";
import { confirmBlock } from "../people/relationship.tsx";
import { Button } from "../ui/buttons.tsx";

/** Shown to both people while a chat is a message request. */
export function RequestNotice({ chat }: { chat: Chat }) {
  const { chat_id, peer } = chat;
  if (!chat.requested_of || chat.blocked || !peer) return null;
  if (!isRequest(chat))
    return <p class="strip soft">This is a message request. You can send five messages until it is accepted.</p>;
  const decline = () => call("chat.request.decline", { chat_id }).then(() => navigate("/chats"));
  return (
    <div class="strip wrap request">
      <span class="grow">{chatName(chat)} wants to chat, and can’t see that you’ve read this.</span>
      <span class="row-actions">
        <Button needs="chat.request.accept" kind="primary" onClick={() => call("chat.request.accept", { chat_id })}>
          Accept
        </Button>
        <Button needs="chat.request.decline" onClick={decline}>
          Decline
        </Button>
        <Button needs={["user.block", "chat.request.decline"]} onClick={() => confirmBlock(peer, decline)}>
          Block
        </Button>
      </span>
    </div>
  );
}
