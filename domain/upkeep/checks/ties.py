"""The two rows of a tie must mirror each other."""

from functools import partial

from msgspec.structs import asdict, replace

from domain import clock
from domain.graph import transitions
from domain.upkeep.checks.faults import Check, Fault
from storage.graph.ties import Tie
from storage.mongo import Mongo
from storage.upkeep.tie_audit import TieAudit

_RESTRICTIONS = "blocking", "blocked", "muting", "muted"


def reconciled(tie: Tie, other: Tie | None) -> Tie:
    """Never widens access: a block or mute holds if either side has it, and anything else only if both do."""
    agreed = replace(tie)
    if other:
        theirs = asdict(other.mirrored())
        for name, ours in asdict(tie.mirrored().mirrored()).items():
            if bool(ours) != bool(theirs[name]):
                setattr(agreed, name, (ours or theirs[name]) if name in _RESTRICTIONS else None)
    transitions.settle(agreed, clock.now())
    return agreed


def _problem(tie: Tie, other: Tie | None) -> str | None:
    if other is None:
        return "the other side is missing"
    if tie.user_id > tie.other_id:  # the pair is judged from its other row
        return None
    if tie.mirrored() != other.mirrored().mirrored():
        return "its two sides differ"
    return "friendship does not match the follows" if bool(tie.friend) != bool(tie.following and tie.follower) else None


def tie_check(mongo: Mongo) -> Check:
    audit = TieAudit(mongo)

    async def inspect(ids: list[str]) -> list[Fault]:
        return [
            Fault(f"tie {tie.user_id} {tie.other_id}", problem, partial(audit.replace, tie, reconciled(tie, other)))
            for tie, other in await audit.sides(ids)
            if (problem := _problem(tie, other))
        ]

    return Check("ties", audit.ids, inspect)
