import type { Chat, ChatEntry, MemberMarks, Message } from "../generated/types.ts";
import { patched } from "../util/store.ts";
import type { Stretch } from "./messages.ts";
import { advanced, isUnread, needsServer, withOwnState } from "./summary.ts";

/** Enough to bridge the moment that a Chat spends in transit. */
const RECENT_ENTRIES = 64;

export interface StoredReplica {
  chat: Chat;
  position: number;
  pendingRead: number;
  unseenUntil: number;
}

/**
 * The client's copy of one Chat. No I/O.
 * The server's copies and the log's entries overtake one another, and it ends in the same state whichever comes first.
 */
export class Replica {
  /** The highest seq up to which every entry has been applied. `chat.head_seq` may be ahead of it. */
  position: number;
  /** Only the server can say what the Chat is now. */
  stale = false;
  /** The same, for the others' marks alone. */
  ticksStale = false;
  /** Tells whether a mark has moved since a copy was asked for. */
  marksHeard = 0;
  /** A read mark that is shown before the server has confirmed it. */
  pendingRead = 0;
  readonly #userId: string;
  readonly #marks = new Map<string, MemberMarks>();
  #recent: ChatEntry[] = [];
  #chat: Chat;
  /** Messages up to here are from before the client knew the chat, and have been neither handed on nor stored. */
  #unseenUntil: number;

  constructor(chat: Chat, position: number, userId: string) {
    this.#chat = chat;
    this.position = position;
    this.#userId = userId;
    this.#unseenUntil = chat.unread_count && position >= chat.joined_seq ? position : 0;
  }

  static restored({ chat, position, pendingRead, unseenUntil }: StoredReplica, userId: string): Replica {
    // One that was stored before chats had a `joined_seq` began at its `first_seq`.
    const replica = new Replica({ ...chat, joined_seq: chat.joined_seq ?? chat.first_seq }, position, userId);
    replica.pendingRead = pendingRead;
    replica.#unseenUntil = unseenUntil;
    return replica;
  }

  get stored(): StoredReplica {
    const { position, pendingRead } = this;
    return { chat: this.#chat, position, pendingRead, unseenUntil: this.#unseenUntil };
  }

  /** A mark covers all that is before it, so it cannot pass a message that this client has never had. */
  get owesDeliveredMark(): boolean {
    const { unread_count, delivered_seq, read_seq } = this.#chat;
    const hasAll = Math.max(delivered_seq, read_seq) >= this.#unseenUntil;
    return unread_count > 0 && this.position > delivered_seq && hasAll;
  }

  /** As far as the server has confirmed it. */
  get confirmed(): Chat {
    return this.#chat;
  }

  get shown(): Chat {
    const chat = this.#chat;
    if (this.pendingRead <= chat.read_seq) return chat;
    const later = this.#entriesBetween(this.pendingRead, chat.head_seq);
    if (!later) return { ...chat, read_seq: this.pendingRead };
    const unread = later.flatMap(({ kind, message }) =>
      kind === "message" && message && isUnread(message, this.pendingRead, this.#userId) ? [message] : [],
    );
    const unread_mentions = unread.filter((message) => message.mention_ids?.includes(this.#userId)).length;
    return { ...chat, read_seq: this.pendingRead, unread_count: unread.length, unread_mentions };
  }

  /** The entry must be the one after `position`. */
  apply(entry: ChatEntry): void {
    this.position = entry.seq;
    this.#recent = [...this.#recent.slice(1 - RECENT_ENTRIES), entry];
    if (entry.kind === "members" || entry.blocked !== undefined) this.#marks.clear();
    if (entry.seq > this.#chat.head_seq) this.#advance(entry);
  }

  /** Takes a copy from the server, and adds what has happened since it was made. */
  adopt(copy: Chat): void {
    const held = this.#chat;
    const since = this.#entriesBetween(copy.head_seq, this.position);
    if (copy.state_version < held.state_version) {
      // Its counts are from before a read. It may still be the only copy to know of a deletion.
      this.stale ||= copy.head_seq > held.head_seq;
    } else if (!since) {
      this.#chat = withOwnState(held, copy);
      this.stale = true;
    } else {
      this.#chat = { ...copy, delivered_seq: Math.max(copy.delivered_seq, held.delivered_seq) };
      this.stale = false;
      for (const entry of since) this.#advance(entry);
      this.#raiseOthersMarks();
    }
  }

  /** The program or the storage has these messages. False if that changes nothing. */
  noteHeld({ messages, hasOlder, hasNewer }: Stretch): boolean {
    const until = hasOlder ? (messages[0]?.seq ?? Number.POSITIVE_INFINITY) - 1 : 0;
    if (until >= this.#unseenUntil || (hasNewer && (messages.at(-1)?.seq ?? 0) < this.#unseenUntil)) return false;
    this.#unseenUntil = until;
    return true;
  }

  /** False if it stays as it was. */
  rewritePreview(change: (message: Message) => Message): boolean {
    const before = this.#chat.last_message;
    const after = before && change(before);
    if (after === before) return false;
    this.stale ||= !!after?.deleted_at;
    this.#chat = { ...this.#chat, last_message: after?.deleted_at ? null : after };
    return true;
  }

  /** One's own mark. */
  noteDelivered(seq: number): void {
    this.#chat = patched(this.#chat, { delivered_seq: Math.max(seq, this.#chat.delivered_seq) });
  }

  noteMarks(marks: readonly MemberMarks[]): void {
    for (const mark of marks) {
      const { user_id, read_seq, delivered_seq } = mark;
      if (user_id === this.#userId) {
        this.noteDelivered(delivered_seq);
        continue;
      }
      const held = this.#marks.get(user_id) ?? mark;
      this.#marks.set(user_id, {
        user_id,
        read_seq: Math.max(read_seq, held.read_seq),
        delivered_seq: Math.max(delivered_seq, held.delivered_seq),
      });
      this.ticksStale = true;
      this.marksHeard++;
    }
    this.#raiseOthersMarks();
  }

  /** After a time in which marks may have been missed. */
  forgetMarks(): void {
    this.#marks.clear();
  }

  /** The lowest of the others' marks is known once each of them has been heard from. */
  #raiseOthersMarks(): void {
    const { others_read_seq, others_delivered_seq, member_count } = this.#chat;
    const marks = [...this.#marks.values()];
    if (others_read_seq === null || !marks.length || marks.length !== member_count - 1) return;
    this.ticksStale = false;
    this.#chat = patched(this.#chat, {
      others_read_seq: Math.max(others_read_seq, Math.min(...marks.map((mark) => mark.read_seq))),
      others_delivered_seq: Math.max(others_delivered_seq ?? 0, Math.min(...marks.map((mark) => mark.delivered_seq))),
    });
  }

  #advance(entry: ChatEntry): void {
    this.stale ||= needsServer(this.#chat, entry, this.#userId);
    this.#chat = advanced(this.#chat, entry, this.#userId);
  }

  /** Undefined if some of them are not held. */
  #entriesBetween(afterSeq: number, untilSeq: number): ChatEntry[] | undefined {
    const entries = this.#recent.filter(({ seq }) => seq > afterSeq && seq <= untilSeq);
    return entries.length >= untilSeq - afterSeq ? entries : undefined;
  }
}
