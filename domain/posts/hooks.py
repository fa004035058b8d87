"""What other subjects can hear of posts."""

from domain.core.jobs import JobPolicy, job
from domain.core.settings import Settings


def embedding_policy(settings: Settings) -> JobPolicy | None:
    return JobPolicy("embeddings", concurrency=2) if settings.text_model else None


@job("feed.fan_out")
async def fan_out_post(*, post_id: str) -> None:
    """Put a new post in its readers' feeds."""


@job("post.warm_cdn")
async def warm_cdn(*, post_id: str) -> None:
    """A public post with pictures has been published."""


@job("post.embed", embedding_policy)
async def embed_posts(*, post_ids: list[str]) -> None:
    """Their captions have changed."""
