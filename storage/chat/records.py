"""The stored shapes of a chat: its log entries, and what is projected from them."""

from datetime import datetime
from typing import Any, Literal, NamedTuple, cast

import msgspec

from storage.calls.records import CallStatus, CallType, EndReason
from storage.media.records import MediaFacts
from storage.text_spans import TextSpan

Role = Literal["admin", "member"]
ChatType = Literal["private", "group"]
History = Literal["joined", "all"]  # what a newcomer may read

# Starts the retry key of every entry that is not a message. A client's own keys cannot start with it.
INTERNAL_KEY = "\x1f"
_SEQ_DIGITS = 10


def entry_id(chat_id: str, seq: int) -> str:
    """Sorts by chat and then seq, so `_id` both orders the log and makes each seq unique."""
    return f"{chat_id}-{seq:010x}"


def seq_in(chat_id: str, message_id: str) -> int | None:
    """The inverse of `entry_id`, or None for an id that is not of this chat."""
    try:
        seq = int(message_id[-_SEQ_DIGITS:], 16)
    except ValueError:
        return None
    return seq if seq > 0 and entry_id(chat_id, seq) == message_id else None


class GoneRun(NamedTuple):
    """A stretch of the log in which every message is deleted."""

    after_seq: int
    until_seq: int
    until_ordinal: int


class CallSummary(msgspec.Struct, gc=False):
    call_id: str
    call_type: CallType
    status: CallStatus
    end_reason: EndReason
    duration_seconds: int | None  # null if nobody answered


class _Entry(msgspec.Struct, tag_field="kind", omit_defaults=True, gc=False):
    """What every row of the log has. What each kind does is in domain/chat/kinds.py."""

    id: str = msgspec.field(name="_id")
    chat_id: str
    seq: int
    sender_id: str
    client_id: str
    created_at: datetime
    ordinal: int  # how many messages the chat has had, up to and including this entry
    stamp: int  # which writer stored it, and in which of its batches
    imported: bool = False  # from another system, so it is not announced by notifications or webhooks


class MessageEntry(_Entry, tag="message"):
    text: str | None = None
    sender_ordinal: int = 0  # how many messages its sender has sent since joining
    previous_seq: int = 0  # the newest message that existed when this one was sent
    reply_to_seq: int = 0
    mention_ids: list[str] | None = None
    custom: str | None = None  # JSON, kept as text so that no key of it means anything to MongoDB
    filter_keys: list[int] | None = None
    forwarded_from_id: str | None = None
    expires_at: datetime | None = None
    attachments: list[MediaFacts] | None = None
    story_id: str | None = None  # that it replies to
    spans: list[TextSpan] | None = None

    # What later entries have made of it.
    updated_seq: int = 0
    edited_at: datetime | None = None
    deleted_at: datetime | None = None
    gone_at: datetime | None = None  # from when it no longer counts: its expiry, or long ago once deleted
    reactions: dict[str, int] | None = None
    mention_seqs: dict[str, int] | None = None  # where each person whom an edit added or dropped was first mentioned

    def is_gone(self, now: datetime) -> bool:
        return self.gone_at is not None and self.gone_at <= now

    def mention_seq(self, user_id: str) -> int:
        """Its own seq, or that of the edit which added the mention. 0 if it does not mention them."""
        return (self.mention_seqs or {}).get(user_id, self.seq) if user_id in (self.mention_ids or ()) else 0


class EditEntry(_Entry, tag="edit"):
    target_seq: int = 0
    text: str | None = None  # until the message has taken it, as `spans` and `custom` are
    spans: list[TextSpan] | None = None
    custom: str | None = None  # empty if the message is to have none
    # These are set if it changes whom the message mentions.
    mentioned: list[str] | None = None  # the message's new `mention_ids`
    mention_seqs: dict[str, int] | None = None  # likewise
    mention_ids: list[str] | None = None  # those whom it mentions for the first time, in the index as a message's are
    newest_lost_seq: int = 0  # the place of the newest mention that it drops


class DeleteEntry(_Entry, tag="delete"):
    target_seq: int = 0
    target_sender_id: str | None = None
    emptied: GoneRun | None = None  # the target, and the tombstones just before it
    released_ids: list[str] | None = None  # the target's attachments
    head: dict[str, Any] | None = None  # the fields of Head that it sets
    unmentioned_seq: int = 0  # the place of the newest mention that an edit had added to the target

    @property
    def newest_lost_seq(self) -> int:
        """Whoever has not read this far may have less that is unread."""
        return max(self.target_seq, self.unmentioned_seq)


class ReactionEntry(_Entry, tag="reaction"):
    target_seq: int = 0
    emoji: str | None = None  # None takes the sender's reaction back
    reactions: dict[str, int] | None = None  # the target's new totals


class MembersEntry(_Entry, tag="members"):
    added: list[str] | None = None
    removed: list[str] | None = None
    roles: dict[str, Role] | None = None
    with_history: bool = False  # those whom it adds may read what came before
    system: str | None = None  # the event that history shows for it
    head: dict[str, Any] | None = None


class SettingsEntry(_Entry, tag="chat"):
    """A change of the chat's settings, or a system message that changes nothing: a call or a notice."""

    system: str | None = None
    head: dict[str, Any] | None = None
    text: str | None = None  # of a notice, as the next two are
    custom: str | None = None
    filter_keys: list[int] | None = None
    call: CallSummary | None = None
    released_ids: list[str] | None = None  # the avatar that it replaces


MessageChange = EditEntry | DeleteEntry | ReactionEntry
SystemEntry = MembersEntry | SettingsEntry
Entry = MessageEntry | MessageChange | SystemEntry
ANY_ENTRY = cast("type[Entry]", Entry)  # for a read that takes the type of its rows


class LastImported(msgspec.Struct, frozen=True, gc=False):
    seq: int
    ordinal: int
    created_at: datetime


class Head(msgspec.Struct, gc=False):
    """A chat as of one seq. Stored in `chats`, where that is the seq up to which it is projected."""

    id: str = msgspec.field(name="_id")
    chat_type: ChatType
    last_activity_at: datetime
    direct_key: str | None = None
    peer_ids: list[str] | None = None
    seq: int = msgspec.field(default=0, name="projected_seq")
    ordinal: int = 0
    member_count: int = 0
    last_message_seq: int = 0
    last_gone_seq: int = 0  # no later message is deleted or expiring
    gone_runs: tuple[GoneRun, ...] = ()  # the longest few, so that reads can step over expired history
    last_mention_seq: int = 0
    recent_days: tuple[int, ...] = ()  # the ordinals of a private chat's last few messages, for the story tray
    # Each peer's `sent_count` and `last_sent_seq`. Their rows take only their first message, which spares a write.
    sent: dict[str, tuple[int, int]] = {}
    title: str | None = None
    avatar_url: str | None = None
    admins_only: bool = False
    requested_of: str | None = None  # whose acceptance a private chat is waiting for
    closed_by: tuple[str, ...] = ()  # who has not chosen this private chat, and takes nothing from the other
    imported: LastImported | None = None
    blocked: bool = False  # one of a private chat's two has blocked the other
    disappear_seconds: int = 0
    pinned_seqs: tuple[int, ...] = ()
    history: History = "joined"
    managed: bool = False  # the back end made it, and has not deleted it
    external_id: str | None = None
    custom: str | None = None

    @property
    def exists(self) -> bool:
        """False before its first entry, and once it has been deleted or abandoned."""
        return self.member_count > 0 or self.managed

    @property
    def hides_marks(self) -> bool:
        return self.blocked or self.requested_of is not None or bool(self.closed_by)


class MemberState(msgspec.Struct, gc=False):
    """What the log says of a member."""

    role: Role = "member"
    joined_seq: int = msgspec.field(default=0, name="first_seq")  # the entry that added them; 0: not a member
    join_ordinal: int = 0
    joined_at: datetime | None = None
    sent_count: int = 0
    last_sent_seq: int = 0
    chosen: bool = False  # they opened the chat, joined it by an invite or accepted it, or the back end added them
    role_seq: int = 0  # the entry that last gave them a role
    with_history: bool = False

    @property
    def is_member(self) -> bool:
        return self.joined_seq > 0

    @property
    def first_visible_seq(self) -> int:
        """Where their history starts. Marks, unread counts and notifications start at `joined_seq` regardless."""
        return 1 if self.with_history else self.joined_seq

    def may_see(self, seq: int) -> bool:
        return seq >= self.first_visible_seq

    @property
    def has_chosen(self) -> bool:
        """They chose the chat, or wrote in it. Until then it gives others no right."""
        return self.chosen or self.sent_count > 0


def stored_member_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Fields of a MemberState, under the names that they are stored by."""
    return {"first_seq" if name == "joined_seq" else name: value for name, value in fields.items()}


class Membership(MemberState, kw_only=True):
    """A row of `chat_members`: the projected MemberState, and what the person has set for themselves.

    The row is made before the entry that adds them and outlives their leaving, so it only says
    where to look; the log says whether they are in.
    """

    id: Any = msgspec.field(default=None, name="_id")
    chat_id: str
    user_id: str
    removed_seq: int = 0  # the entry by which someone else last removed them
    read_seq: int = 0
    read_others: int = 0  # others' messages from joining up to `read_seq`
    delivered_seq: int = 0
    pinned: bool = False
    archived: bool = False
    muted_until: datetime | None = None
    draft: str | None = None
    state_version: int = 0
    unwelcome_seq: int = 0  # the joining, if they would now refuse whoever added them to this group

    @property
    def is_unwelcome(self) -> bool:
        """Such a group does not notify them, and learns nothing of them, until they choose it."""
        return self.unwelcome_seq == self.joined_seq > 0 and not self.has_chosen


# The properties above, for queries that must not load every member's row. A test holds each to its property.
IS_MEMBER = {"first_seq": {"$gt": 0}}
HAS_CHOSEN = {"$or": ["$chosen", "$sent_count"]}
IS_UNWELCOME = {"$and": ["$first_seq", {"$eq": ["$unwelcome_seq", "$first_seq"]}, {"$not": HAS_CHOSEN}]}
