import type { CallState } from "@hubbub/sdk";

const UNANSWERED: Record<string, string> = { declined: "Declined", busy: "Busy", cancelled: "Cancelled" };

/** How a call that nobody answered went, for its caller. */
export const whyUnanswered = ({ end_reason }: Pick<CallState, "end_reason">) =>
  UNANSWERED[end_reason ?? ""] ?? "No answer";
