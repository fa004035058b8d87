"""Calls and their signals as clients see them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from domain.core.cards import Cards, UserCard
from domain.core.operations import Event, Id, Request
from domain.identity.cards import load_cards
from storage.calls.records import CallRecord, CallStatus, CallType, EndReason, ParticipantRow, ParticipantState, Stay
from storage.identity.accounts import AccountStore

MAX_SDP = 65_536
MAX_CANDIDATE = 2048

_Short = Annotated[str, Meta(max_length=256)]


class Participant(msgspec.Struct):
    user: UserCard
    state: ParticipantState
    join_order: int | None  # of two who have joined, the later offers
    joined_at: datetime | None
    left_at: datetime | None
    stays: list[Stay]  # oldest first; the two fields above are of the last
    session_id: str | None
    connected: bool  # false while they have time to come back
    muted: bool
    camera_on: bool
    screen_sharing: bool


class CallState(msgspec.Struct):
    call_id: str
    chat_id: str
    initiator_id: str
    call_type: CallType
    status: CallStatus
    participants: list[Participant]
    started_at: datetime
    ring_expires_at: datetime
    answered_at: datetime | None
    ended_at: datetime | None
    end_reason: EndReason | None
    duration_seconds: int | None
    version: int  # of two copies, the higher wins


class JoinedCall(CallState):
    session_id: str | None  # the caller's own


class Description(msgspec.Struct):
    """A browser's `RTCSessionDescription`."""

    type: Literal["offer", "answer", "pranswer", "rollback"]
    sdp: Annotated[str, Meta(max_length=MAX_SDP)] = ""


class Candidate(msgspec.Struct):
    """A browser's `RTCIceCandidate`."""

    candidate: Annotated[str, Meta(max_length=MAX_CANDIDATE)]
    sdp_mid: _Short | UnsetType | None = msgspec.field(default=UNSET, name="sdpMid")
    sdp_m_line_index: Annotated[int, Meta(ge=0, le=65535)] | UnsetType | None = msgspec.field(
        default=UNSET, name="sdpMLineIndex"
    )
    username_fragment: _Short | UnsetType | None = msgspec.field(default=UNSET, name="usernameFragment")


class Signal(msgspec.Struct):
    call_id: str
    from_user_id: str
    session_id: str  # the sender's
    description: Description | UnsetType = UNSET
    candidate: Candidate | UnsetType | None = UNSET  # null: there are no more


class CallRef(Request, kw_only=True):
    call_id: Id


CALL_STATE = Event("call.state", CallState, "A call in one of one's chats began or changed.")
CALL_SIGNAL = Event("call.signal", Signal, "An offer, answer or candidate, for the socket that is bound to the call.")


def duration_seconds(call: CallRecord) -> int | None:
    if not (call.answered_at and call.ended_at):
        return None
    return round((call.ended_at - call.answered_at).total_seconds() - call.idle_seconds)


def _participant(person: ParticipantRow, cards: Cards) -> Participant:
    return Participant(
        cards[person.user_id],
        person.state,
        person.join_order,
        person.joined_at,
        person.left_at,
        person.stays,
        person.session_id,
        person.state == "joined" and not person.grace_until,
        person.muted,
        person.camera_on,
        person.screen_sharing,
    )


def render(call: CallRecord, cards: Cards) -> CallState:
    return CallState(
        call.id,
        call.chat_id,
        call.initiator_id,
        call.call_type,
        call.status,
        [_participant(person, cards) for person in call.participants],
        call.started_at,
        call.ring_until,
        call.answered_at,
        call.ended_at,
        call.end_reason,
        duration_seconds(call),
        call.version,
    )


def as_joined(call: CallState, user_id: str) -> JoinedCall:
    own = next((each.session_id for each in call.participants if each.user.user_id == user_id), None)
    return JoinedCall(**msgspec.structs.asdict(call), session_id=own)


async def cards_of(accounts: AccountStore, calls: Sequence[CallRecord]) -> Cards:
    return await load_cards(accounts, {person.user_id for call in calls for person in call.participants})
