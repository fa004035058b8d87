import type { Message } from "@hubbub/sdk";
import { preview } from "../chats/describe.ts";
import { classes, fullTime } from "../lib/format.ts";
import { RichText } from "../ui/rich-text.tsx";

/** The back end's own words, which may count as unread. Other system messages only record an event. */
export const isNotice = ({ system_event }: Message) => system_event?.event === "notice";

export const SystemRow = ({ message }: { message: Message }) => (
  <p
    class={classes("note", isNotice(message) && "from-back-end")}
    title={fullTime(message.created_at)}
    data-seq={message.seq}
    data-row
  >
    <RichText text={preview(message)} entities={isNotice(message) ? message.entities : null} />
  </p>
);
