"""Erases and exports a person's messages, reactions and memberships."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from domain.chat.blocks import set_blocked
from domain.chat.expiry import Expiry
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.presenter import ChatPresenter
from domain.chat.reactions import Reactions
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.hooks import first
from domain.core.jobs import Unfinished
from domain.identity.cards import load_cards
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import ERASED_PER_STEP, EXPORTED_PER_READ, Pages, PersonalData, jsonl_file
from domain.identity.run_as_user import RunAsUser
from storage.chat.account_data import DRAFTS, invites_to
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.reactions import ReactionStore
from storage.chat.records import MessageEntry, ReactionEntry, entry_id
from storage.identity.accounts import AccountStore


def _is_latest(reaction: ReactionEntry, state: ChatState | None, projected_seq: int) -> bool:
    unprojected = state.changes.get(reaction.target_seq, ()) if state else ()
    own = [each.seq for each in unprojected if isinstance(each, ReactionEntry) and each.sender_id == reaction.sender_id]
    return reaction.seq == max([projected_seq, *own])


@dataclass
class ChatAccountData:
    _data: PersonalData
    _run_as: RunAsUser
    _log: ChatLog
    _expiry: Expiry
    _reactions: Reactions
    _presenter: ChatPresenter
    _accounts: AccountStore
    _members: MemberStore
    _log_store: LogStore
    _reaction_store: ReactionStore

    @first
    @erase_account.handler
    async def erase_messages(self, *, user_id: str, before: Any = None) -> Unfinished | None:
        """Others see them until they are erased, so they do not wait for the relationships of a large account."""
        await self._delete_messages(rows := await self._log_store.sent_by(user_id, before, ERASED_PER_STEP))
        return Unfinished(before=[rows[-1].created_at, rows[-1].id]) if rows else None

    @first
    @erase_account.handler
    async def erase_forwards(self, *, user_id: str) -> Unfinished | None:
        """Other people's copies of their messages."""
        await self._delete_messages(rows := await self._log_store.forwards_of(user_id, ERASED_PER_STEP))
        return Unfinished() if rows else None

    @first
    @erase_account.handler
    async def erase_reactions(self, *, user_id: str, before: Any = None) -> Unfinished | None:
        for row in (rows := await self._log_store.reactions_by(user_id, before, ERASED_PER_STEP)):
            if row.emoji:
                await self._reactions.retract_reaction(user_id, row.chat_id, row.target_seq)
        return Unfinished(before=[rows[-1].created_at, rows[-1].id]) if rows else None

    @erase_account.handler
    async def leave_chats(self, *, user_id: str, after_id: str = "") -> Unfinished | None:
        """A private chat stays with the other person, and takes nothing new."""
        chat_ids = await self._members.chat_ids_of([user_id], after_id, ERASED_PER_STEP)
        cards = await load_cards(self._accounts, [user_id])
        for view in await self._log.states.views([user_id], chat_ids):
            if view.state.head.peer_ids:
                await self._log.change_settings(view.row.chat_id, cards[user_id], partial(set_blocked, True))
            else:
                await self._run_as.remove(user_id, "chat.member.remove", chat_id=view.row.chat_id, user_id="me")
        return Unfinished(after_id=chat_ids[-1]) if chat_ids else None

    @erase_account.handler
    async def erase_drafts(self, *, user_id: str) -> None:
        await self._data.erase_field(user_id, DRAFTS, "draft")

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        batches = list(in_batches(await self._members.chat_ids_of([user_id]), EXPORTED_PER_READ))
        yield jsonl_file("chats", self._chats(user_id, batches))
        yield jsonl_file("messages", self._messages(user_id))
        yield jsonl_file("message_reactions", self._message_reactions(user_id))
        yield jsonl_file("drafts", self._data.stored(user_id, DRAFTS))
        yield jsonl_file("invites", *(self._data.stored(user_id, invites_to(list(ids))) for ids in batches))

    async def _delete_messages(self, rows: list[MessageEntry]) -> None:
        chat_ids = {row.chat_id for row in rows}
        for chat_id in chat_ids:
            await self._expiry.sweep(chat_id=chat_id, seqs=sorted(row.seq for row in rows if row.chat_id == chat_id))
        states = await self._log.states.fresh(chat_ids)
        await self._log.project(*(states[chat_id] for chat_id in chat_ids))

    async def _chats(self, user_id: str, batches: Iterable[Sequence[str]]) -> Pages:
        """Not through `chat.list`, which reads every chat for each page."""
        for chat_ids in batches:
            yield await self._presenter.chats(await self._log.states.views([user_id], chat_ids))

    async def _messages(self, user_id: str) -> Pages:
        """Their own, also in chats that they have left, and so without anything of others'."""
        before = None
        while found := await self._log_store.sent_by(user_id, before, EXPORTED_PER_READ):
            before = found[-1].created_at, found[-1].id
            states = await self._log.states.fresh({row.chat_id for row in found})
            rows = await self._log.reader.messages([(row.chat_id, row.seq) for row in found], states)
            yield [
                {
                    "message_id": row.id,
                    "chat_id": row.chat_id,
                    "created_at": row.created_at,
                    "edited_at": row.edited_at,
                    "expires_at": row.expires_at,
                    "reply_to_id": entry_id(row.chat_id, row.reply_to_seq) if row.reply_to_seq else None,
                    "story_id": row.story_id,
                    "forwarded_from_id": row.forwarded_from_id,
                    "mention_ids": row.mention_ids or [],
                    "text": row.text,
                    "custom": msgspec.Raw(row.custom) if row.custom else None,
                    "attachment_ids": [each.id for each in row.attachments or ()],
                }
                for row in rows.values()
                if not row.is_gone(clock.now())
            ]

    async def _message_reactions(self, user_id: str) -> Pages:
        """The log has every change of mind. Those that count are the last for their message."""
        before = None
        while found := await self._log_store.reactions_by(user_id, before, EXPORTED_PER_READ):
            before = found[-1].created_at, found[-1].id
            states = await self._log.states.fresh({row.chat_id for row in found})
            targets = [entry_id(row.chat_id, row.target_seq) for row in found]
            projected = {row.target_id: row.seq for row in await self._reaction_store.of_user(user_id, targets)}
            yield [
                {"message_id": target, "chat_id": row.chat_id, "created_at": row.created_at, "emoji": row.emoji}
                for row, target in zip(found, targets, strict=True)
                if row.emoji and _is_latest(row, states.get(row.chat_id), projected.get(target, 0))
            ]
