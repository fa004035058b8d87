"""Builds Chats and Messages for their viewers, in a number of commands that does not depend on how many."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from domain.chat.log.chat_state import ChatState
from domain.chat.log.reader import LogReader
from domain.chat.log.states import ChatStates, View
from domain.chat.render import pinned_ids, render_message
from domain.chat.resolved import Resolved
from domain.chat.unread import Unread
from domain.chat.wire import Chat, Message
from domain.core import clock
from domain.core.cards import Cards
from domain.core.custom import shown_custom
from storage.chat.members import LowestMarks, Mark, MemberStore
from storage.chat.reactions import Reaction, ReactionStore
from storage.chat.records import Entry, ReactionEntry

# Above this, members' watermarks are not sent to one another: that would cost the square of the size.
MAX_MEMBERS_SHARING_MARKS = 100


def states_of(views: Sequence[View]) -> dict[str, ChatState]:
    return {view.row.chat_id: view.state for view in views}


def reaction_after(state: ChatState, seq: int, user_id: str, stored: Reaction | None) -> str | None:
    """A person's reaction to a message, given its projected row."""
    emoji, stored_seq = (stored.reaction_type, stored.seq) if stored else (None, 0)
    for change in state.changes.get(seq, ()):
        if isinstance(change, ReactionEntry) and change.sender_id == user_id and change.seq > stored_seq:
            emoji = change.emoji
    return emoji


def _lowest_of_others(marks: list[Mark], user_id: str) -> int | None:
    for mark in marks:
        if mark.user_id != user_id:
            return mark.seq
    return None


@dataclass
class ChatPresenter:
    _states: ChatStates
    _reader: LogReader
    _unread: Unread
    _members: MemberStore
    _reactions: ReactionStore

    async def chat(self, user_id: str, chat_id: str) -> Chat:
        return (await self.chats([await self._states.view(user_id, chat_id)]))[0]

    async def chats(
        self, views: Sequence[View], unread_counts: Sequence[int] | None = None, known_marks: Sequence[LowestMarks] = ()
    ) -> list[Chat]:
        now, states = clock.now(), states_of(views)
        if unread_counts is None:
            unread_counts = await self._unread.counts(views, now)
        lowest = {marks.chat_id: marks for marks in known_marks}
        small = {chat_id for chat_id, state in states.items() if state.head.member_count <= MAX_MEMBERS_SHARING_MARKS}
        # Together, so that MongoDB works on one while this process decodes another.
        (previews, cards), lowest_marks, mentions = await asyncio.gather(
            self._previews(views, states, now),
            self._members.lowest_marks(small - lowest.keys()),
            self._unread.mentioning(views, now),
        )
        lowest |= {marks.chat_id: marks for marks in lowest_marks}
        chats = []
        for view, unread_count, unread_mentions in zip(views, unread_counts, mentions, strict=True):
            head, member, row = view.state.head, view.member, view.row
            marks, preview, peer_id = lowest.get(head.id), previews.get(head.id), view.peer_id
            marks = None if head.hides_marks else marks
            last_message = None
            if preview and member.may_see(preview.entry.seq):
                last_message = render_message(preview, member.first_visible_seq, now)
            chats.append(
                Chat(
                    chat_id=head.id,
                    chat_type=head.chat_type,
                    title=head.title,
                    avatar_url=head.avatar_url,
                    peer=cards[peer_id] if peer_id else None,
                    member_count=head.member_count,
                    first_seq=member.first_visible_seq,
                    joined_seq=member.joined_seq,
                    head_seq=head.seq,
                    read_seq=view.read_seq,
                    delivered_seq=view.delivered_seq,
                    unread_count=unread_count,
                    unread_mentions=len(unread_mentions),
                    others_read_seq=_lowest_of_others(marks.read, row.user_id) if marks else None,
                    others_delivered_seq=_lowest_of_others(marks.delivered, row.user_id) if marks else None,
                    last_message=last_message,
                    last_activity_at=head.last_activity_at,
                    role=member.role,
                    admins_only=head.admins_only,
                    blocked=head.blocked,
                    requested_of=head.requested_of,
                    disappear_seconds=head.disappear_seconds,
                    pinned_message_ids=pinned_ids(head.id, head.pinned_seqs, member.first_visible_seq),
                    muted_until=row.muted_until if row.muted_until and row.muted_until > now else None,
                    pinned=row.pinned,
                    archived=row.archived,
                    draft=row.draft,
                    state_version=row.state_version,
                    history=head.history,
                    managed=head.managed,
                    external_id=head.external_id,
                    custom=shown_custom(head.custom),
                )
            )
        return chats

    async def messages(self, rows: Sequence[Entry], views: Sequence[View]) -> list[Message]:
        """For one viewer, who may see these rows through these views."""
        by_chat, now = {view.row.chat_id: view for view in views}, clock.now()
        resolved, _ = await self._reader.resolve(rows, states_of(views))
        starts = {chat_id: view.member.first_visible_seq for chat_id, view in by_chat.items()}
        messages = [render_message(item, starts[item.entry.chat_id], now) for item in resolved]
        if reacted := [message for message in messages if message.reactions]:
            user_id = views[0].row.user_id
            stored = await self._reactions.of_user(user_id, [message.message_id for message in reacted])
            own = {reaction.target_id: reaction for reaction in stored}
            for message in reacted:
                state = by_chat[message.chat_id].state
                message.my_reaction = reaction_after(state, message.seq, user_id, own.get(message.message_id))
        return messages

    async def _previews(
        self, views: Sequence[View], states: Mapping[str, ChatState], now: datetime
    ) -> tuple[dict[str, Resolved], Cards]:
        places = {
            (chat_id, state.head.last_message_seq) for chat_id, state in states.items() if state.head.last_message_seq
        }
        rows = []
        for (chat_id, seq), row in (await self._reader.messages(places, states)).items():
            # Only for a message that has expired and has not been swept yet.
            existing = await self._reader.newest_existing(states[chat_id], seq, now) if row.is_gone(now) else row
            rows += [existing] if existing else []
        resolved, cards = await self._reader.resolve(rows, states, [view.peer_id for view in views if view.peer_id])
        return {item.entry.chat_id: item for item in resolved}, cards
