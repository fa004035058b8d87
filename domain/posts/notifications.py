"""Answers the questions of notifications about posts, comments and likes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from domain.core.transactions import Write
from domain.graph.access import ViewerRelations
from domain.notifications.hooks import AccessCheck, check_access, has_other_cause, latest_causes
from domain.notifications.notices import REMEMBERED_ACTORS, Cause
from domain.posts.access import PostAccess, PostRelations
from storage.graph.relationships import RelationshipStore
from storage.notifications.notifications import NotificationRow
from storage.posts.comments import CommentStore
from storage.posts.posts import PostStore
from storage.posts.responses import ResponseStore, response_id


@dataclass
class PostNotifications:
    _access: PostAccess
    _posts: PostStore
    _comments: CommentStore
    _responses: ResponseStore
    _relationships: RelationshipStore

    @check_access.handler
    async def check(self, rows: Sequence[NotificationRow], now: datetime) -> AccessCheck | None:
        if not (rows := [row for row in rows if row.post_id]):
            return None
        posts = await self._access.facts.get({row.post_id for row in rows if row.post_id})
        outdated = await self._outdated(rows)
        about = [(row, posts[row.post_id]) for row in rows if row.post_id and row.post_id in posts]
        groups = await self._access.memberships.get({(row.user_id, p.group_id) for row, p in about if p.group_id})

        def hidden_ids(relations: ViewerRelations) -> set[str]:
            sees_post = PostRelations(relations, groups).sees_post
            visible = {row.id for row, post in about if sees_post(row.user_id, post)}
            return outdated | ({row.id for row in rows} - visible)

        return AccessCheck([(row.user_id, post.author_id) for row, post in about], hidden_ids)

    @has_other_cause.handler
    async def has_other_comment(self, write: Write, row: NotificationRow, actor_id: str) -> bool | None:
        """A block by the row's person or by the post's author hides the actor's comments from it."""
        if row.notification_type != "comment" or not await self._latest_comments(write, row, [actor_id]):
            return None
        posts = await self._posts.facts([row.post_id or ""])
        blockers = [row.user_id, *(post.author_id for post in posts.values())]
        return not await self._relationships.barred_among(actor_id, blockers)

    @latest_causes.handler
    async def causes(self, write: Write, row: NotificationRow) -> list[Cause] | None:
        if row.notification_type == "comment":
            return await self._latest_comments(write, row, row.actor_ids)
        id = response_id(row.actor_ids[0], "reaction", row.entity_id)
        like = await self._responses.get(id, write.transaction)
        return [Cause(like.user_id, like.created_at, row.comment_id)] if like else None

    async def _latest_comments(self, write: Write, row: NotificationRow, actor_ids: Collection[str]) -> list[Cause]:
        """Of those that the row stands for. A reply to its person belongs to the row of the comment replied to."""
        store, is_about_post = self._comments, row.entity_type == "post"
        found = await store.by_commenters_within(
            write.transaction, row.post_id or "", actor_ids, None if is_about_post else row.entity_id, REMEMBERED_ACTORS
        )
        parents = await store.named({each.parent_id for each in found if each.parent_id and is_about_post})
        own = {parent.id for parent in parents.values() if parent.author_id == row.user_id}
        return [Cause(each.author_id, each.created_at, each.id) for each in found if each.parent_id not in own]

    async def _outdated(self, rows: Sequence[NotificationRow]) -> set[str]:
        """A name has been edited out, or the only comment deleted. If its author has another, the row takes that."""
        naming = [row for row in rows if row.notification_type in ("mention", "tag")]
        posts = await self._access.rows.get({row.entity_id for row in naming if not row.comment_id})
        comment_ids = {row.comment_id for row in rows if row.comment_id and row.actor_count == 1}
        comments = await self._comments.named(comment_ids)
        named = {id: comment.mention_ids for id, comment in comments.items()}
        named |= {id: post.named_ids for id, post in posts.items()}
        outdated = {row.id for row in naming if row.user_id not in named.get(row.entity_id, ())}
        for row in rows:
            if row.actor_count == 1 and (comment := comments.get(row.comment_id or "")) and comment.deleted_at:
                is_comment = row.notification_type == "comment"
                row.comment_id = await self._comments.latest_beside(comment) if is_comment else None
                if row.comment_id is None:
                    outdated.add(row.id)
        return outdated
