import type { Call } from "./calls/call.ts";
import type { HubbubError } from "./errors.ts";
import type { CallState, Chat, LoginEnded, Message, Notification, PresenceState, UserCard } from "./generated/types.ts";
import type { LocalDraft } from "./outbox/draft.ts";
import type { LocalFile } from "./outbox/file.ts";
import type { Outgoing } from "./outbox/outgoing.ts";

/**
 * `connecting` is the first attempt, and `offline` any later time without a socket. `syncing` has one and is catching up.
 * `signed_out` (the login has ended) and `closed` are final.
 */
export type ConnectionState = "connecting" | "syncing" | "online" | "offline" | "signed_out" | "closed";

/** An unbroken stretch of a chat's history. */
export interface Timeline {
  /** Oldest first. Deleted ones stay as tombstones. */
  readonly messages: readonly Message[];
  readonly hasOlder: boolean;
  /** True after a jump into the past. New messages are added only while it is false. */
  readonly hasNewer: boolean;
  /** The first page has come. */
  readonly loaded: boolean;
  readonly loading: boolean;
  /** Why the latest load failed. */
  readonly error: HubbubError | null;
}

export interface NotificationList {
  /** Latest first. */
  readonly items: readonly Notification[];
  readonly unreadCount: number;
  /** `notifications.load()` has fetched the first page. Before that, `items` has only what came live. */
  readonly loaded: boolean;
  readonly hasMore: boolean;
}

/** An immutable snapshot. A part that has not changed keeps its identity. */
export interface State {
  readonly connection: ConnectionState;
  /** Why the server ended the login, if it did. `revoked` also stands for expiry, and for a cause that went unheard. */
  readonly endReason: LoginEnded["reason"] | null;
  /** `chats` is complete as of some sync: this client's, or an earlier one's that the storage kept. */
  readonly loaded: boolean;
  readonly chats: ReadonlyMap<string, Chat>;
  /** Pinned first, then by latest activity. It includes the archived ones. */
  readonly chatList: readonly Chat[];
  readonly unreadTotal: number;
  /** By chat, for those opened with `chats.open`. */
  readonly timelines: ReadonlyMap<string, Timeline>;
  /** Messages that the server has not stored yet, of all chats, in order. Show them after the timeline. */
  readonly outbox: readonly Outgoing[];
  /** By chat, what this device adds to the chat's own `draft`. Read one with `draftOf`. */
  readonly drafts: ReadonlyMap<string, LocalDraft>;
  /** By `file_id`, the files of drafts and unsent messages. */
  readonly files: ReadonlyMap<string, LocalFile>;
  /** By chat, the others who are typing. */
  readonly typing: ReadonlyMap<string, readonly UserCard[]>;
  /** By user: private-chat peers, and those named to `presence.watch`. */
  readonly presence: ReadonlyMap<string, PresenceState>;
  readonly notifications: NotificationList;
  /** By call id, the live calls of one's chats. */
  readonly calls: ReadonlyMap<string, CallState>;
  /** Those of `calls` that are ringing for this person. */
  readonly incomingCalls: readonly CallState[];
  /** The call that this client is in. */
  readonly activeCall: Call | null;
  /** What opens files. A view that shows files should render again when it changes. */
  readonly fileToken: string | null;
}

export const INITIAL_STATE: State = {
  connection: "connecting",
  endReason: null,
  loaded: false,
  chats: new Map(),
  chatList: [],
  unreadTotal: 0,
  timelines: new Map(),
  outbox: [],
  drafts: new Map(),
  files: new Map(),
  typing: new Map(),
  presence: new Map(),
  notifications: { items: [], unreadCount: 0, loaded: false, hasMore: false },
  calls: new Map(),
  incomingCalls: [],
  activeCall: null,
  fileToken: null,
};
