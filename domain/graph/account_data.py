"""Erases and exports a person's relationships."""

from dataclasses import dataclass
from datetime import date

from domain.core.jobs import Unfinished
from domain.graph import transitions
from domain.graph.relationships import Relationships
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import ERASED_PER_STEP, Pages, PersonalData, jsonl_file
from storage.graph.account_data import AFFINITIES
from storage.graph.affinities import MOST_KEPT
from storage.graph.relationships import Relationship, RelationshipStore

# Each file, with the operation that lists it and its request.
_LISTS: dict[str, tuple[str, dict[str, str]]] = {
    "following": ("following.list", {"user_id": "me"}),
    "followers": ("follower.list", {"user_id": "me"}),
    "friends": ("friend.list", {"user_id": "me"}),
    "follow_requests_sent": ("follow_request.list", {"direction": "outgoing"}),
    "follow_requests_received": ("follow_request.list", {}),
    "friend_requests_sent": ("friend_request.list", {"direction": "outgoing"}),
    "friend_requests_received": ("friend_request.list", {}),
    "close_friends": ("close_friend.list", {}),
    "muted": ("muted.list", {}),
    "blocked": ("blocked.list", {}),
}


def _sever(side: Relationship, *_: object) -> None:
    transitions.end(side, *Relationship.__struct_fields__[2:])


@dataclass
class GraphAccountData:
    _data: PersonalData
    _relationships: Relationships
    _relationship_store: RelationshipStore

    @erase_account.handler
    async def erase_relationships(self, *, user_id: str) -> Unfinished | None:
        for row in (rows := await self._relationship_store.some_of(user_id, ERASED_PER_STEP)):
            await self._relationships.change(user_id, row.other_id, _sever)
        return Unfinished() if rows else await self._data.erase(user_id, AFFINITIES)

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        for name, (operation, request) in _LISTS.items():
            yield jsonl_file(name, self._data.listed(user_id, operation, "users", **request))
        yield jsonl_file("interactions", self._interactions(user_id))

    async def _interactions(self, user_id: str) -> Pages:
        async for rows in self._data.stored(user_id, AFFINITIES):
            yield [
                {"user_id": row["other_id"]}
                | {kind: list(map(date.fromordinal, row.get(kind, ()))) for kind in MOST_KEPT}
                for row in rows
            ]
