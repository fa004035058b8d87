import type { Call, CallState } from "@hubbub/sdk";
import { Phone, PhoneOff, Video } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { client, live } from "../account/session.ts";
import { useRinging } from "../activity/alerts.tsx";
import { isOffered } from "../lib/offered.ts";
import { UserAvatar } from "../ui/avatar.tsx";
import { Button } from "../ui/buttons.tsx";
import { CallScreen } from "./call-screen.tsx";
import { TO_ANSWER } from "./needs.ts";
import { Rejoin } from "./rejoin.tsx";

function IncomingCall({ call }: { call: CallState }) {
  const ref = useRef<HTMLDialogElement>(null);
  const { call_id, call_type } = call;
  const caller = call.participants.find(({ user }) => user.user_id === call.initiator_id)?.user;
  const group = live("chats").get(call.chat_id)?.title;
  useRinging(call.chat_id);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.focus(); // not a button, or someone in the middle of typing would answer by accident
    return () => dialog?.close();
  }, []);
  const decline = () => client().calls.decline(call_id);
  async function accept(video: boolean) {
    await client().state.activeCall?.leave();
    await client().calls.accept(call_id, { video });
  }
  return (
    <dialog
      ref={ref}
      class="incoming"
      aria-label="Incoming call"
      tabIndex={-1}
      onCancel={() => decline().catch(() => {})}
    >
      {caller && <UserAvatar user={caller} size={96} />}
      <h2>{caller?.display_name}</h2>
      <p class="soft">
        Incoming {call_type === "video" ? "video" : "voice"} call{group && ` in ${group}`}
      </p>
      <div class="call-controls">
        <Button kind="danger" icon={PhoneOff} needs="call.decline" label="Decline" onClick={decline} />
        {call_type === "video" && <Button icon={Phone} label="Answer without video" onClick={() => accept(false)} />}
        <Button
          class="answer"
          icon={call_type === "video" ? Video : Phone}
          label="Answer"
          onClick={() => accept(call_type === "video")}
        />
      </div>
    </dialog>
  );
}

export function CallLayer() {
  const active: Call | null = live("activeCall");
  const [incoming] = live("incomingCalls");
  return (
    <>
      <Rejoin />
      {active && <CallScreen key={active.callId} call={active} />}
      {incoming && isOffered(TO_ANSWER) && <IncomingCall key={incoming.call_id} call={incoming} />}
    </>
  );
}
