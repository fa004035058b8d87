"""Shows stored notifications as things are now. Names and previews are read here, never copied into rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, cast

import msgspec

from domain.chat.log.chat_log import ChatLog
from domain.chat.log.states import View
from domain.chat.presenter import states_of
from domain.chat.render import type_of
from domain.chat.unread import Unread
from domain.core.cards import SYSTEM, UserCard
from domain.core.hooks import Hooks
from domain.core.notices import NotificationType
from domain.graph.access import Access, ViewerRelations
from domain.identity.cards import card_of
from domain.notifications import texts
from domain.notifications.hooks import check_access
from domain.notifications.kinds import KINDS, Style
from domain.notifications.texts import Wording
from domain.notifications.wire import Notification
from storage.calls.calls import CallStore
from storage.chat.log import LogStore, Place
from storage.chat.members import MemberStore
from storage.chat.records import MessageEntry
from storage.graph.relationships import RelationshipStore
from storage.notifications.notifications import NotificationRow

_ACTORS_SHOWN = 3
_ABOUT_A_COMMENT = {"like": "comment_like", "comment": "reply"}
_PARTICIPANT_STATES = {"call_incoming": ("ringing",), "call_missed": ("missed", "busy")}
_MAX_STEPS_BACK = 5  # each over a run of own or blocked people's messages, or to one only just deleted


class Shown(NamedTuple):
    row: NotificationRow
    notification: Notification
    wording: Wording
    confirmed_version: int  # up to which one of the person's clients has said that it arrived
    push_expires_at: datetime
    muted: bool = False
    seq: int = 0  # of the message shown, or of the edit that added its mention

    @property
    def version(self) -> int:
        """Of what it shows, which is older than the row if a message has been deleted."""
        return self.seq or self.row.version

    @property
    def style(self) -> Style:
        return KINDS[self.row.notification_type].style

    @property
    def is_confirmed(self) -> bool:
        return self.confirmed_version >= self.version


def _shown(row: NotificationRow, wording: Wording, actors: list[UserCard], meta: dict[str, Any]) -> Shown:
    notification = Notification(
        row.id,
        cast(NotificationType, row.notification_type),
        row.version,
        actors[0] if actors else None,
        actors,
        row.actor_count or len(actors),
        row.entity_type,
        row.entity_id,
        meta,
        row.text or wording.text,
        wording.key,
        list(wording.args),
        row.read_at,
        row.created_at,
        row.expires_at,
        row.broadcast_id,
        row.title,
        row.url,
        row.category,
    )
    push_expires_at = min(row.expires_at, row.created_at + KINDS[row.notification_type].push_lifetime)
    return Shown(row, notification, wording, row.acked_version, push_expires_at)


def _seq_in(row: NotificationRow, message: MessageEntry) -> int:
    """Where in the log this message has what the row tells of. 0 if an edit has dropped the mention."""
    return message.mention_seq(row.user_id) if row.notification_type == "mention" else message.seq


def _of_message(row: NotificationRow, view: View, message: MessageEntry, sender: UserCard, now: datetime) -> Shown:
    head, seq = view.state.head, _seq_in(row, message)
    wording = texts.of_message(
        sender.display_name,
        message.text,
        group=head.chat_type == "group",
        title=head.title,
        mention=row.notification_type == "mention",
        message_type=type_of(message),
    )
    shown = _shown(row, wording, [sender], {"chat_id": head.id, "message_id": message.id, "seq": message.seq})
    if seq != message.seq:
        shown.notification.meta["mention_seq"] = seq
    if max(view.read_seq, row.read_version) >= seq:
        shown.notification.read_at = row.read_at or now
    return shown._replace(
        confirmed_version=max(row.acked_version, view.delivered_seq),
        push_expires_at=min(shown.push_expires_at, message.expires_at or shown.push_expires_at),
        muted=view.row.muted_until is not None and view.row.muted_until > now,
        seq=seq,
    )


def _of_event(row: NotificationRow, relations: ViewerRelations) -> Shown | None:
    actors = relations.cards(row.user_id, row.actor_ids[:_ACTORS_SHOWN])
    meta = msgspec.json.decode(row.meta) if row.meta else {}
    meta |= {name: id for name, id in (("post_id", row.post_id), ("comment_id", row.comment_id)) if id}
    if row.actor_ids and not actors:
        # A ring must be stopped even if its caller has since been blocked or erased.
        is_cancel = KINDS[row.notification_type].style == "cancel"
        return _shown(row, Wording("call_cancelled_unnamed", ()), [], meta) if is_cancel else None
    if row.text:
        return _shown(row, texts.of_back_end(row.title, row.text), actors, meta)
    key = row.notification_type
    key = _ABOUT_A_COMMENT.get(key, key) if row.entity_type == "comment" else key
    key = f"{key}_{meta['call_type']}" if key in ("call_incoming", "call_missed") else key
    names = [actor.display_name for actor in actors[:2]]
    return _shown(row, texts.of_actors(key, names, row.actor_count), actors, meta)


@dataclass
class NotificationPresenter:
    _calls: CallStore
    _access: Access
    _hooks: Hooks
    _members: MemberStore
    _log: ChatLog
    _unread: Unread
    _relationships: RelationshipStore
    _log_store: LogStore

    async def show(self, rows: Sequence[NotificationRow], now: datetime) -> list[Shown]:
        """In order, without those that their people may no longer see."""
        rows = await self._without_stale_calls(rows)
        messages = await self._messages([row for row in rows if row.seq], now)
        checks = list(filter(None, await self._hooks.run(check_access, rows, now)))
        pairs = [(row.user_id, user_id) for row in rows for user_id in row.actor_ids[:_ACTORS_SHOWN]]
        pairs += [pair for check in checks for pair in check.pairs]

        async def load_relations() -> ViewerRelations:
            senders = [(view.row.user_id, message.sender_id) for view, message in messages.values()]
            return await self._access.relations(pairs + senders)

        relations = await load_relations()
        if barred := [
            row
            for row in rows
            if row.id in messages and relations.relationship(row.user_id, messages[row.id][1].sender_id).barred
        ]:
            views = [(row, messages.pop(row.id)[0]) for row in barred]
            messages |= await self._earlier_unread([(row, view) for row, view in views if not row.read_at], now)
            relations = await load_relations()
        hidden = {id for check in checks for id in check.hidden_ids(relations)}
        shown: list[Shown | None] = []
        for row in rows:
            if row.id in hidden:
                continue
            if not row.seq:
                shown.append(_of_event(row, relations))
            elif row.id in messages:
                view, message = messages[row.id]
                sender = SYSTEM if message.sender_id == SYSTEM.user_id else card_of(relations.people[message.sender_id])
                shown.append(_of_message(row, view, message, sender, now))
        return [item for item in shown if item]

    async def _without_stale_calls(self, rows: Sequence[NotificationRow]) -> Sequence[NotificationRow]:
        """A ring holds only while its person is being rung, and a missed call until they join it or leave its chat."""
        call_ids = {row.entity_id for row in rows if row.notification_type in _PARTICIPANT_STATES}
        calls = (await self._calls.named(call_ids)).values()
        user_ids, chat_ids = {row.user_id for row in rows}, {call.chat_id for call in calls}
        members = await self._members.rows(user_ids, chat_ids) if calls else []
        present = {(member.chat_id, member.user_id) for member in members if member.is_member}
        states = {
            (call.id, person.user_id): person.state
            for call in calls
            for person in call.participants
            if (call.chat_id, person.user_id) in present
        }
        return [
            row
            for row in rows
            if row.notification_type not in _PARTICIPANT_STATES
            or states.get((row.entity_id, row.user_id)) in _PARTICIPANT_STATES[row.notification_type]
        ]

    async def _messages(self, rows: list[NotificationRow], now: datetime) -> dict[str, tuple[View, MessageEntry]]:
        if not rows:
            return {}
        views = await self._log.states.views_of({(row.user_id, row.entity_id) for row in rows})
        by_member = {view.key: view for view in views}
        visible = [
            (row, view)
            for row in rows
            if (view := by_member.get((row.user_id, row.entity_id))) and view.member.may_see(row.seq)
        ]
        stored = await self._log.reader.messages_or_targets(
            ((row.entity_id, row.seq) for row, _ in visible), states_of(views)
        )
        found = {row.id: (view, stored[row.entity_id, row.seq]) for row, view in visible}
        gone = [
            (row, view) for row, view in visible if found[row.id][1].is_gone(now) or not _seq_in(row, found[row.id][1])
        ]
        for row, _ in gone:
            del found[row.id]
        return found | await self._earlier_unread([(row, view) for row, view in gone if not row.read_at], now)

    async def _earlier_unread(
        self, gone: list[tuple[NotificationRow, View]], now: datetime
    ) -> dict[str, tuple[View, MessageEntry]]:
        """For rows whose message is gone, or across a block: the newest earlier one that they could be about."""
        mentions = [(row, view) for row, view in gone if row.notification_type == "mention"]
        found = await self._earlier_mentions(mentions, now) if mentions else {}
        newest_until: dict[Place, MessageEntry | None] = {}  # shared by a group's members

        async def existing(view: View, until_seq: int) -> MessageEntry | None:
            if (place := (view.row.chat_id, until_seq)) not in newest_until:
                newest_until[place] = await self._log.reader.newest_existing(view.state, until_seq, now)
            return newest_until[place]

        for row, view in (each for each in gone if each[0].notification_type != "mention"):
            until_seq, skipped_ids = row.seq - 1, {row.user_id}
            for _ in range(_MAX_STEPS_BACK):
                message = await existing(view, until_seq) if until_seq > view.read_seq else None
                if message is None or message.seq <= view.read_seq:
                    break
                if message.sender_id not in skipped_ids and not await self._is_barred(row, message):
                    found[row.id] = view, message
                    break
                skipped_ids.add(message.sender_id)
                received = await self._log_store.newest_by_others(
                    (row.entity_id, view.read_seq, message.seq), skipped_ids
                )
                until_seq = received.seq if received else 0
        return found

    async def _earlier_mentions(
        self, gone: list[tuple[NotificationRow, View]], now: datetime
    ) -> dict[str, tuple[View, MessageEntry]]:
        views = [view for _, view in gone]
        places = {
            row.id: (row.entity_id, earlier[-1])
            for (row, _), seqs in zip(gone, await self._unread.mentioning(views, now), strict=True)
            if (earlier := [seq for seq in seqs if seq < row.seq])
        }
        messages = await self._log.reader.messages_or_targets(places.values(), states_of(views))
        return {
            row.id: (view, message)
            for row, view in gone
            if row.id in places
            and _seq_in(row, message := messages[places[row.id]])
            and not await self._is_barred(row, message)
        }

    async def _is_barred(self, row: NotificationRow, message: MessageEntry) -> bool:
        return bool(await self._relationships.barred_among(row.user_id, [message.sender_id]))
