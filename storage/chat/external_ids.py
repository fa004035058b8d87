"""`chat_external_ids`: the chat that has claimed each of the app's ids. Its head says whether it has taken it.

An index on `chats` could not keep them unique, since that collection may be sharded.
"""

from collections.abc import Collection

from storage.commands import delete_all, find_named, insert_unless_present
from storage.mongo import Document, Mongo


class ExternalIdStore:
    def __init__(self, mongo: Mongo) -> None:
        self._claims = mongo.db.chat_external_ids

    async def chat_ids(self, external_ids: Collection[str]) -> dict[str, str]:
        return {id: row["chat_id"] for id, row in (await find_named(self._claims, external_ids, Document)).items()}

    async def claim(self, external_id: str, chat_id: str) -> None:
        """Unless another chat has."""
        await insert_unless_present(self._claims, [{"_id": external_id, "chat_id": chat_id}])

    async def release(self, external_id: str, chat_id: str) -> None:
        await delete_all(self._claims, {"_id": external_id, "chat_id": chat_id})
