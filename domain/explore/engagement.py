"""What clients say that people did with posts."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Empty, Id, Request, operation
from domain.explore.recorder import EngagementRecorder
from domain.posts.access import PostAccess
from domain.posts.hooks import dismissed_among
from domain.posts.wire import PostRef
from storage.batching import Batcher
from storage.explore.engagements import Change, EngagementStore, Signal
from storage.posts.posts import PostRow

REPORTS = Limit("reports of engagement", 120, 60)
MAX_EVENTS = 200
_FULL_DWELL_MS = 10_000
_LINGERING_ATTENTION = 0.5

EventType = Literal["impression", "dwell", "watch", "like", "comment", "share", "save"]
_SIGNALS = {"like": Signal.LIKED, "comment": Signal.COMMENTED, "share": Signal.SHARED, "save": Signal.SAVED}


class EngagementEvent(Request):
    post_id: Id
    type: EventType
    duration_ms: Annotated[float, Meta(ge=0)] | None = None  # of a `dwell` or `watch`


class ReportEngagement(Request):
    events: Annotated[list[EngagementEvent], Meta(max_length=MAX_EVENTS)]


def _change(event: EngagementEvent, post: PostRow) -> Change:
    if event.type in _SIGNALS:
        return Change(_SIGNALS[event.type])
    whole = max((each.duration_ms or 0 for each in post.media), default=0) if event.type == "watch" else 0
    attention = 0 if event.type == "impression" else min(1, (event.duration_ms or 0) / (whole or _FULL_DWELL_MS))
    return Change(Signal.SHOWN | Signal.LINGERED if attention >= _LINGERING_ATTENTION else Signal.SHOWN, 0, attention)


@dataclass
class EngagementReports:
    _store: EngagementStore
    _access: PostAccess
    _recorder: EngagementRecorder

    def __post_init__(self) -> None:
        self._dismissals = Batcher(self._store.dismissals)

    @operation("engagement.report", "POST /engagement", limit=REPORTS)
    async def report(self, ctx: RequestContext, request: ReportEngagement) -> Empty:
        """Say which posts were shown, and for how long. Safe to repeat. Posts that one cannot see are passed over."""
        if any(event.type in ("dwell", "watch") and event.duration_ms is None for event in request.events):
            raise ApiError("invalid", "A `dwell` or `watch` event needs its `duration_ms`.", "events")
        stored = await self._access.rows.get({event.post_id for event in request.events})
        events = [(event, stored[event.post_id]) for event in request.events if event.post_id in stored]
        relations = await self._access.relations([ctx.user_id], [post for _, post in events])
        changes: dict[tuple[str, str], Change] = {}
        for event, post in events:
            if post.author_id != ctx.user_id and relations.sees_post(ctx.user_id, post):
                key = ctx.user_id, post.id
                changes[key] = changes.get(key, Change()).then(_change(event, post))
        await self._recorder.record(changes)
        return Empty()

    @operation("post.dismiss", "PUT /posts/{post_id}/not-interested")
    async def dismiss(self, ctx: RequestContext, request: PostRef) -> Empty:
        """Keep a post out of one's feeds, Explore and public lists, and rank its author's and ones like it lower."""
        post = await self._access.visible(ctx.user_id, request.post_id)
        await self._store.record({(ctx.user_id, post.id): Change(Signal.DISMISSED)}, clock.now())
        return Empty()

    @operation("post.undismiss", "DELETE /posts/{post_id}/not-interested")
    async def undismiss(self, ctx: RequestContext, request: PostRef) -> Empty:
        """Take back a "not interested"."""
        if await self._store.among(ctx.user_id, [request.post_id]):
            await self._store.record({(ctx.user_id, request.post_id): Change(removed=Signal.DISMISSED)}, clock.now())
        return Empty()

    @dismissed_among.handler
    async def dismissed(self, viewer_id: str, post_ids: Collection[str]) -> Collection[str]:
        asked = viewer_id, tuple(post_ids)
        return (await self._dismissals.get([asked]))[viewer_id].intersection(post_ids) if viewer_id and post_ids else ()
