import type { Chat, Message } from "@hubbub/sdk";
import { ticks } from "@hubbub/sdk";
import { Check, CheckCheck, CircleAlert, Clock } from "lucide-preact";

const LOOKS = {
  pending: [Clock, "Sending"],
  failed: [CircleAlert, "Not sent"],
  sent: [Check, "Sent"],
  delivered: [CheckCheck, "Delivered"],
  read: [CheckCheck, "Read"],
} as const;
export type TickState = keyof typeof LOOKS;

export const ticksOf = (chat: Chat, message: Message): TickState => ticks(chat, message);

export function Ticks({ state }: { state: TickState }) {
  const [Icon, label] = LOOKS[state];
  return (
    <span class={`ticks ${state}`} role="img" aria-label={label} title={label}>
      <Icon />
    </span>
  );
}
