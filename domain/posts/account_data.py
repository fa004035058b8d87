"""Erases and exports a person's posts, comments and responses."""

from dataclasses import dataclass
from typing import get_args

from domain.core.jobs import Unfinished
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import ERASED_PER_STEP, EXPORTED_PER_READ, Pages, PersonalData, jsonl_file
from domain.identity.run_as_user import RunAsUser
from domain.posts.responses import Responses
from storage.posts.account_data import GROUP_POSTS
from storage.posts.comments import CommentStore
from storage.posts.posts import PostStore, id_in
from storage.posts.responses import ResponseKind, ResponseStore

_RESPONSE_FILES: dict[str, ResponseKind] = {"reactions": "reaction", "saved": "save", "shared": "share"}


@dataclass
class PostAccountData:
    _data: PersonalData
    _run_as: RunAsUser
    _responses: Responses
    _posts: PostStore
    _comments: CommentStore
    _response_store: ResponseStore

    @erase_account.handler
    async def erase_responses(self, *, user_id: str) -> Unfinished | None:
        for kind in get_args(ResponseKind):
            for row in (rows := await self._response_store.by_user(user_id, kind, None, ERASED_PER_STEP)):
                await self._responses.erase(row)
            if rows:
                return Unfinished()
        return None

    @erase_account.handler
    async def erase_comments(self, *, user_id: str, past: str | None = None) -> Unfinished | None:
        for row in (rows := await self._comments.by_author(user_id, past, ERASED_PER_STEP)):
            await self._run_as.remove(user_id, "comment.delete", post_id=row.post_id, comment_id=row.id)
        return Unfinished(past=rows[-1].key) if rows else None

    @erase_account.handler
    async def erase_posts(self, *, user_id: str, before: str | None = None, deleted: bool = False) -> Unfinished | None:
        """The live ones, and then those that could still be restored."""
        for key in (keys := await self._posts.by_author(user_id, before, ERASED_PER_STEP, deleted=deleted)):
            await self._run_as.remove(user_id, "post.delete", post_id=id_in(key), forever=True)
        if keys:
            return Unfinished(before=keys[-1])
        return None if deleted else Unfinished(before=None, deleted=True)

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        live = self._data.listed(user_id, "post.list", "posts", user_id="me")
        deleted = self._data.listed(user_id, "post.deleted.list", "posts")
        yield jsonl_file("posts", self._data.shown_then_stored(user_id, "post_id", GROUP_POSTS, live, deleted))
        # From their rows, so that those on posts which they can no longer see are there too.
        yield jsonl_file("comments", self._own_comments(user_id))
        for name, kind in _RESPONSE_FILES.items():
            yield jsonl_file(name, self._own_responses(user_id, kind))

    async def _own_comments(self, user_id: str) -> Pages:
        past = None
        while rows := await self._comments.by_author(user_id, past, EXPORTED_PER_READ):
            past = rows[-1].key
            yield [
                {
                    "comment_id": row.id,
                    "post_id": row.post_id,
                    "parent_comment_id": row.parent_id,
                    "created_at": row.created_at,
                    "edited_at": row.edited_at,
                    "text": row.text,
                }
                for row in rows
            ]

    async def _own_responses(self, user_id: str, kind: ResponseKind) -> Pages:
        before, fields = None, ("post_id", "target_id", "created_at", "reaction_type")
        while rows := await self._response_store.by_user(user_id, kind, before, EXPORTED_PER_READ):
            before = rows[-1].created_at, rows[-1].id
            yield [{field: getattr(row, field) for field in fields} for row in rows]
