"""Loads posts and comments for a viewer, so that loading and authorising cannot be separated."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.graph.access import Access, ViewerRelations
from domain.posts.hooks import dismissed_among
from domain.posts.policy import sees_post
from storage.batching import Batcher
from storage.chat.members import MemberStore
from storage.graph.relationships import Pair, Relationship
from storage.posts.comments import CommentRow, CommentStore
from storage.posts.posts import PostFacts, PostRow, PostStore

P = TypeVar("P", bound=PostFacts)


def no_such_post() -> ApiError:
    return ApiError("not_found", "There is no such post that you can see.", "post_id")


def no_such_comment(field: str = "comment_id") -> ApiError:
    return ApiError("not_found", "This post has no such comment that you can see.", field)


class PostRelations(ViewerRelations):
    def __init__(self, relations: ViewerRelations, memberships: Mapping[Pair, bool]) -> None:
        super().__init__(relations.people, relations.relationships, relations.public_profiles)
        self.memberships = memberships  # a viewer and a group, and whether its posts go in their feed

    def sees_post(self, viewer_id: str, post: PostFacts) -> bool:
        author, in_group = self.people.get(post.author_id), (viewer_id, post.group_id) in self.memberships
        return author is not None and sees_post(
            post, author.visibility, self.relationship(viewer_id, author.id), in_group=in_group
        )


@dataclass
class PostAccess:
    _posts: PostStore
    _comments: CommentStore
    _members: MemberStore
    _access: Access
    _hooks: Hooks

    def __post_init__(self) -> None:
        self.rows = Batcher[str, Mapping[str, PostRow]](self._posts.named)
        self.facts = Batcher[str, Mapping[str, PostFacts]](self._posts.facts)
        self.memberships = Batcher(self._load_memberships)

    async def relations(
        self, viewer_ids: Collection[str], posts: Collection[PostFacts], also: Iterable[Pair] = ()
    ) -> PostRelations:
        """For each of the viewers with each of the posts, and for each viewer and person in `also`."""
        pairs = {*also, *((viewer_id, post.author_id) for viewer_id in viewer_ids for post in posts)}
        groups = {(id, post.group_id) for id in viewer_ids if id for post in posts if post.group_id}
        return await self.relations_between(pairs, groups)

    async def relations_between(
        self, pairs: Iterable[Pair], groups: Collection[Pair], known: Mapping[Pair, Relationship] | None = None
    ) -> PostRelations:
        """Each is a viewer with a person, or with a group."""
        # Read side by side, but with no task, whose delay would split the requests that share a batch.
        memberships = self.memberships.get(groups)
        try:
            return PostRelations(await self._access.relations(pairs, known), await memberships)
        finally:
            memberships.cancel()

    async def undismissed(
        self, source: Batcher[str, Mapping[str, P]], viewer_id: str, post_ids: Collection[str]
    ) -> list[P]:
        """From `rows` or `facts`, in order, without those that the viewer has dismissed. The caller authorises."""
        stored, dismissed = await asyncio.gather(
            source.get(post_ids), self._hooks.ask(dismissed_among, viewer_id, post_ids)
        )
        return [stored[id] for id in post_ids if id in stored and id not in (dismissed or ())]

    async def stored(self, post_id: str) -> PostRow:
        """Whoever may see it. The caller authorises."""
        if found := await self.rows.values([post_id]):
            return found[0]
        raise no_such_post()

    async def visible(self, viewer_id: str, post_id: str) -> PostRow:
        post = await self.stored(post_id)
        if not await self.who_sees(post, [viewer_id]):
            raise no_such_post()
        return post

    async def visible_among(self, viewer_id: str, post_ids: Collection[str]) -> set[str]:
        posts = await self.facts.values(post_ids)
        relations = await self.relations([viewer_id], posts)
        return {post.id for post in posts if relations.sees_post(viewer_id, post)}

    async def who_sees(self, post: PostFacts, user_ids: Collection[str]) -> list[str]:
        relations = await self.relations(user_ids, [post])
        return [user_id for user_id in user_ids if relations.sees_post(user_id, post)]

    async def stored_comment(self, post_id: str, comment_id: str, field: str = "comment_id") -> CommentRow:
        """Whoever may see it. The caller authorises."""
        comment = await self._comments.get(comment_id)
        if comment is None or comment.post_id != post_id:
            raise no_such_comment(field)
        return comment

    async def visible_comment(
        self, viewer_id: str, post: PostRow, comment_id: str, field: str = "comment_id"
    ) -> CommentRow:
        """Of a post that the caller has found visible. A tombstone is not."""
        comment = await self.stored_comment(post.id, comment_id, field)
        if comment.deleted_at:
            raise no_such_comment(field)
        pairs = (viewer_id, comment.author_id), (post.author_id, comment.author_id)
        relations = await self._access.relations(pairs)
        if any(relations.relationship(*pair).barred for pair in pairs):
            raise no_such_comment(field)
        return comment

    async def _load_memberships(self, wanted: set[Pair]) -> dict[Pair, bool]:
        # A change of members is projected before it is acknowledged, so these rows are exact.
        rows = await self._members.rows({user_id for user_id, _ in wanted}, {group_id for _, group_id in wanted})
        return {(row.user_id, row.chat_id): not row.is_unwelcome for row in rows if row.is_member}
