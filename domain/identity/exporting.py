"""All that Hubbub holds of one person, as the files of an archive."""

import mimetypes
from collections.abc import AsyncIterator, Iterable
from typing import Any

import msgspec

from domain import clock
from domain.chat.context import ChatContext
from domain.chat.log.fold import is_gone
from domain.integration.acting import Acting
from domain.limits import Limit
from domain.media.wire import FULL
from storage.explore.engagements import EngagementStore, Signal
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs, stream

EXPORTS = Limit("exports", 5, 86400)
_PER_STEP = 200
_ME = {"user_id": "me"}
# Each file, with the reads that fill it and the field of their pages.
_LISTS: dict[str, tuple[str, list[tuple[str, dict[str, Any]]]]] = {
    "posts": ("posts", [("post.list", _ME), ("post.deleted.list", {})]),
    "saved": ("posts", [("post.saved.list", {})]),
    "shared": ("posts", [("post.shared.list", {})]),
    "comments": ("comments", [("comment.own.list", {})]),
    "reactions": ("reactions", [("reaction.own.list", {})]),
    "stories": ("stories", [("story.list", _ME)]),
    "story_archive": ("stories", [("story.archive.list", {})]),
    "highlights": ("highlights", [("highlight.list", _ME)]),
    "following": ("users", [("following.list", _ME)]),
    "followers": ("users", [("follower.list", _ME)]),
    "close_friends": ("users", [("close_friend.list", {})]),
    "muted": ("users", [("muted.list", {})]),
    "blocked": ("users", [("blocked.list", {})]),
    "chats": ("chats", [("chat.list", {"archived": a, "requests": r}) for a in (False, True) for r in (False, True)]),
    "calls": ("calls", [("call.list", {})]),
    "notifications": ("notifications", [("notification.list", {})]),
    "logins": ("logins", [("auth.login.list", {})]),
    "uploads": ("uploads", [("media.list", {})]),
}
_SINGLES = {
    "profile": ("user.get", _ME),
    "devices": ("device.list", {}),
    "preferences": ("notification.preferences.get", {}),
}

Chunks = AsyncIterator[bytes]


def _lines(items: Iterable[object]) -> bytes:
    return b"".join(msgspec.json.encode(item) + b"\n" for item in items)


class Exporting:
    def __init__(
        self, acting: Acting, chats: ChatContext, engagements: EngagementStore, uploads: AttachmentStore, blobs: Blobs
    ) -> None:
        self._acting = acting
        self._chats = chats
        self._engagements = engagements
        self._uploads = uploads
        self._blobs = blobs

    async def files(self, user_id: str) -> AsyncIterator[tuple[str, Chunks]]:
        for name, read in _SINGLES.items():
            yield f"{name}.json", self._single(user_id, *read)
        for name, (field, reads) in _LISTS.items():
            yield f"{name}.jsonl", self._listed(user_id, field, reads)
        yield "messages.jsonl", self._messages(user_id)
        yield "engagement.jsonl", self._engagement(user_id)
        before = None
        while rows := await self._uploads.owned_by(user_id, before, _PER_STEP):
            before = rows[-1].created_at, rows[-1].id
            for media_id, file in ((row.id, file) for row in rows for file in row.files if file.name == FULL):
                extension = mimetypes.guess_extension(file.mime_type) or {
                    "image/webp": ".webp",
                    "audio/mp4": ".m4a",
                }.get(file.mime_type, "")
                yield f"files/{media_id}{extension}", stream(self._blobs, file.key, 0, file.size)

    async def _single(self, user_id: str, name: str, fields: dict[str, Any]) -> Chunks:
        yield msgspec.json.format(msgspec.json.encode(await self._acting.run(user_id, name, **fields)))

    async def _listed(self, user_id: str, field: str, reads: list[tuple[str, dict[str, Any]]]) -> Chunks:
        for name, fields in reads:
            page = None
            while page is None or page.has_more:
                page = await self._acting.run(user_id, name, **fields, limit=50, cursor=page and page.next_cursor)
                yield _lines(getattr(page, field))

    async def _messages(self, user_id: str) -> Chunks:
        """Their own, also in chats that they have left, and so without anything of others'."""
        log, before = self._chats.log, None
        while found := await self._chats.stores.log.sent_by(user_id, before, _PER_STEP):
            before, states = (
                (found[-1].created_at, found[-1].id),
                await log.states.fresh({row.chat_id for row in found}),
            )
            rows = await log.reader.messages([(row.chat_id, row.seq) for row in found], states)
            yield _lines(
                {
                    "message_id": row.id,
                    "chat_id": row.chat_id,
                    "created_at": row.created_at,
                    "text": row.text,
                    "custom": msgspec.Raw(row.custom) if row.custom else None,
                    "attachment_ids": [each.id for each in row.attachments or ()],
                }
                for row in rows.values()
                if not is_gone(row, clock.now())
            )

    async def _engagement(self, user_id: str) -> Chunks:
        async for rows in self._engagements.all_of(user_id):
            yield _lines(
                {
                    "post_id": row.post_id,
                    "at": row.at,
                    "attention": row.attention,
                    "did": [str(each.name).lower() for each in Signal(row.signals)],
                }
                for row in rows
            )
