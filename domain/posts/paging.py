"""Pages through candidates, newest first, showing those that pass."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from domain.core.paging import within_budget
from domain.posts.wire import Post
from storage.posts.posts import id_in

P = TypeVar("P", bound=Post)

_ROUNDS = 4  # each reads more; after them a short page still says that there is more
_MAX_SCANNED = 200


async def scan(
    keys_before: Callable[[str | None, int], Awaitable[Sequence[str]]],
    show: Callable[[list[str]], Awaitable[list[P]]],
    before: str | None,
    limit: int,
) -> tuple[list[P], str | None]:
    """The posts, and the key to go on from. `show` is given ids, and keeps their order."""
    posts: list[P] = []
    key_of: dict[str, str] = {}
    for round in range(_ROUNDS):
        wanted = min(limit * 3**round, _MAX_SCANNED)
        found = await keys_before(before, wanted + 1)
        scanned = {id_in(key): key for key in found[:wanted]}
        key_of |= scanned
        posts += await show(list(scanned))
        before = found[wanted - 1] if len(found) > wanted else None
        if before is None or len(posts) >= limit:
            break
    page = within_budget(posts[:limit])
    return page, key_of[page[-1].post_id] if len(page) < len(posts) else before
