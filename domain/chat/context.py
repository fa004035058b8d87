from collections.abc import Collection
from dataclasses import dataclass

from domain.chat.announcer import Announcer
from domain.chat.log.chat_log import ChatLog
from domain.chat.presenter import ChatPresenter
from domain.chat.unread import Unread
from domain.chat.wire import Chat
from domain.core import clock
from domain.core.content_filter import ContentFilter
from domain.core.limits import RateLimiter
from domain.core.paging import Cursors
from storage.chat.stores import ChatStores
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore


@dataclass(frozen=True)
class ChatContext:
    """What the chat use cases work with."""

    stores: ChatStores
    accounts: AccountStore
    log: ChatLog
    unread: Unread
    presenter: ChatPresenter
    announcer: Announcer
    cursors: Cursors
    limiter: RateLimiter
    relationships: RelationshipStore
    screening: ContentFilter

    async def chat(self, user_id: str, chat_id: str) -> Chat:
        return (await self.presenter.chats([await self.log.states.view(user_id, chat_id)]))[0]

    async def active_among(self, user_ids: Collection[str]) -> set[str]:
        """Those who are not banned, suspended or deleted."""
        accounts, now = await self.accounts.find_many("_id", user_ids), clock.now()
        return {each.id for each in accounts if not each.banned and (each.suspended_until or now) <= now}
