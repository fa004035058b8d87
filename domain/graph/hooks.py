"""What other subjects can hear of relationships and profiles."""

from domain.core.hooks import hook
from domain.core.jobs import job
from domain.core.transactions import Write
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile


@hook("transaction")
async def relationship_changed(write: Write, before: Relationship, after: Relationship, other: Profile) -> None:
    """Fired once from each side."""


@hook("step")
async def block_changed(user_id: str, other_id: str, barred: bool) -> None:
    """A block between them has been made or lifted. This comes before `blocked`, and may be repeated."""


@hook("step")
async def blocked(user_id: str, other_id: str) -> None:
    """One of them has blocked the other. This is a step of a job, and runs before the reply."""


@hook("step")
async def presence_settings_changed(user_id: str) -> None:
    """Their status text has changed, or whether their presence is hidden."""


@job("chat.review")
async def reach_changed(*, user_id: str, other_id: str = "") -> None:
    """Who may write to or call `user_id` has changed: for anyone, or between them and `other_id`."""


@job("graph.requests")
async def requests_closed(*, user_id: str, other_id: str) -> None:
    """A follow request or a friend request between them has been answered or withdrawn."""


@job("graph.access")
async def access_lost(*, user_id: str, other_id: str) -> None:
    """`user_id` may see less of the other's posts and stories than before."""


@job("graph.unfriend")
async def friendship_ended(*, user_id: str, other_id: str) -> None:
    """They were friends."""


@job("graph.part_comments")
async def comments_hidden(*, user_id: str, other_id: str) -> None:
    """A block hides the comments of `user_id` on the other's posts."""


@job("engagement.forget")
async def forget_engagement(*, user_id: str) -> None:
    """They have turned personalisation off."""
