import { Phone } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { client, isOnline, live } from "../account/session.ts";
import { chatName } from "../chats/describe.ts";
import { isOffered } from "../lib/offered.ts";
import { Button } from "../ui/buttons.tsx";
import { toast } from "../ui/toasts.tsx";
import { TO_ANSWER } from "./needs.ts";

/** In `sessionStorage`, which only a reload of this tab finds. */
const KEY = "hubbub.web.call";

/** A call's media ends with its page. On every screen, this offers the way back in. */
export function Rejoin() {
  const [leftId, setLeftId] = useState(() => sessionStorage.getItem(KEY));
  const active = live("activeCall");
  const call = live("calls").get(leftId ?? "");
  const hasEnded = !!leftId && isOnline.value && !call;
  const callId = active?.chatId ? active.callId : leftId;
  useEffect(() => (callId ? sessionStorage.setItem(KEY, callId) : sessionStorage.removeItem(KEY)), [callId]);
  useEffect(() => {
    if (hasEnded) toast("The call that you were in has ended.");
    if (hasEnded || active) setLeftId(null);
  }, [hasEnded, active]);
  if (!call || active || !isOffered(TO_ANSWER)) return null;
  const chat = live("chats").get(call.chat_id);
  async function leave() {
    await client()
      .call("call.leave", { call_id: leftId ?? "" })
      .catch(() => {}); // its place may have lapsed
    setLeftId(null);
  }
  return (
    <div class="strip wrap" role="alert">
      <Phone class="accent" />
      <span class="grow">Reloading took you out of the call{chat && ` with ${chatName(chat)}`}.</span>
      <Button kind="primary" onClick={() => client().calls.accept(call.call_id)}>
        Rejoin
      </Button>
      <Button onClick={leave}>Leave</Button>
    </div>
  );
}
