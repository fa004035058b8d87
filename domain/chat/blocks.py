"""Closes a private chat for a block, and opens it again afterwards."""

from dataclasses import dataclass
from functools import partial

from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.graph.hooks import block_changed
from domain.identity.cards import load_cards
from storage.chat.chats import ChatStore
from storage.chat.records import SettingsEntry
from storage.identity.accounts import AccountStore


def set_blocked(blocked: bool, state: ChatState, entry: SettingsEntry) -> None:
    if state.head.blocked != blocked:
        entry.head = {"blocked": blocked}


@dataclass
class ChatBlocks:
    _log: ChatLog
    _chats: ChatStore
    _accounts: AccountStore

    @block_changed.handler
    async def append_entry(self, user_id: str, other_id: str, barred: bool) -> None:
        """As an entry, so that a node with a stale copy of the chat collides with it."""
        if head := await self._chats.private_between(user_id, other_id):
            cards = await load_cards(self._accounts, [user_id, other_id])
            # Erasing an account lifts its blocks, which must not open its chats.
            is_closed = barred or any(card.deleted for card in cards.values())
            actor_id = min(user_id, other_id)  # the log needs one, and this says nothing of who blocked
            await self._log.change_settings(head.id, cards[actor_id], partial(set_blocked, is_closed), project=True)
