"""Chats, messages and entries as clients see them."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType

from domain.core.cards import UserCard
from domain.core.custom import Custom
from domain.core.operations import Event, Id, Request
from domain.core.text.entities import Entity
from domain.media.wire import Attachment
from storage.chat.records import CallSummary, ChatType, History, Role
from storage.media.records import MediaType

MessageType = Literal["text", MediaType, "system"]
EntryKind = Literal["message", "edit", "delete", "reaction", "members", "chat", "skip"]
SystemEventName = Literal[
    "created",
    "members_added",
    "member_joined",
    "member_left",
    "member_removed",
    "role_changed",
    "settings_changed",
    "message_pinned",
    "call",
    "notice",
]


class Quote(msgspec.Struct, gc=False, omit_defaults=True):
    message_id: str
    sender: UserCard
    text: str | None
    message_type: MessageType
    expires_at: datetime | None = None


class ChatChanges(msgspec.Struct, omit_defaults=True, kw_only=True):
    """The fields of a Chat that an entry sets, and the roles that it gives."""

    title: str | UnsetType | None = UNSET
    avatar_url: str | UnsetType | None = UNSET
    member_count: int | UnsetType = UNSET
    admins_only: bool | UnsetType = UNSET
    blocked: bool | UnsetType = UNSET
    requested_of: str | UnsetType | None = UNSET
    disappear_seconds: int | UnsetType = UNSET
    history: History | UnsetType = UNSET
    roles: dict[str, Role] | UnsetType = UNSET


class SystemEvent(ChatChanges, kw_only=True):
    event: SystemEventName
    users: list[UserCard]
    call: CallSummary | None = None


class Message(msgspec.Struct, omit_defaults=True):
    message_id: str
    chat_id: str
    seq: int
    updated_seq: int
    client_id: str | None
    sender: UserCard
    message_type: MessageType  # with attachments, that of the first
    text: str | None
    attachments: list[Attachment]
    reactions: dict[str, int]
    reply_to: Quote | None
    created_at: datetime
    edited_at: datetime | None
    deleted_at: datetime | None
    # Left out where they do not apply.
    entities: list[Entity] | None = None
    mention_ids: list[str] | None = None
    mention_seqs: dict[str, int] | None = None  # for those whom an edit added: its seq, up to which they must read
    custom: Custom | None = None
    forwarded_from: UserCard | None = None
    story_id: str | None = None  # of the story that it replies to
    expires_at: datetime | None = None
    system_event: SystemEvent | None = None
    my_reaction: str | None = None  # in reads only: shared events hold nothing of one viewer's


class ChatEntry(ChatChanges, kw_only=True):
    chat_id: str
    seq: int
    kind: EntryKind
    message: Message | UnsetType = UNSET
    actor: UserCard | UnsetType = UNSET
    emoji: str | UnsetType | None = UNSET
    added: list[UserCard] | UnsetType = UNSET
    added_count: int | UnsetType = UNSET
    removed: list[UserCard] | UnsetType = UNSET
    pinned_message_ids: list[str] | UnsetType = UNSET
    system: Message | UnsetType = UNSET
    # Fields of the Chat, of which history keeps no earlier values.
    custom: Custom | UnsetType | None = UNSET
    external_id: str | UnsetType | None = UNSET
    managed: bool | UnsetType = UNSET


class Chat(msgspec.Struct):
    chat_id: str
    chat_type: ChatType
    title: str | None
    avatar_url: str | None
    peer: UserCard | None
    member_count: int
    first_seq: int  # where one's history starts
    joined_seq: int  # the entry that added one, from which entries are delivered and messages are unread
    head_seq: int
    read_seq: int
    delivered_seq: int
    unread_count: int
    unread_mentions: int
    others_read_seq: int | None
    others_delivered_seq: int | None
    last_message: Message | None
    last_activity_at: datetime
    role: Role
    admins_only: bool
    blocked: bool  # by either of a private chat's two
    requested_of: str | None  # who has yet to accept this message request; a message of theirs accepts it too
    disappear_seconds: int
    pinned_message_ids: list[str]
    muted_until: datetime | None
    pinned: bool
    archived: bool
    draft: str | None
    state_version: int  # rises with each read, mute, pin, archive or draft; of two copies, the higher wins
    history: History
    managed: bool  # by the back end, which alone writes its `custom`
    external_id: str | None
    custom: Custom | None


class MemberMarks(msgspec.Struct):
    user_id: str
    read_seq: int
    delivered_seq: int


class ChatMarks(msgspec.Struct):
    chat_id: str
    marks: list[MemberMarks]


class ChatRef(Request, kw_only=True):
    chat_id: Id


class MessageRef(ChatRef, kw_only=True):
    message_id: Id


CHAT_ENTRY = Event("chat.entry", ChatEntry, "The next entry of a chat's log, in `seq` order.")
CHAT_MARKS = Event("chat.marks", ChatMarks, "Watermarks that moved. Above 100 members, only one's own.")
CHAT_STATE = Event(
    "chat.state", Chat, "A chat after a read, a setting of one's own, a deletion or an edit of mentions changed it."
)
