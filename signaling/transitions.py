"""What each event does to a call. Pure: the time is an argument.

An event changes a draft. `applied` makes the draft, ends the call if it can no longer go on, and numbers the version.
"""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from domain.core.errors import ApiError
from storage.calls.records import CallRecord, CallStatus, CallType, EndReason, Seat, Stay

MAX_JOINED = 8  # each sends its media to each of the others
MAX_SEATS = 200
MAX_STAYS = 20  # of one person; beyond it the oldest two become one
_REMEMBERED_SESSIONS = 10


class EndedError(ApiError):
    pass


class Joiner(NamedTuple):
    user_id: str
    login_id: str
    socket: str
    session_id: str  # for a new seat; if it is that of their present seat, the seat moves to this socket


def start(
    call_id: str,
    chat_id: str,
    call_type: CallType,
    caller: Joiner,
    callee_ids: Sequence[str],
    busy_ids: Container[str],
    *,
    open_to_others: bool,
    now: datetime,
    ring: timedelta,
) -> CallRecord:
    seats = [
        Seat(user_id, "busy") if user_id in busy_ids else Seat(user_id, "ringing", rung=True) for user_id in callee_ids
    ]
    call = CallRecord(call_id, chat_id, caller.user_id, call_type, "ringing", seats, now, now + ring, open_to_others)
    call.seats.insert(0, _seated(call, caller, now, rung=False))
    _conclude(call, now)
    return call


def applied(call: CallRecord, event: Callable[[CallRecord], None], now: datetime) -> CallRecord:
    """The next version, or the same object if the event changes nothing. An illegal one raises."""
    draft = replace(call, seats=[replace(seat) for seat in call.seats])
    event(draft)
    _conclude(draft, now, {seat.user_id for seat in call.joined})
    return call if draft == call else replace(draft, version=call.version + 1)


def caught_up(call: CallRecord, member_ids: Container[str], now: datetime) -> CallRecord:
    """After the deadlines that have passed, in their order, and without those who have left the chat."""

    def catch_up(draft: CallRecord) -> None:
        while (deadline := next_deadline(draft)) and deadline <= now:
            _pass(draft, deadline)
        for seat in draft.seats if draft.is_live else ():
            if seat.user_id not in member_ids and seat.left_reason != "removed":
                _unseat(seat, "removed", now)

    return applied(call, catch_up, now)


def next_deadline(call: CallRecord) -> datetime | None:
    """A live call has none only while two or more are in it and connected."""
    if not call.is_live:
        return None
    deadlines = [seat.grace_until for seat in call.joined if seat.grace_until]
    if call.status == "ringing" or any(seat.state == "ringing" for seat in call.seats):
        deadlines.append(call.ring_until)
    return min(deadlines, default=None)


def accept(call: CallRecord, joiner: Joiner, now: datetime, *, resuming: bool) -> None:
    _require_live(call)
    seat = call.seat_of(joiner.user_id)
    if seat and seat.state == "joined" and joiner.session_id == seat.session_id:
        seat.socket, seat.login_id = joiner.socket, joiner.login_id
        seat.grace_until = seat.lost_at = None
        return
    if resuming:
        raise ApiError("conflict", "This session has left the call. Accept without it to join again.", "session_id")
    if seat and seat.state == "joined" and not seat.grace_until:
        if seat.socket == joiner.socket:
            return
        raise ApiError("conflict", "You are in this call on another device.")
    if sum(other is not seat for other in call.joined) >= MAX_JOINED:
        raise ApiError("conflict", f"This call is full: it holds at most {MAX_JOINED} people.")
    if seat is None and len(call.seats) >= MAX_SEATS:
        raise ApiError("conflict", f"This call is full: {MAX_SEATS} people have been rung or have joined.")
    taken = _seated(call, joiner, now, rung=bool(seat and seat.rung))
    if seat and seat.session_id:
        taken.earlier_session_ids = [seat.session_id, *seat.earlier_session_ids][:_REMEMBERED_SESSIONS]
        _unseat(seat, "disconnected", now)
        taken.earlier_stays = _with_room(seat.stays)
    call.seats = [taken if other is seat else other for other in call.seats] if seat else [*call.seats, taken]
    if call.status == "ringing" and len(call.joined) > 1:
        call.status, call.answered_at = "active", now


def decline(call: CallRecord, user_id: str, login_id: str) -> None:
    seat = call.seat_of(user_id)
    if seat and seat.state == "declined":
        return
    _require_live(call)
    if seat is None or seat.state != "ringing":
        raise ApiError("conflict", "This call is not ringing for you.")
    seat.state, seat.login_id = "declined", login_id


def leave(call: CallRecord, user_id: str, now: datetime, reason: EndReason = "hangup") -> None:
    seat = call.seat_of(user_id)
    if seat and seat.state == "left":  # a retry, or both hung up at once
        return
    _unseat(joined_seat(call, user_id), reason, now)


def set_media(call: CallRecord, user_id: str, changes: dict[str, bool]) -> None:
    seat = joined_seat(call, user_id)
    for name, value in changes.items():
        setattr(seat, name, value)


def expel(call: CallRecord, unrung_ids: Container[str], ended_login_ids: Container[str], now: datetime) -> None:
    """Stops the ring for these people, and unseats those who joined with these logins."""
    for seat in call.seats:
        if (seat.state == "ringing" and seat.user_id in unrung_ids) or (
            seat.state == "joined" and seat.login_id in ended_login_ids
        ):
            _unseat(seat, "removed", now)


def disconnect(call: CallRecord, last_contacts: Mapping[str, datetime], grace_until: datetime) -> None:
    """For the sockets that are gone."""
    for seat in call.joined:
        if seat.socket and seat.socket in last_contacts and seat.joined_at and not seat.grace_until:
            seat.grace_until, seat.lost_at = grace_until, max(seat.joined_at, last_contacts[seat.socket])


def reconnect(call: CallRecord, sockets: Collection[str]) -> None:
    """For sockets that were taken for gone with their node, and are not."""
    for seat in call.joined:
        if seat.socket in sockets:
            seat.grace_until = seat.lost_at = None


def joined_seat(call: CallRecord, user_id: str) -> Seat:
    _require_live(call)
    seat = call.seat_of(user_id)
    if seat is None or seat.state != "joined":
        raise ApiError("conflict", "You have not joined this call.")
    return seat


def _require_live(call: CallRecord) -> None:
    if not call.is_live:
        raise EndedError("conflict", f"This call has ended ({call.end_reason}).", "call_id")


def _seated(call: CallRecord, joiner: Joiner, now: datetime, *, rung: bool) -> Seat:
    return Seat(
        joiner.user_id,
        "joined",
        rung,
        join_order=max((seat.join_order or 0 for seat in call.seats), default=0) + 1,
        joined_at=now,
        session_id=joiner.session_id,
        login_id=joiner.login_id,
        socket=joiner.socket,
        camera_on=call.call_type == "video",
    )


def _with_room(stays: list[Stay]) -> list[Stay]:
    return stays if len(stays) < MAX_STAYS else [Stay(stays[0].joined_at, stays[1].left_at), *stays[2:]]


def _unseat(seat: Seat, reason: EndReason, now: datetime) -> None:
    seat.state, seat.left_at, seat.left_reason = "left", seat.left_at or seat.lost_at or now, reason
    seat.socket = seat.grace_until = None
    seat.camera_on = seat.screen_sharing = False


def _pass(call: CallRecord, deadline: datetime) -> None:
    were_in = {seat.user_id for seat in call.joined}
    for seat in call.seats:
        if seat.state == "ringing" and call.ring_until <= deadline:
            seat.state = "missed"
        elif seat.grace_until and seat.grace_until <= deadline:
            _unseat(seat, "disconnected", deadline)
    _conclude(call, deadline, were_in)


def _conclude(call: CallRecord, now: datetime, were_in: Container[str] = ()) -> None:
    if not call.is_live or not (ending := _ending(call, now, were_in)):
        return
    (call.status, call.end_reason), call.ended_at = ending, now
    for seat in call.seats:
        if seat.state == "joined":
            _unseat(seat, call.end_reason, now)
        elif seat.state == "ringing":
            seat.state = "missed"
    if call.answered_at:
        together = _spans_together(call)
        if together or not any(seat.lost_at for seat in call.seats):
            call.idle_seconds = (now - call.answered_at - sum(together, timedelta())).total_seconds()
        else:
            _take_answer_back(call)


def _spans_together(call: CallRecord) -> list[timedelta]:
    """The stretches in which two or more were in an ended call."""
    stays = [stay for seat in call.seats for stay in seat.stays]
    moments = [(stay.joined_at, 1) for stay in stays] + [(stay.left_at, -1) for stay in stays if stay.left_at]
    moments.sort(key=lambda moment: (moment[0], -moment[1]))
    present = accumulate(step for _, step in moments)
    return [end - begin for ((begin, _), (end, _)), count in zip(pairwise(moments), present, strict=False) if count > 1]


def _take_answer_back(call: CallRecord) -> None:
    """The caller had gone before the answer, and did not come back."""
    call.status, call.answered_at = "missed", None
    if call.end_reason != "removed":
        call.end_reason = "disconnected"
    for seat in call.seats[1:]:
        if seat.joined_at and seat.left_reason != "removed":
            seat.state, seat.joined_at, seat.left_at, seat.left_reason = "missed", None, None, None


def _ending(call: CallRecord, now: datetime, were_in: Container[str]) -> tuple[CallStatus, EndReason] | None:
    states = {seat.state for seat in call.seats}
    if len(call.joined) > 1 or (call.joined and "ringing" in states):
        return None
    if call.status == "active" or not call.joined:
        gone = [seat for seat in call.seats if seat.joined_at and seat.left_at]
        # Whoever went in this step, even if their last contact was earlier than another's.
        reason = max(gone, key=lambda seat: (seat.user_id in were_in, seat.left_at or now)).left_reason or "hangup"
        return (
            ("ended", reason) if call.status == "active" else ("missed", "cancelled" if reason == "hangup" else reason)
        )
    if now >= call.ring_until:
        return "missed", "timeout"
    if call.open_to_others:
        return None
    if "declined" in states:
        return "declined", "declined"
    return "missed", "busy" if "busy" in states else "removed"
