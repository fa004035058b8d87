"""What follows from a call's state: notifications, and its record in the chat. Safe to repeat."""

from collections.abc import Iterator
from dataclasses import dataclass

from domain.calls.wire import duration_seconds
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.core.notices import Notice, NotificationType
from domain.identity.cards import load_cards
from domain.notifications.notifier import Notifier
from storage.calls.records import CallRecord, ParticipantRow
from storage.chat.records import CallSummary, SettingsEntry
from storage.identity.accounts import AccountStore

_RINGING, _MISSED, _OVER = 1, 2, 3  # a participant's stages


def _stage(person: ParticipantRow) -> int:
    return {"ringing": _RINGING, "missed": _MISSED, "busy": _MISSED}.get(person.state, _OVER)


def _notice(call: CallRecord, person: ParticipantRow, kind: NotificationType, **meta: object) -> Notice:
    about = {"call_id": call.id, "chat_id": call.chat_id, "call_type": call.call_type}
    return Notice(person.user_id, kind, "call", call.id, call.initiator_id, meta=about | meta)


def _notices(call: CallRecord, person: ParticipantRow) -> Iterator[Notice]:
    stage = _stage(person)
    if stage == _RINGING:
        yield _notice(call, person, "call_incoming", expires_at=call.ring_until)._replace(expires_at=call.ring_until)
    elif person.rung and call.notified.get(person.user_id, 0) <= _RINGING:
        reason = "answered" if person.joined_at else "declined" if person.state == "declined" else person.left_reason
        cancel = _notice(call, person, "call_cancelled", reason=reason or call.end_reason or "timeout")
        yield cancel._replace(cause_id=person.login_id)  # the device that acted needs no push
    if stage == _MISSED:
        yield _notice(call, person, "call_missed")


@dataclass
class CallFollowUp:
    _notifier: Notifier
    _accounts: AccountStore
    _log: ChatLog

    async def run(self, call: CallRecord) -> dict[str, int]:
        """Gives the stage that each person has been notified of."""
        moved = [person for person in call.participants[1:] if _stage(person) != call.notified.get(person.user_id)]
        await self._notifier.notify_once([notice for person in moved for notice in _notices(call, person)])
        kinds: tuple[NotificationType, ...] = "call_incoming", "call_missed"
        past = [_notice(call, person, kind) for person in moved if _stage(person) > _RINGING for kind in kinds]
        await self._notifier.review(past)
        if not call.is_live:
            await self._record_in_chat(call)
        return {person.user_id: _stage(person) for person in call.participants}

    async def _record_in_chat(self, call: CallRecord) -> None:
        assert call.end_reason is not None
        summary = CallSummary(call.id, call.call_type, call.status, call.end_reason, duration_seconds(call))
        cards = await load_cards(self._accounts, [call.initiator_id])

        def fill(state: ChatState, entry: SettingsEntry) -> None:
            entry.system, entry.call = "call", summary

        await self._log.change_settings(call.chat_id, cards[call.initiator_id], fill, f"call {call.id}")
