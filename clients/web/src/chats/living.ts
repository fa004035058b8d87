/** Copies of messages outside a timeline, which must go when their messages do. */

import type { Message } from "@hubbub/sdk";
import { useEffect, useState } from "preact/hooks";
import { live, useEvent } from "../account/session.ts";
import { useFetched } from "../cache/queries.ts";
import { now } from "../lib/clock.ts";
import { codeOf } from "../lib/errors.ts";

const LONGEST_WAIT_MS = 10_000;

/** Those that have neither been deleted nor disappeared. */
export function useLiving(messages: readonly Message[]): Message[] {
  const [deletedIds, setDeletedIds] = useState<string[]>([]);
  const [, redraw] = useState({});
  useEvent("entry", ({ kind, message }) => {
    const isShown = kind === "delete" && messages.some(({ message_id }) => message_id === message?.message_id);
    if (isShown && message) setDeletedIds((ids) => [...ids, message.message_id]);
  });
  const endOf = ({ expires_at }: Message) => (expires_at ? Date.parse(expires_at) : Number.POSITIVE_INFINITY);
  const living = messages.filter(
    (each) => !each.deleted_at && !deletedIds.includes(each.message_id) && endOf(each) > now(),
  );
  const nextEnd = Math.min(...living.map(endOf));
  useEffect(() => {
    if (!Number.isFinite(nextEnd)) return;
    const timer = setTimeout(() => redraw({}), Math.min(nextEnd - now(), LONGEST_WAIT_MS));
    return () => clearTimeout(timer);
  });
  return living;
}

/** From the chat's timeline, or else from the server. Null if it has gone, and undefined while that is not known. */
export function useMessage(chat_id: string, message_id: string): Message | null | undefined {
  const timeline = live("timelines").get(chat_id);
  const shown = timeline?.messages.find((message) => message.message_id === message_id);
  const { value, error } = useFetched(
    "message.get",
    { chat_id, message_id },
    { enabled: !!timeline?.loaded && !shown },
  );
  const message = shown ?? value;
  const [living] = useLiving(message ? [message] : []);
  return living ?? (message || codeOf(error) === "not_found" ? null : undefined);
}
