"""Gives uploads to entries of the log, which no transaction touches.

The uploads are claimed first. If this process dies before the append, their review finds that nothing holds them.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from domain.chat.hooks import entries_projected
from domain.core import clock
from domain.core.errors import ApiError
from domain.core.transactions import Write, Writer
from domain.media.attachments import Attachments, quota_turn
from storage.chat.records import DeleteEntry, Entry, SettingsEntry
from storage.media.attachments import AttachmentStore
from storage.media.records import MediaFacts, MediaType, Scope
from storage.mongo import new_id

T = TypeVar("T")
# It is given a refusal too, since a retry must find its first attempt whatever has happened since.
Append = Callable[[list[MediaFacts] | ApiError], Awaitable[T]]


@dataclass
class ChatAttachments:
    _attachments: Attachments
    _store: AttachmentStore
    _writer: Writer

    async def for_entry(
        self,
        owner_id: str,
        media_ids: Sequence[str],
        scope: Scope,
        append: Append[T],
        held_by: Callable[[T], Collection[str]],
        types: Collection[MediaType] = (),
        field: str = "attachment_ids",
    ) -> T:
        """Claims the uploads, appends, and detaches those that the stored entry does not hold."""
        claim = new_id()

        def writes(write: Write) -> Awaitable[tuple[list[MediaFacts], list[str]]]:
            return self._attachments.claim_within(write, owner_id, media_ids, scope, types, field, claim)

        return await self._append(owner_id, writes, append, held_by, partial(self._store.detach, claim))

    async def copies_for_entry(
        self,
        owner_id: str,
        originals: Sequence[MediaFacts],
        scope: Scope,
        append: Append[T],
        held_by: Callable[[T], Collection[str]],
    ) -> T:
        """As `for_entry`, with copies of what the caller may see."""
        claim = new_id()

        async def writes(write: Write) -> tuple[list[MediaFacts], list[str]]:
            copies = [await self._attachments.copy_within(write, owner_id, each, scope, claim) for each in originals]
            return copies, [each.id for each in copies]

        undo = partial(self._store.review_claimed, claim, clock.now())
        return await self._append(owner_id, writes, append, held_by, undo)

    async def file_names(self, owner_id: str, media_ids: Collection[str]) -> list[str]:
        """Those that readers would be shown."""
        rows = (await self._store.named(media_ids)).values() if media_ids else ()
        return [name for row in rows if row.owner_id == owner_id and row.facts and (name := row.facts.file_name)]

    @entries_projected.handler
    async def release(self, entries: Sequence[Entry]) -> None:
        releasing = (entry for entry in entries if isinstance(entry, (DeleteEntry, SettingsEntry)))
        await self._attachments.release([media_id for entry in releasing for media_id in entry.released_ids or ()])

    async def _append(
        self,
        owner_id: str,
        claim: Callable[[Write], Awaitable[tuple[list[MediaFacts], list[str]]]],
        append: Append[T],
        held_by: Callable[[T], Collection[str]],
        undo: Callable[[list[str]], Awaitable[None]],
    ) -> T:
        try:
            facts, claimed_ids = await self._writer.commit(claim, touching=[quota_turn(owner_id)])
        except ApiError as refusal:
            return await append(refusal)
        try:
            result = await append(facts)
        except ApiError as error:
            if error.problem.code != "unavailable":  # or else the entry may have been stored
                await undo(claimed_ids)
            raise
        if unused := [media_id for media_id in claimed_ids if media_id not in held_by(result)]:
            await undo(unused)
        return result
