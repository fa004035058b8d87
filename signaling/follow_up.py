"""What follows from a call's state: notifications, and its record in the chat. Safe to repeat."""

from collections.abc import Iterator
from dataclasses import dataclass

from domain.calls.wire import duration_seconds
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.core.notices import Notice, NotificationType
from domain.identity.cards import load_cards
from domain.notifications.notifier import Notifier
from storage.calls.records import CallRecord, Seat
from storage.chat.records import CallSummary, SettingsEntry
from storage.identity.accounts import AccountStore

_RINGING, _MISSED, _OVER = 1, 2, 3  # a seat's stages


def _stage(seat: Seat) -> int:
    return {"ringing": _RINGING, "missed": _MISSED, "busy": _MISSED}.get(seat.state, _OVER)


def _notice(call: CallRecord, seat: Seat, kind: NotificationType, **meta: object) -> Notice:
    about = {"call_id": call.id, "chat_id": call.chat_id, "call_type": call.call_type}
    return Notice(seat.user_id, kind, "call", call.id, call.initiator_id, meta=about | meta)


def _notices(call: CallRecord, seat: Seat) -> Iterator[Notice]:
    stage = _stage(seat)
    if stage == _RINGING:
        yield _notice(call, seat, "call_incoming", expires_at=call.ring_until)._replace(expires_at=call.ring_until)
    elif seat.rung and call.told.get(seat.user_id, 0) <= _RINGING:
        reason = "answered" if seat.joined_at else "declined" if seat.state == "declined" else seat.left_reason
        cancel = _notice(call, seat, "call_cancelled", reason=reason or call.end_reason or "timeout")
        yield cancel._replace(cause_id=seat.login_id)  # the device that acted needs no push
    if stage == _MISSED:
        yield _notice(call, seat, "call_missed")


@dataclass
class CallFollowUp:
    _notifier: Notifier
    _accounts: AccountStore
    _log: ChatLog

    async def of(self, call: CallRecord) -> dict[str, int]:
        """Gives the stage that each person has now been told of."""
        moved = [seat for seat in call.seats[1:] if _stage(seat) != call.told.get(seat.user_id)]
        await self._notifier.notify_once([notice for seat in moved for notice in _notices(call, seat)])
        kinds: tuple[NotificationType, ...] = "call_incoming", "call_missed"
        await self._notifier.review(
            [_notice(call, seat, kind) for seat in moved if _stage(seat) > _RINGING for kind in kinds]
        )
        if not call.is_live:
            await self._record_in_chat(call)
        return {seat.user_id: _stage(seat) for seat in call.seats}

    async def _record_in_chat(self, call: CallRecord) -> None:
        assert call.end_reason is not None
        summary = CallSummary(call.id, call.call_type, call.status, call.end_reason, duration_seconds(call))
        cards = await load_cards(self._accounts, [call.initiator_id])

        def fill(state: ChatState, entry: SettingsEntry) -> None:
            entry.system, entry.call = "call", summary

        await self._log.change_settings(call.chat_id, cards[call.initiator_id], fill, f"call {call.id}")
