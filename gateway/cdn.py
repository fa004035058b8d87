"""Warms a CDN with a new public post's pictures, by fetching them through it once."""

import logging
from dataclasses import dataclass

import aiohttp

from domain.graph import policy
from domain.posts.hooks import warm_cdn
from domain.posts.presenter import PostPresenter

log = logging.getLogger(__name__)

_FETCH_SECONDS = 30


@dataclass
class CdnWarming:
    _presenter: PostPresenter

    @warm_cdn.handler
    async def warm(self, *, post_id: str) -> None:
        """A failure is logged and not retried: the first reader warms it then."""
        urls = [
            url
            for post in await self._presenter.posts(policy.ANONYMOUS, [post_id])
            for each in post.media
            for url in (each.thumbnail_url, each.preview_url, each.url if each.type == "image" else None)
            if url and not url.startswith("/")
        ]
        try:
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_FETCH_SECONDS)) as http:
                for url in urls:
                    async with http.get(url, allow_redirects=False, raise_for_status=True) as response:
                        while await response.content.readany():
                            pass
        except (aiohttp.ClientError, OSError) as error:
            log.warning("The CDN was not warmed", extra={"reason": getattr(error, "status", type(error).__name__)})
