"""Whom to follow: those followed by the people whom one follows, and then the most followed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from domain.core.batches import in_batches
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import operation
from domain.core.paging import Cursors, PageRequest
from domain.core.snapshots import Snapshots
from domain.graph import policy
from domain.graph.access import Access, ViewerRelations
from domain.graph.lists import People, PeoplePage
from storage.graph.relationships import Pair, RelationshipStore
from storage.identity.accounts import AccountStore

SUGGESTIONS = Limit("requests for suggestions", 120, 60)
MAX_SUGGESTED = 200
_MAX_GUIDES = 200
_MAX_EDGES = 5000
_SPARE_CANDIDATES = 40


def pick_guides(following_counts: Mapping[str, int]) -> list[str]:
    """Those whose lists are read. Someone who follows few says more with each, and costs less."""
    guides, edges = [], 0
    for user_id, count in sorted(following_counts.items(), key=lambda item: (item[1], item[0])):
        if (edges := edges + count) > _MAX_EDGES:
            break
        guides.append(user_id)
    return guides


def rank(edges: Iterable[Pair], following_counts: Mapping[str, int]) -> list[str]:
    """The Adamic-Adar index: each guide's vote weighs less the more people they follow."""
    scores: dict[str, float] = defaultdict(float)
    for guide_id, candidate_id in edges:
        scores[candidate_id] += 1 / math.log(2 + following_counts[guide_id])
    return sorted(scores, key=lambda user_id: (-scores[user_id], user_id))


def _may_suggest(relations: ViewerRelations, user_id: str, other_id: str) -> bool:
    person, side = relations.people.get(other_id), relations.relationship(user_id, other_id)
    is_known = side.following or side.requesting or side.inviting or side.muting or policy.is_own(side)
    return person is not None and not is_known and policy.sees_profile(person.visibility, side)


@dataclass
class Suggestions:
    _people: People
    _access: Access
    _snapshots: Snapshots
    _cursors: Cursors
    _accounts: AccountStore
    _relationships: RelationshipStore

    @operation("user.suggestions", "GET /users/suggestions", limit=SUGGESTIONS, unversioned=True)
    async def suggestions(self, ctx: RequestContext, request: PageRequest) -> PeoplePage:
        """Suggest people to follow, using only lists that one may see."""
        user_id, scope = ctx.user_id, f"suggestions {ctx.user_id}"
        name, start = self._cursors.read(scope, request.cursor, tuple[str, int]) or (None, 0)
        # Frozen, since following someone from one page changes the order.
        candidates = await (self._snapshots.get(name) if name else self._candidates(user_id))
        if candidates is None:
            raise ApiError("conflict", "These suggestions have expired. Start again without a cursor.", "cursor")
        fitting: list[int] = []
        for some in in_batches(range(start, len(candidates)), request.limit + _SPARE_CANDIDATES):
            relations = await self._access.relations((user_id, candidates[at]) for at in some)
            fitting += [at for at in some if _may_suggest(relations, user_id, candidates[at])]
            if len(fitting) > request.limit:
                break
        page = fitting[: request.limit]
        users = await self._people.seen_by(user_id, [candidates[at] for at in page])
        has_more = len(fitting) > len(page)
        position = (name or await self._snapshots.keep(user_id, candidates), page[-1] + 1) if has_more else None
        return PeoplePage(users=users, **self._cursors.page(scope, position))

    @operation("user.popular", "GET /users/popular", access="anyone")
    async def popular(self, ctx: RequestContext, request: PageRequest) -> PeoplePage:
        """List public accounts, the most followed first."""
        pager = self._cursors.open(f"popular {ctx.viewer_id}", request, tuple[int, str])
        page = pager.take(await self._accounts.most_followed(pager.start, pager.wanted), lambda rank: rank)
        users = await self._people.seen_by(ctx.viewer_id, [user_id for _, user_id in page])
        return PeoplePage(users=users, **pager.fields())

    async def _candidates(self, user_id: str) -> list[str]:
        followed = await self._relationships.page(user_id, "following", None, _MAX_GUIDES)
        sides = {side.other_id: side for side in followed}
        profiles = await self._accounts.profiles(sides)
        counts = {one.id: one.following_count for one in profiles if policy.sees_list(one, "following", sides[one.id])}
        edges = await self._relationships.others(pick_guides(counts), "following", limit=2 * _MAX_EDGES)
        ranked = [other_id for other_id in rank(edges, counts) if other_id not in sides][:MAX_SUGGESTED]
        popular = [user_id for _, user_id in await self._accounts.most_followed(None, MAX_SUGGESTED)]
        return list(dict.fromkeys([*ranked, *popular]))
