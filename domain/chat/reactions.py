"""Reacting to messages. Each reaction is an entry of its own, which carries the message's new totals."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import msgspec
import regex
from msgspec import Meta

from domain.chat import permissions
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.messages import MESSAGES
from domain.chat.presenter import reaction_after
from domain.chat.resolved import Resolved
from domain.chat.targets import Target, Targets, until_fresh
from domain.chat.wire import Message, MessageRef
from domain.core import clock
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Id, operation
from domain.core.paging import Cursors, LongPageRequest, Page
from domain.identity.cards import load_cards
from storage.chat.log import LogStore
from storage.chat.reactions import ReactionStore
from storage.chat.records import MessageEntry, ReactionEntry
from storage.identity.accounts import AccountStore

MAX_DISTINCT_REACTIONS = 50
_EMOJI = regex.compile(r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator}{2}|[#*0-9]\ufe0f?\u20e3)\X")
# A symbol such as the heart, which is an emoji only with a selector that some keyboards leave out.
_NEEDS_SELECTOR = regex.compile(r"([\p{Emoji}--\p{Emoji_Presentation}])(?!\p{Emoji_Modifier})", regex.V1)


class React(MessageRef, kw_only=True):
    emoji: Annotated[str, Meta(max_length=32)]


class ListReactions(LongPageRequest, kw_only=True):
    chat_id: Id
    message_id: Id


class PersonsReaction(msgspec.Struct):
    user: UserCard
    emoji: str


class ReactionPage(Page, kw_only=True):
    reactions: list[PersonsReaction]


def canonical_emoji(typed: str) -> str:
    emoji = _NEEDS_SELECTOR.sub("\\1\ufe0f", typed.strip().replace("\ufe0f", "").replace("\ufe0e", ""))
    if not _EMOJI.fullmatch(emoji):
        raise ApiError("invalid", "A reaction is exactly one emoji.", "emoji")
    return emoji


def _totals(message: MessageEntry, earlier: str | None, emoji: str | None) -> dict[str, int]:
    totals = dict(
        Counter(message.reactions) + Counter([emoji] if emoji else []) - Counter([earlier] if earlier else [])
    )
    if len(totals) > MAX_DISTINCT_REACTIONS:
        raise ApiError("invalid", f"A message holds at most {MAX_DISTINCT_REACTIONS} different emoji.", "emoji")
    return totals


@dataclass
class Reactions:
    _targets: Targets
    _cursors: Cursors
    _log: ChatLog
    _reactions: ReactionStore
    _accounts: AccountStore
    _log_store: LogStore

    @operation("message.react", "PUT /chats/{chat_id}/messages/{message_id}/reaction", limit=MESSAGES)
    async def react(self, ctx: RequestContext, request: React) -> Message:
        """Set one's reaction to a message, in place of any earlier one."""
        emoji = canonical_emoji(request.emoji)
        return await until_fresh(lambda: self._set_reaction(ctx.user_id, request, emoji))

    @operation("message.unreact", "DELETE /chats/{chat_id}/messages/{message_id}/reaction", limit=MESSAGES)
    async def unreact(self, ctx: RequestContext, request: MessageRef) -> Message:
        """Take back one's reaction to a message."""
        return await until_fresh(lambda: self._set_reaction(ctx.user_id, request, None))

    @operation("message.reaction.list", "GET /chats/{chat_id}/messages/{message_id}/reactions")
    async def list_reactions(self, ctx: RequestContext, request: ListReactions) -> ReactionPage:
        """List who has reacted to a message, and how."""
        target = await self._targets.read_target(ctx.user_id, request.chat_id, request.message_id)
        state, message = target.read_at, target.row
        pager = self._cursors.open(f"reactions {ctx.user_id} {message.id}", request, str)
        if message.is_gone(clock.now()):
            return ReactionPage(reactions=[], **pager.fields())
        if message.seq in state.changes:
            await self._log.project(state)
        found = await self._reactions.of_message(message.id, pager.start or "", pager.wanted)
        page = pager.take(found, lambda row: row.user_id)
        cards = await load_cards(self._accounts, [row.user_id for row in page])
        reactions = [PersonsReaction(cards[row.user_id], row.reaction_type) for row in page if row.reaction_type]
        return ReactionPage(reactions=reactions, **pager.fields())

    async def _set_reaction(self, user_id: str, request: MessageRef, emoji: str | None) -> Message:
        target = await self._targets.read_target(user_id, request.chat_id, request.message_id)
        message = target.render(*await self._append(user_id, target, emoji))
        message.my_reaction = emoji
        return message

    async def retract_reaction(self, user_id: str, chat_id: str, seq: int) -> None:
        """Whether or not the person can still see the message."""

        async def attempt() -> None:
            states = await self._log.states.fresh([chat_id])
            rows = await self._log_store.at([(chat_id, seq)])
            (found,), cards = await self._log.reader.resolve(rows, states, [user_id])
            assert found.message
            await self._append(user_id, Target(states[chat_id], found.message, found.quoted, cards), None)

        await until_fresh(attempt)

    async def _append(self, user_id: str, target: Target, emoji: str | None) -> tuple[Resolved | None, ChatState]:
        stored = next(iter(await self._reactions.of_user(user_id, [target.row.id])), None)

        def build(state: ChatState, change: ReactionEntry) -> Resolved | None:
            if emoji:
                permissions.require(state, user_id, "react")
            message = target.existing(state, change) if target.viewer_id else target.as_of(state)
            earlier = reaction_after(state, message.seq, user_id, stored)
            if message.deleted_at or earlier == emoji:
                return None
            change.emoji, change.reactions = emoji, _totals(message, earlier, emoji)
            return target.changed_by(change, state)

        return await self._log.change(target.row.chat_id, user_id, ReactionEntry, build)
