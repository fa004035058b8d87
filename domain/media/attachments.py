"""Gives completed uploads to the one thing that will hold each, and takes them back."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from domain.core import clock
from domain.core.errors import ApiError
from domain.core.transactions import Write
from domain.media.limits import MediaLimits
from storage.media.attachments import AttachmentStore
from storage.media.records import AttachmentRow, MediaFacts, MediaType, Scope

UNATTACHED_LIFETIME = timedelta(hours=24)
VISUAL: tuple[MediaType, ...] = "image", "video"


def no_such_upload(field: str = "media_id") -> ApiError:
    return ApiError("not_found", "You have no upload with this id.", field)


def is_expired(row: AttachmentRow) -> bool:
    return row.scope is None and row.review_at is not None and row.review_at <= clock.now()


def quota_turn(owner_id: str) -> str:
    """What a write that changes someone's uploads is `touching`."""
    return f"media {owner_id}"


def _attachable(row: AttachmentRow | None, owner_id: str, scope: Scope, field: str) -> MediaFacts:
    if row is None or row.owner_id != owner_id or is_expired(row):
        raise no_such_upload(field)
    if row.status == "failed":
        raise ApiError("conflict", f"The upload {row.id} has failed. {row.failure}", field)
    if row.facts is None:
        raise ApiError("conflict", f"The upload {row.id} is still {row.status}. Wait until it is completed.", field)
    if row.scope not in (None, scope):
        raise ApiError("conflict", f"The upload {row.id} is attached to something else. Upload it again.", field)
    return row.facts


@dataclass
class Attachments:
    _store: AttachmentStore
    _limits: MediaLimits

    async def within(
        self,
        write: Write,
        owner_id: str,
        media_ids: Sequence[str],
        scope: Scope,
        types: Collection[MediaType],
        field: str = "attachment_ids",
    ) -> list[MediaFacts]:
        """For a post, story or profile that is stored in the same transaction."""
        return (await self.claim_within(write, owner_id, media_ids, scope, types, field))[0]

    async def release(self, media_ids: Collection[str], write: Write | None = None) -> None:
        """Puts them up for review, after or together with the write that lets go of them."""
        await self._store.review(media_ids, clock.now(), write.transaction if write else None)

    async def claim_within(
        self,
        write: Write,
        owner_id: str,
        media_ids: Sequence[str],
        scope: Scope,
        types: Collection[MediaType],
        field: str,
        claim: str | None = None,
    ) -> tuple[list[MediaFacts], list[str]]:
        """Their facts, and the ids of those that did not have this scope already."""
        rows = await self._store.named(media_ids, write.transaction)
        facts = [_attachable(rows.get(media_id), owner_id, scope, field) for media_id in dict.fromkeys(media_ids)]
        if wrong := next((each for each in facts if types and each.type not in types), None):
            message = f"This takes an upload of type {' or '.join(types)}, and {wrong.id} is of type {wrong.type}."
            raise ApiError("invalid", message, field)
        review_at = write.now + UNATTACHED_LIFETIME if scope.chat_id else None
        for row in rows.values():
            await self._store.put_within(write.transaction, replace(row, scope=scope, claim=claim, review_at=review_at))
        return facts, [row.id for row in rows.values() if row.scope is None]

    async def copy_within(
        self, write: Write, owner_id: str, original: MediaFacts, scope: Scope, claim: str
    ) -> MediaFacts:
        """The copy shares the bytes, and outlives the original. A retry gives the same one."""
        facts = replace(original, id=hashlib.sha256(repr((owner_id, scope, original.id)).encode()).hexdigest()[:24])
        source = await self._store.get(facts.id, write.transaction)
        if source is None:
            if (source := await self._store.copying_within(write.transaction, original.id)) is None:
                raise ApiError("not_found", "This message has been deleted.", "message_id")
            self._limits.check_quota(await self._store.charge_within(write.transaction, owner_id, facts.size_bytes))
        copy = source.copied(facts, owner_id, write.now)
        copy.scope, copy.claim, copy.review_at = scope, claim, write.now + UNATTACHED_LIFETIME
        await self._store.put_within(write.transaction, copy)
        return facts
