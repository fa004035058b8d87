"""The stored shape of a call."""

from datetime import datetime
from typing import Literal

import msgspec

CallType = Literal["audio", "video"]
CallStatus = Literal["ringing", "active", "ended", "missed", "declined"]
ParticipantState = Literal["ringing", "joined", "left", "declined", "busy", "missed"]
EndReason = Literal["hangup", "cancelled", "declined", "timeout", "busy", "disconnected", "removed"]


class Stay(msgspec.Struct):
    """From one joining of a call until the last contact."""

    joined_at: datetime
    left_at: datetime | None


class ParticipantRow(msgspec.Struct, omit_defaults=True):
    user_id: str
    state: ParticipantState
    rung: bool = False
    join_order: int | None = None
    joined_at: datetime | None = None
    left_at: datetime | None = None
    left_reason: EndReason | None = None
    earlier_stays: list[Stay] = []
    session_id: str | None = None
    earlier_session_ids: list[str] = []  # so that a late retry of their start is known
    login_id: str | None = None  # that answered or declined
    socket: str | None = None  # its node, a space, and its number there
    grace_until: datetime | None = None  # set while that socket is gone
    lost_at: datetime | None = None  # its last contact, if it went and has not come back
    muted: bool = False
    camera_on: bool = False
    screen_sharing: bool = False

    @property
    def stays(self) -> list[Stay]:
        return [*self.earlier_stays, Stay(self.joined_at, self.left_at)] if self.joined_at else []


class CallRecord(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    chat_id: str
    initiator_id: str
    call_type: CallType
    status: CallStatus
    participants: list[ParticipantRow] = msgspec.field(name="seats")
    started_at: datetime
    ring_until: datetime
    open_to_others: bool = False  # the chat has members who were not rung
    answered_at: datetime | None = None
    ended_at: datetime | None = None
    end_reason: EndReason | None = None
    idle_seconds: float = 0  # between the answer and the end, with fewer than two in it
    version: int = 1
    notified: dict[str, int] = msgspec.field(default={}, name="told")  # the stage of each person's notifications

    @property
    def is_live(self) -> bool:
        return self.ended_at is None

    @property
    def joined(self) -> list[ParticipantRow]:
        return [person for person in self.participants if person.state == "joined"]

    @property
    def joined_ids(self) -> list[str]:
        return [person.user_id for person in self.joined]

    @property
    def nodes(self) -> list[str]:
        """Those that hold its sockets."""
        return sorted({node_of(person.socket) for person in self.joined if person.socket})

    def participant(self, user_id: str) -> ParticipantRow | None:
        return next((person for person in self.participants if person.user_id == user_id), None)


def node_of(socket: str) -> str:
    return socket.partition(" ")[0]
