"""Wires the graph, posts and feeds of one node, and the jobs that stories share with them."""

from functools import partial
from typing import Any

from domain.core.snapshots import Snapshots
from domain.core.transactions import Writer
from domain.explore.engagement import EngagementReports
from domain.explore.pages import ExplorePages
from domain.feed.backfill import ALIGN_FEED, FeedBackfill
from domain.feed.candidates import Candidates
from domain.feed.fan_out import FanOut
from domain.feed.feeds import Feeds
from domain.graph import relationships
from domain.graph.blocks import Blocks
from domain.graph.follows import Follows
from domain.graph.friends import Friends
from domain.graph.lists import Lists
from domain.graph.profiles import REFILE_POSTS
from domain.graph.recount import Recount
from domain.graph.suggestions import Suggestions
from domain.media.uploads import Uploads
from domain.notifications.cleanup import REVIEW_MEMBER, NotificationCleanup, follow_departures
from domain.notifications.withdrawals import RESTATE
from domain.posts.cleanup import REVIEW_AUTHOR, PostCleanup
from domain.posts.comments import Comments
from domain.posts.post_writer import FAN_OUT, PURGE_POST, REVIEW_NOTIFICATIONS, WARM_CDN, PostWriter
from domain.posts.posts import Posts
from domain.posts.presenter import PostPresenter
from domain.posts.reels import Reels
from domain.posts.responses import Responses
from domain.posts.timelines import Timelines
from domain.posts.topics import Topics
from domain.stories.cleanup import ERASE_VIEWS, TIDY_STORY, StoryCleanup
from gateway.cdn import CdnWarming
from gateway.post_watchers import PostWatchers
from server.wiring.core import Core
from server.wiring.delivery import DeliveryWiring
from server.wiring.explore import ExploreWiring
from server.wiring.media import MediaWiring
from storage.snapshots import SnapshotStore


class SocialWiring:
    def __init__(
        self,
        core: Core,
        delivery: DeliveryWiring,
        writer: Writer,
        notifications: NotificationCleanup,
        media: MediaWiring,
        explore: ExploreWiring,
    ) -> None:
        settings, stores, access, cursors = core.settings, core.stores, core.access, core.cursors
        background, chats, presence = core.background, delivery.chats, delivery.presence
        snapshots, aligning = Snapshots(SnapshotStore(core.redis), background), FeedBackfill(stores)
        changes = self.tie_changes = relationships.Relationships(stores, writer, aligning)
        presenter = PostPresenter(stores, access, background, settings.cdn_url)
        blocking, timelines = Blocks(changes, chats), Timelines(stores, access, presenter, chats)
        blocking.on_block += [partial(notifications.part, writer), presence.part]
        chats.log.projector.followers.append(partial(follow_departures, core.jobs))
        self.on_block = blocking.on_block
        watching = PostWatchers(delivery.fanout, access, presenter, stores.comments, background)
        fan_out = FanOut(stores, access, chats, presence.maybe_online)
        tidying = PostCleanup(stores, writer, notifications, media.attaching)
        story_tidying = StoryCleanup(stores, media.attaching, notifications, writer)
        filing = PostWriter(
            stores,
            presenter,
            settings.feed_pull_followers,
            has_cdn=bool(settings.cdn_url),
            has_text_model=bool(settings.text_model),
        )
        publishing = Posts(stores, access, presenter, chats, writer, watching, media.attaching, filing)
        commenting = Comments(
            stores, access, presenter, writer, watching, cursors, explore.interactions, chats.screening
        )
        self.uploads = Uploads(media.store, media.intake, media.holders, publishing, filing, writer, cursors)
        media.processing.sequels["post"] = self.uploads.publish_draft

        async def refile_author(payload: dict[str, Any]) -> None:
            await tidying.refile(payload)
            await story_tidying.review_author(payload)

        core.job_handlers |= {
            ALIGN_FEED: aligning.run,
            relationships.APPLY_BLOCK: blocking.apply,
            relationships.CLOSE_REQUESTS: notifications.close_requests,
            relationships.REVIEW_ACCESS: notifications.review_person,
            relationships.END_FRIENDSHIP: presence.end_friendship,
            relationships.PART_COMMENTS: commenting.part,
            RESTATE: notifications.restate,
            REVIEW_MEMBER: notifications.review_member,
            REVIEW_AUTHOR: tidying.review_author,
            FAN_OUT: fan_out.spread,
            PURGE_POST: tidying.purge,
            REVIEW_NOTIFICATIONS: notifications.review_post,
            WARM_CDN: CdnWarming(presenter).warm,
            REFILE_POSTS: refile_author,
            TIDY_STORY: story_tidying.tidy,
            ERASE_VIEWS: story_tidying.erase_views,
        }
        self.subjects: list[object] = [
            Follows(changes, access),
            Friends(changes),
            blocking,
            Lists(stores, access, cursors),
            Suggestions(stores, access, snapshots, cursors),
            Recount(stores, writer),
            publishing,
            self.uploads,
            Reels(stores, presenter, timelines, writer),
            commenting,
            Responses(stores, access, presenter, writer, watching, cursors, explore.interactions),
            timelines,
            Topics(stores, timelines, cursors, chats.screening, public_profiles=settings.public_profiles),
            watching,
            Feeds(Candidates(stores, background), snapshots, access, presenter, explore.ranker, cursors),
            ExplorePages(stores, explore.ranker, snapshots, access, presenter, cursors),
            EngagementReports(stores.engagements, access, presenter, explore.interactions),
        ]
