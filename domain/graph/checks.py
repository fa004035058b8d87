"""The two rows of a relationship must agree, and profiles' counters must agree with them."""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import asdict, replace

from domain.core import clock
from domain.core.checks import Check, Fault, counter_check, list_checks
from domain.graph import transitions
from storage.graph.audit import RelationshipAudit, count_relationships
from storage.graph.relationships import Relationship
from storage.mongo import Mongo
from storage.snapshot_reads import Keys

_RESTRICTIONS = "blocking", "blocked", "muting", "muted"


def reconciled(own: Relationship, other: Relationship | None) -> Relationship:
    """Never widens access: a block or mute holds if either side has it, and anything else only if both do."""
    agreed = replace(own)
    if other:
        theirs = asdict(other.mirrored())
        for name, ours in asdict(own.mirrored().mirrored()).items():
            if bool(ours) != bool(theirs[name]):
                setattr(agreed, name, (ours or theirs[name]) if name in _RESTRICTIONS else None)
    transitions.settle(agreed, clock.now())
    return agreed


def _problem(own: Relationship, other: Relationship | None) -> str | None:
    if other is None:
        return "the other side is missing"
    if own.user_id > own.other_id:  # the pair is judged from its other row
        return None
    if own.mirrored() != other.mirrored().mirrored():
        return "its two sides differ"
    return "friendship does not match the follows" if bool(own.friend) != bool(own.following and own.follower) else None


@dataclass
class GraphChecks:
    _mongo: Mongo
    _audit: RelationshipAudit

    @list_checks.handler
    def checks(self, hashes: bool) -> list[Check]:
        """Relationships are mended before the counters that count them."""
        return [
            Check("ties", self._audit.ids, self._inspect),
            counter_check(self._mongo, "profiles", "profile", Keys(self._mongo, "profiles"), count_relationships),
        ]

    async def _inspect(self, ids: list[str]) -> list[Fault]:
        return [
            Fault(
                f"tie {own.user_id} {own.other_id}", problem, partial(self._audit.replace, own, reconciled(own, other))
            )
            for own, other in await self._audit.sides(ids)
            if (problem := _problem(own, other))
        ]
