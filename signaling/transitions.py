"""What each event does to a call. Pure: the time is an argument.

A `Change` works on a draft. `applied` makes the draft, ends the call if it cannot go on, and numbers the version.
"""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from domain.core.errors import ApiError
from storage.calls.records import CallRecord, CallStatus, CallType, EndReason, ParticipantRow, Stay

MAX_JOINED = 8  # each sends its media to each of the others
MAX_PARTICIPANTS = 200
MAX_STAYS = 20  # of one person; beyond it the oldest two become one
_REMEMBERED_SESSIONS = 10

Change = Callable[[CallRecord, datetime], object]


class EndedError(ApiError):
    pass


class Joiner(NamedTuple):
    user_id: str
    login_id: str
    socket: str
    session_id: str  # new, or else that of their present stay, which then moves to this socket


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
    participants = [
        ParticipantRow(user_id, "busy") if user_id in busy_ids else ParticipantRow(user_id, "ringing", rung=True)
        for user_id in callee_ids
    ]
    call = CallRecord(
        call_id, chat_id, caller.user_id, call_type, "ringing", participants, now, now + ring, open_to_others
    )
    call.participants.insert(0, _newly_joined(call, caller, now, rung=False))
    _end_if_over(call, now)
    return call


def applied(call: CallRecord, event: Change, now: datetime) -> CallRecord:
    """The next version, or the same object if the event changes nothing. An illegal one raises."""
    draft = replace(call, participants=[replace(person) for person in call.participants])
    event(draft, now)
    _end_if_over(draft, now, call.joined_ids)
    return call if draft == call else replace(draft, version=call.version + 1)


def caught_up(call: CallRecord, member_ids: Container[str], now: datetime) -> CallRecord:
    """After the deadlines that have passed, in their order, and without those who have left the chat."""

    def catch_up(draft: CallRecord, now: datetime) -> None:
        while (deadline := next_deadline(draft)) and deadline <= now:
            _pass_deadline(draft, deadline)
        for person in draft.participants if draft.is_live else ():
            if person.user_id not in member_ids and person.left_reason != "removed":
                _mark_left(person, "removed", now)

    return applied(call, catch_up, now)


def next_deadline(call: CallRecord) -> datetime | None:
    """A live call has none only while two or more are in it and connected."""
    if not call.is_live:
        return None
    deadlines = [person.grace_until for person in call.joined if person.grace_until]
    if call.status == "ringing" or any(person.state == "ringing" for person in call.participants):
        deadlines.append(call.ring_until)
    return min(deadlines, default=None)


def accept(call: CallRecord, joiner: Joiner, now: datetime, *, resuming: bool) -> None:
    _require_live(call)
    person = call.participant(joiner.user_id)
    if person and person.state == "joined" and joiner.session_id == person.session_id:
        person.socket, person.login_id = joiner.socket, joiner.login_id
        person.grace_until = person.lost_at = None
        return
    if resuming:
        raise ApiError("conflict", "This session has left the call. Accept without it to join again.", "session_id")
    if person and person.state == "joined" and not person.grace_until:
        if person.socket == joiner.socket:
            return
        raise ApiError("conflict", "You are in this call on another device.")
    if sum(other is not person for other in call.joined) >= MAX_JOINED:
        raise ApiError("conflict", f"This call is full: it holds at most {MAX_JOINED} people.")
    if person is None and len(call.participants) >= MAX_PARTICIPANTS:
        raise ApiError("conflict", f"This call is full: {MAX_PARTICIPANTS} people have been rung or have joined.")
    taken = _newly_joined(call, joiner, now, rung=bool(person and person.rung))
    if person and person.session_id:
        taken.earlier_session_ids = [person.session_id, *person.earlier_session_ids][:_REMEMBERED_SESSIONS]
        _mark_left(person, "disconnected", now)
        taken.earlier_stays = _with_room(person.stays)
    call.participants = (
        [taken if other is person else other for other in call.participants] if person else [*call.participants, taken]
    )
    if call.status == "ringing" and len(call.joined) > 1:
        call.status, call.answered_at = "active", now


def decline(call: CallRecord, user_id: str, login_id: str) -> None:
    person = call.participant(user_id)
    if person and person.state == "declined":
        return
    _require_live(call)
    if person is None or person.state != "ringing":
        raise ApiError("conflict", "This call is not ringing for you.")
    person.state, person.login_id = "declined", login_id


def leave(call: CallRecord, user_id: str, now: datetime, reason: EndReason = "hangup") -> None:
    person = call.participant(user_id)
    if person and person.state == "left":  # a retry, or both hung up at once
        return
    _mark_left(joined_participant(call, user_id), reason, now)


def set_media(call: CallRecord, user_id: str, changes: dict[str, bool]) -> None:
    person = joined_participant(call, user_id)
    for name, value in changes.items():
        setattr(person, name, value)


def expel(call: CallRecord, unrung_ids: Container[str], ended_login_ids: Container[str], now: datetime) -> None:
    """Stops the ring for these people, and removes those who joined with these logins."""
    for person in call.participants:
        if (person.state == "ringing" and person.user_id in unrung_ids) or (
            person.state == "joined" and person.login_id in ended_login_ids
        ):
            _mark_left(person, "removed", now)


def disconnect(call: CallRecord, last_contacts: Mapping[str, datetime], grace_until: datetime) -> None:
    """For the sockets that are gone."""
    for person in call.joined:
        if person.socket and person.socket in last_contacts and person.joined_at and not person.grace_until:
            person.grace_until, person.lost_at = grace_until, max(person.joined_at, last_contacts[person.socket])


def reconnect(call: CallRecord, sockets: Collection[str]) -> None:
    """For sockets that were taken for gone with their node, and are not."""
    for person in call.joined:
        if person.socket in sockets:
            person.grace_until = person.lost_at = None


def joined_participant(call: CallRecord, user_id: str) -> ParticipantRow:
    _require_live(call)
    person = call.participant(user_id)
    if person is None or person.state != "joined":
        raise ApiError("conflict", "You have not joined this call.")
    return person


def _require_live(call: CallRecord) -> None:
    if not call.is_live:
        raise EndedError("conflict", f"This call has ended ({call.end_reason}).", "call_id")


def _newly_joined(call: CallRecord, joiner: Joiner, now: datetime, *, rung: bool) -> ParticipantRow:
    return ParticipantRow(
        joiner.user_id,
        "joined",
        rung,
        join_order=max((person.join_order or 0 for person in call.participants), default=0) + 1,
        joined_at=now,
        session_id=joiner.session_id,
        login_id=joiner.login_id,
        socket=joiner.socket,
        camera_on=call.call_type == "video",
    )


def _with_room(stays: list[Stay]) -> list[Stay]:
    return stays if len(stays) < MAX_STAYS else [Stay(stays[0].joined_at, stays[1].left_at), *stays[2:]]


def _mark_left(person: ParticipantRow, reason: EndReason, now: datetime) -> None:
    person.state, person.left_at, person.left_reason = "left", person.left_at or person.lost_at or now, reason
    person.socket = person.grace_until = None
    person.camera_on = person.screen_sharing = False


def _pass_deadline(call: CallRecord, deadline: datetime) -> None:
    were_in = call.joined_ids
    for person in call.participants:
        if person.state == "ringing" and call.ring_until <= deadline:
            person.state = "missed"
        elif person.grace_until and person.grace_until <= deadline:
            _mark_left(person, "disconnected", deadline)
    _end_if_over(call, deadline, were_in)


def _end_if_over(call: CallRecord, now: datetime, were_in: Container[str] = ()) -> None:
    if not call.is_live or not (ending := _ending(call, now, were_in)):
        return
    (call.status, call.end_reason), call.ended_at = ending, now
    for person in call.participants:
        if person.state == "joined":
            _mark_left(person, call.end_reason, now)
        elif person.state == "ringing":
            person.state = "missed"
    if call.answered_at:
        together = _spans_together(call)
        if together or not any(person.lost_at for person in call.participants):
            call.idle_seconds = (now - call.answered_at - sum(together, timedelta())).total_seconds()
        else:
            _take_answer_back(call)


def _spans_together(call: CallRecord) -> list[timedelta]:
    """The stretches in which two or more were in an ended call."""
    stays = [stay for person in call.participants for stay in person.stays]
    moments = [(stay.joined_at, 1) for stay in stays] + [(stay.left_at, -1) for stay in stays if stay.left_at]
    moments.sort(key=lambda moment: (moment[0], -moment[1]))
    present = accumulate(step for _, step in moments)
    return [end - begin for ((begin, _), (end, _)), count in zip(pairwise(moments), present, strict=False) if count > 1]


def _take_answer_back(call: CallRecord) -> None:
    """The caller had gone before the answer, and did not come back."""
    call.status, call.answered_at = "missed", None
    if call.end_reason != "removed":
        call.end_reason = "disconnected"
    for person in call.participants[1:]:
        if person.joined_at and person.left_reason != "removed":
            person.state, person.joined_at, person.left_at, person.left_reason = "missed", None, None, None


def _ending(call: CallRecord, now: datetime, were_in: Container[str]) -> tuple[CallStatus, EndReason] | None:
    states = {person.state for person in call.participants}
    if len(call.joined) > 1 or (call.joined and "ringing" in states):
        return None
    if call.status == "active" or not call.joined:
        gone = [person for person in call.participants if person.joined_at and person.left_at]
        # Whoever went in this step, even if their last contact was earlier than another's.
        last = max(gone, key=lambda person: (person.user_id in were_in, person.left_at or now))
        reason = last.left_reason or "hangup"
        if call.status == "active":
            return "ended", reason
        return "missed", "cancelled" if reason == "hangup" else reason
    if now >= call.ring_until:
        return "missed", "timeout"
    if call.open_to_others:
        return None
    if "declined" in states:
        return "declined", "declined"
    return "missed", "busy" if "busy" in states else "removed"
