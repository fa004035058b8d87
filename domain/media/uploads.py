"""Listing, checking and deleting one's uploads."""

from collections.abc import Sequence
from dataclasses import dataclass

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.operations import Empty, Id, Request, operation
from domain.core.paging import Cursors, Page, PageRequest, TimeAndId
from domain.core.transactions import Write, Writer
from domain.media.attachments import is_expired, no_such_upload, quota_turn
from domain.media.cleanup import erase_within
from domain.media.hooks import is_upload_left_behind, message_ids_of
from domain.media.presenter import upload_of
from domain.media.receiver import UploadReceiver
from domain.media.wire import Upload
from storage.media.attachments import AttachmentStore
from storage.media.records import AttachmentRow


class MediaRef(Request):
    media_id: Id


class UploadPage(Page, kw_only=True):
    uploads: list[Upload]
    used_bytes: int
    quota_bytes: int | None


@dataclass
class Uploads:
    _store: AttachmentStore
    _receiver: UploadReceiver
    _hooks: Hooks
    _writer: Writer
    _cursors: Cursors

    @operation("media.status", "GET /media/{media_id}/status")
    async def status(self, ctx: RequestContext, request: MediaRef) -> Upload:
        """See how far one's own upload has come."""
        return (await self.render([await self._receiver.own(ctx.user_id, request.media_id)]))[0]

    @operation("media.list", "GET /media")
    async def list_own(self, ctx: RequestContext, request: PageRequest) -> UploadPage:
        """List one's uploads, newest first, and how much of one's quota they take."""
        pager = self._cursors.open(f"uploads {ctx.user_id}", request, TimeAndId)
        found = await self._store.owned_by(ctx.user_id, pager.start, pager.wanted)
        page = pager.take(found, lambda row: (row.created_at, row.id))
        return UploadPage(
            uploads=await self.render([row for row in page if not is_expired(row)]),
            used_bytes=await self._store.used_by(ctx.user_id),
            quota_bytes=self._receiver.limits.quota_bytes or None,
            **pager.fields(),
        )

    @operation("media.delete", "DELETE /media/{media_id}")
    async def delete(self, ctx: RequestContext, request: MediaRef) -> Empty:
        """Erase or cancel an upload that nothing holds, or that is in a chat which one has left.

        A group keeps its picture, which only leaves one's list and quota.
        """
        owned = await self._receiver.own(ctx.user_id, request.media_id)
        left_behind = owned.scope if await self._hooks.ask(is_upload_left_behind, owned) else None

        async def writes(write: Write) -> None:
            row = await self._store.get(request.media_id, write.transaction)
            if row is None or row.owner_id != ctx.user_id:
                raise no_such_upload()
            if row.scope and row.scope != left_behind and not row.draft:
                remedy = "delete that with `forever`" if row.scope.type == "post" else "delete or change that"
                raise ApiError("conflict", f"This upload belongs to a {row.scope.type}: {remedy}.")
            await erase_within(self._store, write, row)

        await self._writer.commit(writes, touching=[quota_turn(ctx.user_id)])
        return Empty()

    async def render(self, rows: Sequence[AttachmentRow]) -> list[Upload]:
        message_ids = await self._hooks.ask(message_ids_of, rows) or {}
        return [upload_of(row, message_ids.get(row.id)) for row in rows]
