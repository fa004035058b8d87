import type { Needs } from "../lib/offered.ts";

const TO_CONNECT = ["call.ice_servers", "call.signal", "call.leave"] as const;

export const TO_CALL: Needs = ["call.start", ...TO_CONNECT];
export const TO_ANSWER: Needs = ["call.accept", ...TO_CONNECT];
export const TO_TEST: Needs = ["call.test", ...TO_CONNECT];
