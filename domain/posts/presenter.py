"""Renders posts and comments for a viewer, leaving out what they may not see."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from domain.core.cards import UserCard
from domain.core.custom import shown_custom
from domain.core.settings import Settings
from domain.core.text.entities import Entity, entities_of
from domain.graph import policy
from domain.graph.access import Access, ViewerRelations
from domain.identity.cards import card_of
from domain.media.wire import Attachment, attachment_of
from domain.posts.access import PostAccess, PostRelations, no_such_post
from domain.posts.wire import Comment, Location, Post, TaggedUser
from storage.batching import Batcher
from storage.graph.relationships import Pair, Relationship
from storage.posts.comments import CommentRow
from storage.posts.posts import PostRow, hashtags_of
from storage.posts.responses import RESPONSE_COUNTERS, Response, ResponseKind, ResponseStore, response_id
from storage.posts.topics import LocationRow, TopicStore
from storage.text_spans import TextSpan

Pages = Collection[tuple[str, Sequence[PostRow]]]  # each is a viewer and posts

PLAYED_TYPES = "video", "reel"
_COUNTS = {kind: attrgetter(counter) for kind, counter in RESPONSE_COUNTERS.items()}


class PostDetails(NamedTuple):
    """What is needed, beside their rows, to authorise and render some pages."""

    relations: PostRelations
    responses: Mapping[Pair, Mapping[ResponseKind, Response]]  # by viewer and post
    locations: Mapping[str, LocationRow]
    originals: Mapping[str, PostRow]  # of reposts

    def personal(self, user_id: str, rows: Sequence[PostRow]) -> set[str]:
        """Ids. The rest are the same for this user as for any other who has nothing to do with them."""
        relationships, responses = self.relations.relationships, self.responses
        return {
            row.id
            for row in rows
            if (user_id, row.author_id) in relationships
            or (user_id, row.id) in responses
            or row.author_id == user_id
            or row.group_id
            or row.mention_ids
            or row.user_tags
            or row.repost_of_id
        }

    def original_for(self, viewer_id: str, row: PostRow) -> PostRow | None:
        """By the original's own rule, so that a repost widens nothing."""
        original = self.originals.get(row.repost_of_id or "")
        return original if original and self.relations.sees_post(viewer_id, original) else None

    def is_empty(self, viewer_id: str, row: PostRow) -> bool:
        """A repost that adds nothing to an original which they may not see."""
        return row.is_bare_repost and not self.original_for(viewer_id, row)

    def is_unwanted(self, viewer_id: str, row: PostRow) -> bool:
        """In a feed, which has no place either for such a repost of someone whom they have muted."""
        if not row.is_bare_repost:
            return False
        original = self.original_for(viewer_id, row)
        return not original or bool(self.relations.relationship(viewer_id, original.author_id).muting)


def location_of(row: LocationRow) -> Location:
    return Location(row.id, row.name, row.latitude, row.longitude, row.address)


def _possible_responses(pages: Pages) -> list[str]:
    """Counters commit with what they count, so nothing need be looked for where one is zero."""
    return [
        response_id(viewer_id, kind, row.id)
        for kind, count_of in _COUNTS.items()
        for viewer_id, rows in pages
        if viewer_id
        for row in filter(count_of, rows)
    ]


def _used_reactions(totals: dict[str, int]) -> dict[str, int]:
    return totals if all(totals.values()) else {kind: count for kind, count in totals.items() if count}


def _tagged(row: PostRow, viewer_id: str, relations: ViewerRelations) -> list[TaggedUser]:
    return [TaggedUser(card, tag.x, tag.y) for tag in row.user_tags if (card := relations.card(viewer_id, tag.user_id))]


def _entities(text: str | None, spans: list[TextSpan], mentions: list[UserCard]) -> list[Entity]:
    return entities_of(text, spans, [card.user_id for card in mentions]) if spans else []


def likes_shown(post: PostRow, viewer_id: str) -> tuple[int | None, dict[str, int]]:
    """The count and the reactions, which `likes_hidden` keeps from all but the author."""
    if post.likes_hidden and post.author_id != viewer_id:
        return None, {}
    return post.like_count, _used_reactions(post.reactions)


def comment_pairs(row: CommentRow, viewer_id: str, host_id: str) -> list[Pair]:
    """What `render_comment` needs in its relations. The host is the post's author."""
    return [(host_id, row.author_id), *((viewer_id, user_id) for user_id in (row.author_id, *row.mention_ids))]


def render_comment(
    row: CommentRow, viewer_id: str, host_id: str, relations: ViewerRelations, own: Response | None
) -> Comment | None:
    """Across a block, the viewer's or the host's, it is a tombstone if it has replies, and otherwise None."""
    is_hidden = row.deleted_at or relations.relationship(host_id, row.author_id).barred
    user = None if is_hidden else relations.card(viewer_id, row.author_id)
    if user is None and not (row.reply_count or row.deleted_at):
        return None
    own, mentions = (own, relations.cards(viewer_id, row.mention_ids)) if user else (None, [])
    return Comment(
        row.id,
        row.post_id,
        row.parent_id,
        user,
        row.text if user else None,
        _entities(row.text, row.spans, mentions) if user else [],
        mentions,
        row.like_count if user else 0,
        _used_reactions(row.reactions) if user else {},
        row.reply_count,
        own is not None,
        own.reaction_type if own else None,
        row.created_at,
        row.edited_at if user else None,
        row.deleted_at,
    )


@dataclass
class PostPresenter:
    _settings: Settings
    _access: PostAccess
    _graph: Access
    _response_store: ResponseStore
    _topics: TopicStore

    def __post_init__(self) -> None:
        self._responses = Batcher(self._response_store.named)
        self._locations = Batcher(self._topics.locations)

    async def posts(self, viewer_id: str, post_ids: Sequence[str]) -> list[Post]:
        """In order, without those that the viewer may not see."""
        return await self.render(viewer_id, await self._access.rows.values(post_ids))

    async def read(self, viewer_id: str, post_id: str) -> Post:
        if shown := await self.posts(viewer_id, [post_id]):
            return shown[0]
        raise no_such_post()

    async def one(self, viewer_id: str, row: PostRow) -> Post:
        shown = await self.render(viewer_id, [row], all_own=True)
        if not shown:
            raise no_such_post()
        return shown[0]

    async def render(self, viewer_id: str, rows: Sequence[PostRow], *, all_own: bool = False) -> list[Post]:
        """`all_own` shows an author what is deleted, or in a group that they have left."""
        details = await self.details([(viewer_id, rows)])
        relations = details.relations
        shown = [row for row in rows if relations.sees_post(viewer_id, row) or (all_own and row.author_id == viewer_id)]
        shown = [row for row in shown if row.author_id == viewer_id or not details.is_empty(viewer_id, row)]
        return [self.post(row, viewer_id, details) for row in shown]

    async def details(self, pages: Pages, known: Mapping[Pair, Relationship] | None = None) -> PostDetails:
        originals: Mapping[str, PostRow] = {}
        if reposted := {row.repost_of_id for _, rows in pages for row in rows if row.repost_of_id}:
            originals = await self._access.rows.get(reposted)
            pages = [
                (viewer_id, [*rows, *(originals[id] for row in rows if (id := row.repost_of_id) and id in originals)])
                for viewer_id, rows in pages
            ]
        pairs = {(viewer_id, row.author_id) for viewer_id, rows in pages for row in rows}
        groups, location_ids = set[Pair](), set[str]()
        for viewer_id, rows in pages:
            for row in rows:
                if row.mention_ids or row.user_tags:
                    pairs.update((viewer_id, user_id) for user_id in row.named_ids)
                if row.group_id and viewer_id:
                    groups.add((viewer_id, row.group_id))
                if row.location_id:
                    location_ids.add(row.location_id)
        own, locations = self._responses.get(_possible_responses(pages)), self._locations.get(location_ids)
        try:
            relations = await self._access.relations_between(pairs, groups, None if originals else known)
            responses: dict[Pair, dict[ResponseKind, Response]] = {}
            for each in (await own).values():
                responses.setdefault((each.user_id, each.target_id), {})[each.kind] = each
            return PostDetails(relations, responses, await locations, originals)
        finally:
            own.cancel()
            locations.cancel()

    def post(self, row: PostRow, viewer_id: str, details: PostDetails, *, is_inner: bool = False) -> Post:
        """The caller authorises."""
        relations, responses, locations, _ = details
        original = details.original_for(viewer_id, row) if row.repost_of_id and not is_inner else None
        mine = responses.get((viewer_id, row.id), {})
        reaction = mine.get("reaction")
        like_count, reactions = likes_shown(row, viewer_id)
        mentions = relations.cards(viewer_id, row.mention_ids) if row.mention_ids else []
        return Post(
            row.id,
            card_of(relations.people[row.author_id]),
            row.post_type,
            row.caption,
            _entities(row.caption, row.spans, mentions),
            self._media(row, relations) if row.media else [],
            row.audience,
            row.group_id,
            list(hashtags_of(row).values()) if row.topics else [],
            mentions,
            _tagged(row, viewer_id, relations) if row.user_tags else [],
            location_of(locations[row.location_id]) if row.location_id else None,
            like_count,
            reactions,
            row.comment_count,
            row.share_count,
            row.save_count,
            reaction is not None,
            "save" in mine,
            "share" in mine,
            reaction.reaction_type if reaction else None,
            row.comments_disabled,
            row.likes_hidden,
            row.created_at,
            row.edited_at,
            row.deleted_at,
            row.audio_id,
            row.play_count if row.post_type in PLAYED_TYPES else None,
            row.kind,
            shown_custom(row.custom),
            row.repost_count,
            row.repost_of_id,
            self.post(original, viewer_id, details, is_inner=True) if original else None,
        )

    def _media(self, row: PostRow, relations: PostRelations) -> list[Attachment]:
        cdn_url = self._settings.cdn_url
        base_url = cdn_url if cdn_url and relations.sees_post(policy.ANONYMOUS, row) else ""
        return [attachment_of(each, base_url) for each in row.media]

    async def comments(self, viewer_id: str, rows: Sequence[CommentRow]) -> list[Comment]:
        """Of posts that the caller has found visible."""
        posts = await self._access.facts.get({row.post_id for row in rows})
        hosted = [(row, posts[row.post_id].author_id) for row in rows if row.post_id in posts]
        relations, own = await asyncio.gather(
            self._graph.relations(pair for row, host_id in hosted for pair in comment_pairs(row, viewer_id, host_id)),
            self._responses.get([response_id(viewer_id, "reaction", row.id) for row in rows if viewer_id]),
        )
        shown = (
            render_comment(row, viewer_id, host_id, relations, own.get(response_id(viewer_id, "reaction", row.id)))
            for row, host_id in hosted
        )
        return [comment for comment in shown if comment]
