"""Gives completed uploads to the one thing that will hold each, and takes them back."""

import hashlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from domain.chat.hooks import entries_projected
from domain.core import clock
from domain.core.errors import ApiError
from domain.core.transactions import Write, Writer
from domain.media.limits import MediaLimits
from storage.chat.records import Entry
from storage.media.attachments import AttachmentStore
from storage.media.records import AttachmentRow, MediaFacts, MediaType, Scope
from storage.mongo import new_id

T = TypeVar("T")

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
    _writer: Writer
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
        """For a holder that is stored in the same transaction."""
        return (await self._claim(write, owner_id, media_ids, scope, types, field))[0]

    async def for_entry(
        self,
        owner_id: str,
        media_ids: Sequence[str],
        scope: Scope,
        append: Callable[[list[MediaFacts] | ApiError], Awaitable[T]],
        held_by: Callable[[T], Collection[str]],
        types: Collection[MediaType] = (),
        field: str = "attachment_ids",
    ) -> T:
        """For a holder in a chat's log, which no transaction touches.

        The uploads are claimed first. If this process dies, the sweep finds out whether the entry was stored.
        `append` is given a refusal too, since a retry must find its first attempt whatever has happened since.
        """
        claim = new_id()
        try:
            facts, fresh_ids = await self._writer.commit(
                lambda write: self._claim(write, owner_id, media_ids, scope, types, field, claim),
                touching=[quota_turn(owner_id)],
            )
        except ApiError as refusal:
            return await append(refusal)
        return await self._appending(append(facts), held_by, fresh_ids, partial(self._store.detach, claim))

    async def copies_for_entry(
        self,
        owner_id: str,
        originals: Sequence[MediaFacts],
        scope: Scope,
        append: Callable[[list[MediaFacts] | ApiError], Awaitable[T]],
        held_by: Callable[[T], Collection[str]],
    ) -> T:
        """As `for_entry`, with copies of what the caller may see. They share the bytes, and outlive the originals."""
        claim = new_id()
        try:
            facts = await self._writer.commit(
                lambda write: self._copy(write, owner_id, originals, scope, claim), touching=[quota_turn(owner_id)]
            )
        except ApiError as refusal:
            return await append(refusal)
        undo = partial(self._store.review_claimed, claim, clock.now())
        return await self._appending(append(facts), held_by, [each.id for each in facts], undo)

    async def release(self, media_ids: Collection[str], write: Write | None = None) -> None:
        """After their holder has let go of them, or together with that."""
        await self._store.review(media_ids, clock.now(), write.transaction if write else None)

    @entries_projected.handler
    async def follow(self, entries: Sequence[Entry]) -> None:
        await self.release([media_id for entry in entries for media_id in entry.released_ids or ()])

    async def _appending(
        self,
        appending: Awaitable[T],
        held_by: Callable[[T], Collection[str]],
        media_ids: list[str],
        undo: Callable[[list[str]], Awaitable[None]],
    ) -> T:
        try:
            result = await appending
        except ApiError as error:
            if error.problem.code != "unavailable":
                await undo(media_ids)
            raise
        if unused := [media_id for media_id in media_ids if media_id not in held_by(result)]:
            await undo(unused)
        return result

    async def _claim(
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

    async def _copy(
        self, write: Write, owner_id: str, originals: Sequence[MediaFacts], scope: Scope, claim: str
    ) -> list[MediaFacts]:
        copies = []
        for original in originals:
            copy_id = hashlib.sha256(repr((owner_id, scope, original.id)).encode()).hexdigest()[
                :24
            ]  # the same on a retry
            copies.append(facts := replace(original, id=copy_id))
            source = await self._store.get(copy_id, write.transaction)
            if source is None:
                if (source := await self._store.copying_within(write.transaction, original.id)) is None:
                    raise ApiError("not_found", "This message has been deleted.", "message_id")
                self._limits.check_quota(await self._store.charge_within(write.transaction, owner_id, facts.size_bytes))
            copy = source.copied(facts, owner_id, write.now)
            copy.scope, copy.claim, copy.review_at = scope, claim, write.now + UNATTACHED_LIFETIME
            await self._store.put_within(write.transaction, copy)
        return copies
