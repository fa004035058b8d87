"""What other subjects can hear of posts, and are asked about them."""

from collections.abc import Collection
from typing import Literal

from domain.core.hooks import hook
from domain.core.jobs import JobPolicy, job
from domain.core.settings import Settings
from domain.core.transactions import Write
from storage.identity.accounts import Profile
from storage.posts.posts import PostRow
from storage.posts.responses import ResponseKind

PostAction = Literal[ResponseKind, "comment"]


def embedding_policy(settings: Settings) -> JobPolicy | None:
    return JobPolicy("embeddings", concurrency=2) if settings.text_model else None


@hook("transaction")
async def post_published(write: Write, post: PostRow, author: Profile) -> None:
    """It is new: restoring a post does not fire this."""


@hook("step")
async def post_purging(post_id: str) -> None:
    """Its row is about to be erased."""


@hook("signal")
def post_updated(post_id: str, comment_id: str | None) -> None:
    """This node has changed the post, its counts or one of its comments."""


@hook("signal")
def post_engaged(user_id: str, post_id: str, action: PostAction, undone: bool) -> None:
    """Someone has reacted to it, saved, shared or commented on it, or taken that back."""


@hook("question")
async def dismissed_among(viewer_id: str, post_ids: Collection[str]) -> Collection[str] | None:
    """Which of these posts is the viewer "not interested" in?"""


@job("post.warm_cdn")
async def warm_cdn(*, post_id: str) -> None:
    """A public post with pictures has been published."""


@job("post.embed", embedding_policy)
async def embed_posts(*, post_ids: list[str]) -> None:
    """Their captions have changed."""
