"""The two rows of a tie must mirror each other."""

from functools import partial

from msgspec.structs import asdict, replace

from domain.core import clock
from domain.core.checks import Check, Fault
from domain.graph import transitions
from storage.graph.audit import RelationshipAudit
from storage.graph.relationships import Relationship
from storage.mongo import Mongo

_RESTRICTIONS = "blocking", "blocked", "muting", "muted"


def reconciled(relationship: Relationship, other: Relationship | None) -> Relationship:
    """Never widens access: a block or mute holds if either side has it, and anything else only if both do."""
    agreed = replace(relationship)
    if other:
        theirs = asdict(other.mirrored())
        for name, ours in asdict(relationship.mirrored().mirrored()).items():
            if bool(ours) != bool(theirs[name]):
                setattr(agreed, name, (ours or theirs[name]) if name in _RESTRICTIONS else None)
    transitions.settle(agreed, clock.now())
    return agreed


def _problem(relationship: Relationship, other: Relationship | None) -> str | None:
    if other is None:
        return "the other side is missing"
    if relationship.user_id > relationship.other_id:  # the pair is judged from its other row
        return None
    if relationship.mirrored() != other.mirrored().mirrored():
        return "its two sides differ"
    return (
        "friendship does not match the follows"
        if bool(relationship.friend) != bool(relationship.following and relationship.follower)
        else None
    )


def relationship_check(mongo: Mongo) -> Check:
    audit = RelationshipAudit(mongo)

    async def inspect(ids: list[str]) -> list[Fault]:
        return [
            Fault(
                f"tie {relationship.user_id} {relationship.other_id}",
                problem,
                partial(audit.replace, relationship, reconciled(relationship, other)),
            )
            for relationship, other in await audit.sides(ids)
            if (problem := _problem(relationship, other))
        ]

    return Check("ties", audit.ids, inspect)
