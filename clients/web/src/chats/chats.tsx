import { MessageCircleOff, MessagesSquare } from "lucide-preact";
import { live } from "../account/session.ts";
import { Conversation } from "../conversation/conversation.tsx";
import { StrandedDraft, Unsent } from "../conversation/unsent.tsx";
import { isOffered } from "../lib/offered.ts";
import { rooted } from "../lib/root.ts";
import { Button } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { Empty } from "../ui/states.tsx";
import { ChatList, NotLoaded } from "./chat-list.tsx";
import { NewChat } from "./new-chat.tsx";

function OpenChat({ id }: { id: string }) {
  const chat = live("chats").get(id);
  if (chat) return <Conversation key={id} chat={chat} />;
  if (live("connection") !== "online") return <NotLoaded />; // it may be newer than what the device has
  return (
    <Empty
      icon={MessageCircleOff}
      title="You’re not in this chat"
      hint="You may have left or been removed, or it may have been deleted."
    >
      <div class="stranded">
        <Unsent chatId={id} />
        <StrandedDraft chatId={id} />
      </div>
      <a class="button" href={rooted("/chats")}>
        Back to chats
      </a>
    </Empty>
  );
}

export function Chats({ openId }: { openId?: string }) {
  return (
    <div class="chats" data-open={!!openId}>
      <ChatList openId={openId} />
      <div class="chat-pane">
        {openId ? (
          <OpenChat id={openId} />
        ) : (
          <Empty
            icon={MessagesSquare}
            title="Your conversations"
            hint={isOffered("chat.create") ? "Pick a chat, or start a new one." : "Pick a chat."}
          >
            <Button needs="chat.create" kind="primary" onClick={() => openDialog(<NewChat />)}>
              Start a chat
            </Button>
          </Empty>
        )}
      </div>
    </div>
  );
}
