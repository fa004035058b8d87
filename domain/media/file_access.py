"""An attachment has no access rule of its own: it is seen by whoever may see what holds it, asked afresh."""

from dataclasses import dataclass
from datetime import datetime

from domain.core.hooks import Hooks
from domain.graph.access import Access
from domain.media.attachments import is_expired
from domain.media.hooks import Reach, file_reach, is_upload_held, kept_as_evidence
from domain.media.wire import avatar_url
from storage.media.records import AttachmentRow


@dataclass
class FileAccess:
    _access: Access
    _hooks: Hooks

    async def reach(self, viewer_id: str, row: AttachmentRow) -> Reach | None:
        """None if the viewer may not fetch it."""
        if row.scope is None and viewer_id == row.owner_id:
            return None if is_expired(row) else "private"
        if row.scope and row.scope.type == "profile":
            card = (await self._access.relations([(viewer_id, row.owner_id)])).card(viewer_id, row.owner_id)
            return "private" if card and card.profile_pic_url == avatar_url(row.id) else None
        return await self._hooks.ask(file_reach, viewer_id, row)

    async def is_held(self, row: AttachmentRow) -> bool:
        if row.scope and row.scope.type == "profile":
            return bool(await self.reach(row.owner_id, row))
        return row.scope is not None and await self._hooks.ask(is_upload_held, row) is not False

    async def evidence_until(self, row: AttachmentRow) -> datetime | None:
        return await self._hooks.ask(kept_as_evidence, row)
