"""Each upload's files must be in the store, and each person's quota must count them."""

import asyncio
import hashlib
from dataclasses import dataclass
from functools import partial

from domain.core.checks import Check, Fault, counter_check, list_checks
from domain.core.progress import for_each
from storage.media.audit import count_quotas, owner_ids
from storage.media.blobs import BlobMissingError, Blobs, stream
from storage.media.references import Reference, References
from storage.mongo import Mongo
from storage.snapshot_reads import Keys


async def _sha256(blobs: Blobs, reference: Reference) -> str:
    digest = hashlib.sha256()
    async for chunk in stream(blobs, reference.key, 0, reference.size):
        await asyncio.to_thread(digest.update, chunk)
    return digest.hexdigest()


@dataclass
class MediaChecks:
    _mongo: Mongo
    _blobs: Blobs
    _references: References

    @list_checks.handler
    def checks(self, hashes: bool) -> list[Check]:
        return [
            counter_check(self._mongo, "quotas", "quota of", owner_ids(self._mongo), count_quotas),
            Check("uploads", Keys(self._mongo, "attachments"), partial(self._inspect, hashes)),
        ]

    async def _inspect(self, hashes: bool, ids: list[str]) -> list[Fault]:
        faults = []

        async def look(reference: Reference) -> None:
            if problem := await self._problem(reference, hashes):
                faults.append(Fault(f"upload {reference.row_id}", f"the file {reference.key} {problem}"))

        references = await self._references.of_rows("attachments", ids)
        await for_each((each for each in references if not each.is_source), look)
        return faults

    async def _problem(self, reference: Reference, hashes: bool) -> str | None:
        try:
            if (size := await self._blobs.size(reference.key)) != reference.size:
                return f"has {size} bytes, not {reference.size}"
            if hashes and await _sha256(self._blobs, reference) != reference.sha256:
                return "does not match its SHA-256"
        except BlobMissingError:
            return "is missing" if await self._references.still_holds(reference) else None
        return None
