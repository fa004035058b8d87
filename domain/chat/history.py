"""Reading a chat's messages."""

from domain.chat.context import ChatContext
from domain.chat.requests import MessageRef
from domain.chat.targets import read_row
from domain.chat.wire import Message
from domain.core.operations import Id, RequestContext, Seq, operation
from domain.core.paging import LongPageRequest, Page, within_budget
from storage.media.records import MediaType


class ListMessages(LongPageRequest, kw_only=True):
    chat_id: Id
    before_seq: Seq | None = None
    after_seq: Seq | None = None


class ListMedia(LongPageRequest, kw_only=True):
    chat_id: Id
    type: MediaType | None = None


class MessagePage(Page, kw_only=True):
    messages: list[Message]


class History:
    def __init__(self, context: ChatContext) -> None:
        self._context = context

    @operation("message.list", "GET /chats/{chat_id}/messages")
    async def list_messages(self, ctx: RequestContext, request: ListMessages) -> MessagePage:
        """Page through history, newest first, or oldest first with `after_seq`. It starts at one's joining."""
        view = await self._context.log.states.view(ctx.user_id, request.chat_id)
        scope = f"messages {ctx.user_id} {request.chat_id}"
        bounds = self._context.cursors.read(scope, request.cursor, tuple[int | None, int | None])
        after_seq, before_seq = bounds or (request.after_seq, request.before_seq)
        until = view.state.head.seq if before_seq is None else min(view.state.head.seq, max(0, before_seq - 1))
        span = request.chat_id, max(after_seq or 0, view.standing.first_seq - 1), until
        rows = await self._context.stores.log.history(span, request.limit + 1, newest_first=after_seq is None)
        messages = within_budget(await self._context.presenter.messages(rows[: request.limit], [view]))
        position = None
        if len(rows) > len(messages):
            position = (None, messages[-1].seq) if after_seq is None else (messages[-1].seq, before_seq)
        return MessagePage(messages=messages, **self._context.cursors.page(scope, position))

    @operation("message.media.list", "GET /chats/{chat_id}/media")
    async def list_media(self, ctx: RequestContext, request: ListMedia) -> MessagePage:
        """List a chat's messages that have attachments, or one of this `type`, newest first."""
        view = await self._context.log.states.view(ctx.user_id, request.chat_id)
        scope = f"media {ctx.user_id} {request.chat_id} {request.type}"
        until = self._context.cursors.read(scope, request.cursor, int) or view.state.head.seq
        span = request.chat_id, view.standing.first_seq - 1, until
        rows = await self._context.stores.log.with_attachments(span, request.type, request.limit + 1)
        page = within_budget(await self._context.presenter.messages(rows[: request.limit], [view]))
        return MessagePage(
            messages=[message for message in page if message.attachments],
            **self._context.cursors.page(scope, rows[len(page)].seq if len(rows) > len(page) else None),
        )

    @operation("message.get", "GET /chats/{chat_id}/messages/{message_id}")
    async def get(self, ctx: RequestContext, request: MessageRef) -> Message:
        """Read one message."""
        view = await self._context.log.states.view(ctx.user_id, request.chat_id)
        row = await read_row(self._context, view, request.message_id)
        return (await self._context.presenter.messages([row], [view]))[0]
