import type { CallState } from "@hubbub/sdk";
import {
  AudioLines,
  type LucideIcon,
  Phone,
  PhoneIncoming,
  PhoneMissed,
  PhoneOff,
  PhoneOutgoing,
  Video,
} from "lucide-preact";
import { client, live, me } from "../account/session.ts";
import { usePaged } from "../cache/queries.ts";
import { ChatAvatar } from "../chats/chat-avatar.tsx";
import { chatName, isMe, mayPost } from "../chats/describe.ts";
import { classes, clockTime, dayName, duration } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { rooted } from "../lib/root.ts";
import { Button } from "../ui/buttons.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { announceEnd } from "./call-screen.tsx";
import { TO_CALL, TO_TEST } from "./needs.ts";
import { whyUnanswered } from "./outcome.ts";

/** A call to someone who is busy has ended before it has a screen. */
export const startCall = (chatId: string, video: boolean) => client().calls.start(chatId, { video }).then(announceEnd);

function outcomeOf(call: CallState): [LucideIcon, string] {
  if (call.initiator_id === me().user_id) {
    return call.ended_at && call.duration_seconds === null
      ? [PhoneOff, whyUnanswered(call)]
      : [PhoneOutgoing, "Outgoing"];
  }
  const own = call.participants.find(({ user }) => isMe(user))?.state;
  if (own === "declined") return [PhoneOff, "You declined"];
  return own === "missed" || own === "busy" ? [PhoneMissed, "Missed"] : [PhoneIncoming, "Incoming"];
}

function PastCall({ call }: { call: CallState }) {
  const chat = live("chats").get(call.chat_id);
  const [Icon, direction] = outcomeOf(call);
  const wasMissed = Icon === PhoneMissed;
  const isVideo = call.call_type === "video";
  const facts = [
    direction,
    `${dayName(call.started_at)}, ${clockTime(call.started_at)}`,
    call.duration_seconds !== null && duration(call.duration_seconds),
  ];
  return (
    <div class="row past-call">
      <a class="line grow" href={rooted(`/chats/${call.chat_id}`)}>
        {chat && <ChatAvatar chat={chat} size={44} />}
        <span class="lines">
          <strong class={classes("clip", wasMissed && "alarming")}>
            {chat ? chatName(chat) : "A group you have left"}
          </strong>
          <small class="line">
            <Icon />
            <span class="clip">{facts.filter(Boolean).join(" · ")}</span>
          </small>
        </span>
      </a>
      {chat && mayPost(chat) && (
        <Button
          needs={TO_CALL}
          icon={isVideo ? Video : Phone}
          label={`Call ${chatName(chat)}`}
          onClick={() => startCall(call.chat_id, isVideo)}
        />
      )}
    </div>
  );
}

export function CallHistory() {
  const calls = usePaged("call.list", {}, "calls");
  return (
    <Page title="Calls">
      {isOffered(TO_TEST) && (
        <div class="card row">
          <span class="empty-icon test-call">
            <AudioLines />
          </span>
          <span class="lines grow">
            <strong>Check your devices</strong>
            <small>The server plays your sound and picture back.</small>
          </span>
          <Button kind="primary" onClick={() => client().calls.test({ video: true })}>
            Test call
          </Button>
        </div>
      )}
      <Section needs="call.list" title="Recent">
        <PagedList
          paged={calls}
          empty={
            <Empty
              icon={Phone}
              title="No calls yet"
              hint={isOffered(TO_CALL) ? "Start one from the top of any chat." : undefined}
            />
          }
        >
          {(call) => <PastCall key={call.call_id} call={call} />}
        </PagedList>
      </Section>
    </Page>
  );
}
