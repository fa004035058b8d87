"""A person's export, and what every subject's `account_data.py` uses to export and erase its part."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from domain.core.hooks import Hooks
from domain.core.jobs import Unfinished
from domain.core.limits import Limit
from domain.identity.hooks import ExportFile, ExportFiles, export_account
from domain.identity.run_as_user import RunAsUser
from storage.own_rows import OwnRows, OwnRowStore

EXPORTS = Limit("exports", 5, 86400)
ERASED_PER_STEP = 100
EXPORTED_PER_READ = 200

Pages = AsyncIterator[list[Any]]


def json_file(name: str, content: object) -> ExportFile:
    async def chunks() -> AsyncIterator[bytes]:
        yield msgspec.json.format(msgspec.json.encode(content))

    return f"{name}.json", chunks()


def jsonl_file(name: str, *sources: AsyncIterator[Iterable[object]]) -> ExportFile:
    """A line for each item of each page."""
    encode = msgspec.json.Encoder().encode_lines
    return f"{name}.jsonl", (encode(page) for source in sources async for page in source)


@dataclass
class PersonalData:
    _hooks: Hooks
    _run_as: RunAsUser
    _store: OwnRowStore

    async def export(self, user_id: str) -> ExportFiles:
        for files_of in self._hooks.handlers(export_account):
            async for file in files_of(user_id):
                yield file

    async def listed(self, user_id: str, operation: str, field: str, /, **request: object) -> Pages:
        """Every page that a list operation gives them. `field` is where a page has its items."""
        page = None
        while page is None or page.has_more:
            page = await self._run_as.run(user_id, operation, **request, limit=50, cursor=page and page.next_cursor)
            yield getattr(page, field)

    def stored(self, user_id: str, rows: OwnRows) -> Pages:
        return self._store.pages(user_id, rows)

    async def shown_then_stored(self, user_id: str, key: str, rows: OwnRows, *shown: Pages) -> Pages:
        """What they can see, and then the bare facts of what is theirs in chats that they have left."""
        seen = set[str]()
        for pages in shown:
            async for page in pages:
                seen.update(getattr(item, key) for item in page)
                yield page
        async for page in self.stored(user_id, rows):
            yield [row for row in page if row[key] not in seen]

    async def erase(self, user_id: str, *collections: OwnRows) -> Unfinished | None:
        """One step of erasing rows that nothing else counts."""
        for rows in collections:
            if await self._store.erase_some(user_id, rows):
                return Unfinished()
        return None

    async def erase_field(self, user_id: str, rows: OwnRows, field: str) -> None:
        await self._store.erase_field(user_id, rows, field)
