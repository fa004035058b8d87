"""Finding messages across chats: by their words, and by who sent them.

The index only proposes. Each hit is read again and checked for access and against its present text,
so a lagging index never shows what was deleted, edited away or lies before the viewer's history.
"""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from domain.chat.history import MessagePage
from domain.chat.hooks import entries_projected
from domain.chat.log.states import ChatStates
from domain.chat.presenter import ChatPresenter
from domain.chat.wire import Message
from domain.core import clock
from domain.core.batches import in_weighed_batches
from domain.core.context import RequestContext
from domain.core.operations import Id, operation
from domain.core.paging import Cursors, LongPageRequest, within_budget
from domain.core.text.search import SearchQuery, terms_of
from domain.graph.profiles import SEARCHES, Query
from domain.media.wire import Attachment
from storage.chat.log import LogStore, Place
from storage.chat.records import DeleteEntry, EditEntry, Entry, MessageEntry, seq_in
from storage.chat.search import MessageTerms, SearchStore, newest_hits
from storage.chat.writers import writer_of
from storage.media.records import MediaFacts
from storage.mongo import Prefixes

Position = tuple[datetime, str]

_NEWEST: Position = datetime(9000, 1, 1, tzinfo=UTC), ""
# Hits must be sorted by time, so a common word is looked for in recent messages before all of them.
_WINDOWS = timedelta(days=1), timedelta(days=30), None
_FIRST_CHATS = 10
_MAX_CLOCK_SKEW = timedelta(seconds=5)  # by which a message may seem later than its chat's last activity
_TERMS_PER_COMMAND = 10_000
_MAX_PREFIXES = 8
_REWORDING = EditEntry, DeleteEntry
_MAX_ROUNDS = 5  # of refilling a page whose hits turn out to be hidden


class SearchMessages(LongPageRequest, kw_only=True):
    query: Query
    chat_id: Id | None = None


def _searched(text: str | None, attachments: Iterable[MediaFacts | Attachment] | None) -> str:
    return "\n".join([text or "", *(each.file_name or "" for each in attachments)]) if attachments else text or ""


def terms_row(message: MessageEntry) -> MessageTerms:
    terms = terms_of(_searched(message.text, message.attachments))
    return MessageTerms(message.id, message.chat_id, message.created_at, terms, message.updated_seq)


def _indexed(messages: Iterable[MessageEntry]) -> Iterator[list[MessageTerms]]:
    """In portions small enough that neither the event loop nor a command is held for long."""
    return in_weighed_batches(map(terms_row, messages), lambda row: len(row.terms), _TERMS_PER_COMMAND)


@dataclass
class Search:
    _index: SearchStore
    _log_store: LogStore
    _states: ChatStates
    _cursors: Cursors
    _presenter: ChatPresenter

    @entries_projected.handler
    async def index(self, entries: Sequence[Entry]) -> None:
        """The projection has revised the message rows by now."""
        contended = len({writer_of(entry.stamp) for entry in entries}) > 1
        for rows in _indexed(entry for entry in entries if isinstance(entry, MessageEntry)):
            await self._index.add(rows, contended=contended)
        changed = {(entry.chat_id, entry.target_seq) for entry in entries if isinstance(entry, _REWORDING)}
        for rows in _indexed(await self._log_store.messages_at(changed)):
            await self._index.replace(rows)

    @operation("message.search", "GET /messages/search", limit=SEARCHES)
    async def search(self, ctx: RequestContext, request: SearchMessages) -> MessagePage:
        """Find messages in one chat or all, newest first. Each word must start one of the text or a file's name."""
        query = SearchQuery(request.query)
        if request.chat_id:
            head = (await self._states.view(ctx.user_id, request.chat_id)).state.head
            chats = {head.id: head.last_activity_at}
        else:
            chats = await self._index.last_activity(ctx.user_id)
        scope = f"search {ctx.user_id} {request.chat_id} {query.readings}"
        position: Position | None = self._cursors.read(scope, request.cursor, Position) or (_NEWEST if query else None)
        messages: list[Message] = []
        for _ in range(_MAX_ROUNDS):
            if position is None or len(messages) >= request.limit:
                break
            wanted = request.limit - len(messages)
            found = await self._hits(chats, [each[:_MAX_PREFIXES] for each in query.prefixes], position, wanted + 1)
            hits = found[:wanted]
            position = (hits[-1].created_at, hits[-1].id) if len(found) > wanted else None
            places = [(hit.chat_id, seq_in(hit.chat_id, hit.id) or 0) for hit in hits]
            for message in await self._visible(ctx.user_id, places):
                if query.matches(_searched(message.text, message.attachments)):
                    messages.append(message)
                await asyncio.sleep(0)  # a page of long texts would hold the event loop
        return self._page(scope, messages, position)

    @operation("message.sent.list", "GET /messages/sent")
    async def list_sent(self, ctx: RequestContext, request: LongPageRequest) -> MessagePage:
        """List one's own messages in the chats that one is in, newest first."""
        scope = f"sent {ctx.user_id}"
        before = self._cursors.read(scope, request.cursor, Position)
        found = await self._log_store.sent_by(ctx.user_id, before, request.limit + 1)
        page = found[: request.limit]
        position = (page[-1].created_at, page[-1].id) if len(found) > len(page) else None
        return self._page(scope, await self._visible(ctx.user_id, [(row.chat_id, row.seq) for row in page]), position)

    async def _hits(
        self, chats: Mapping[str, datetime], prefixes: Prefixes, before: Position, limit: int
    ) -> list[MessageTerms]:
        """The latest chats go first. If they fill the page, only the chats that were active since can change it."""

        async def find(chat_ids: list[str], since: datetime | None) -> list[MessageTerms]:
            earliest = since and since - _MAX_CLOCK_SKEW
            active = [chat_id for chat_id in chat_ids if earliest is None or chats[chat_id] >= earliest]
            return await self._index.find(active, prefixes, since, before, limit) if active else []

        latest_first = sorted(chats, key=chats.__getitem__, reverse=True)
        for window in _WINDOWS:
            since = min(before[0], clock.now()) - window if window else None
            hits = await find(latest_first[:_FIRST_CHATS], since)
            rest = await find(latest_first[_FIRST_CHATS:], hits[-1].created_at if len(hits) == limit else since)
            hits = newest_hits(hits + rest, limit)
            if len(hits) == limit:
                break
        return hits

    async def _visible(self, user_id: str, places: list[Place]) -> list[Message]:
        views = await self._states.views([user_id], {chat_id for chat_id, _ in places})
        # In this order: a row is only as new as a chat's state if it is read after it.
        rows = await self._log_store.messages_at(places)
        members = {view.row.chat_id: view.member for view in views}
        rows = [row for row in rows if row.chat_id in members and members[row.chat_id].may_see(row.seq)]
        rows.sort(key=lambda row: (row.created_at, row.id), reverse=True)
        return [message for message in await self._presenter.messages(rows, views) if not message.deleted_at]

    def _page(self, scope: str, messages: list[Message], position: Position | None) -> MessagePage:
        fitting = within_budget(messages)
        if len(fitting) < len(messages):
            position = fitting[-1].created_at, fitting[-1].message_id
        return MessagePage(messages=fitting, **self._cursors.page(scope, position))
