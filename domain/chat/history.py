"""Reading a chat's messages."""

from dataclasses import dataclass

from domain.chat.log.chat_log import ChatLog
from domain.chat.log.states import View
from domain.chat.presenter import ChatPresenter
from domain.chat.targets import Targets
from domain.chat.wire import Message, MessageRef
from domain.core.context import RequestContext
from domain.core.custom import CustomFilter, matches
from domain.core.operations import Id, Seq, operation
from domain.core.paging import Cursors, LongPageRequest, Page, within_budget
from storage.chat.log import LogStore
from storage.chat.records import Entry
from storage.filter_keys import keys_of
from storage.media.records import MediaType


class ListMessages(LongPageRequest, kw_only=True):
    chat_id: Id
    before_seq: Seq | None = None
    after_seq: Seq | None = None
    custom: CustomFilter | None = None


class ListMedia(LongPageRequest, kw_only=True):
    chat_id: Id
    type: MediaType | None = None


class MessagePage(Page, kw_only=True):
    messages: list[Message]


@dataclass
class History:
    _log: ChatLog
    _cursors: Cursors
    _log_store: LogStore
    _presenter: ChatPresenter
    _targets: Targets

    @operation("message.list", "GET /chats/{chat_id}/messages")
    async def list_messages(self, ctx: RequestContext, request: ListMessages) -> MessagePage:
        """Page through history, newest first, or oldest first with `after_seq`. It starts at the Chat's `first_seq`."""
        return await self.page(await self._log.states.view(ctx.user_id, request.chat_id), request)

    async def page(self, view: View, request: ListMessages) -> MessagePage:
        keys = keys_of(request.custom)
        if keys and view.state.changes:  # the index knows of an edit only once its message has taken it
            await self._log.project(view.state)
        scope = f"messages {view.row.user_id} {request.chat_id}{keys or ''}"
        pager = self._cursors.open(scope, request, tuple[int | None, int | None])
        after_seq, before_seq = pager.start or (request.after_seq, request.before_seq)
        until = view.state.head.seq if before_seq is None else min(view.state.head.seq, max(0, before_seq - 1))
        span = request.chat_id, max(after_seq or 0, view.member.first_visible_seq - 1), until

        def rest_after(last: Entry | Message) -> tuple[int | None, int | None]:
            return (None, last.seq) if after_seq is None else (last.seq, before_seq)

        rows = pager.take(
            await self._log_store.history(span, pager.wanted, newest_first=after_seq is None, keys=keys), rest_after
        )
        messages = pager.fit(await self._presenter.messages(rows, [view]), rest_after)
        return MessagePage(messages=[each for each in messages if matches(keys, each.custom)], **pager.fields())

    @operation("message.media.list", "GET /chats/{chat_id}/media")
    async def list_media(self, ctx: RequestContext, request: ListMedia) -> MessagePage:
        """List a chat's messages that have attachments, or one of this `type`, newest first."""
        view = await self._log.states.view(ctx.user_id, request.chat_id)
        scope = f"media {ctx.user_id} {request.chat_id} {request.type}"
        until = self._cursors.read(scope, request.cursor, int) or view.state.head.seq
        span = request.chat_id, view.member.first_visible_seq - 1, until
        rows = await self._log_store.with_attachments(span, request.type, request.limit + 1)
        page = within_budget(await self._presenter.messages(rows[: request.limit], [view]))
        return MessagePage(
            messages=[message for message in page if message.attachments],
            **self._cursors.page(scope, rows[len(page)].seq if len(rows) > len(page) else None),
        )

    @operation("message.get", "GET /chats/{chat_id}/messages/{message_id}")
    async def get(self, ctx: RequestContext, request: MessageRef) -> Message:
        """Read one message."""
        view = await self._log.states.view(ctx.user_id, request.chat_id)
        row = await self._targets.read_row(view, request.message_id)
        return (await self._presenter.messages([row], [view]))[0]
