"""Each upload's files must be in the store."""

import asyncio
import hashlib

from domain.core.checks import Check, Fault
from domain.core.progress import for_each
from storage.media.blobs import BlobMissingError, Blobs, stream
from storage.media.references import Reference, References
from storage.mongo import Mongo
from storage.snapshot_reads import Keys


async def _sha256(blobs: Blobs, reference: Reference) -> str:
    digest = hashlib.sha256()
    async for chunk in stream(blobs, reference.key, 0, reference.size):
        await asyncio.to_thread(digest.update, chunk)
    return digest.hexdigest()


def file_check(mongo: Mongo, blobs: Blobs, *, hashes: bool) -> Check:
    references = References(mongo)

    async def problem_of(reference: Reference) -> str | None:
        try:
            if (size := await blobs.size(reference.key)) != reference.size:
                return f"has {size} bytes, not {reference.size}"
            if hashes and await _sha256(blobs, reference) != reference.sha256:
                return "does not match its SHA-256"
        except BlobMissingError:
            return "is missing" if await references.still_holds(reference) else None
        return None

    async def inspect(ids: list[str]) -> list[Fault]:
        faults = []

        async def look(reference: Reference) -> None:
            if problem := await problem_of(reference):
                faults.append(Fault(f"upload {reference.row_id}", f"the file {reference.key} {problem}"))

        await for_each((each for each in await references.of_rows("attachments", ids) if not each.is_source), look)
        return faults

    return Check("uploads", Keys(mongo, "attachments"), inspect)
