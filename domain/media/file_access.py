"""An attachment has no access rule of its own: it is seen by whoever may see what holds it, asked afresh."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from domain.chat.log.chat_log import ChatLog
from domain.chat.log.fold import ChatState, is_gone
from domain.core import clock
from domain.graph import policy
from domain.graph.access import Access
from domain.media.attachments import is_expired
from domain.media.wire import avatar_url
from domain.posts.post_writer import RESTORABLE_FOR
from storage.admin.reports import KEPT_AFTER_REVIEW, ReportRow, ReportStore
from storage.chat.log import LogStore
from storage.chat.records import Entry
from storage.identity.accounts import AccountStore
from storage.media.records import AttachmentRow, Scope

Reach = Literal["public", "private"]  # `public`: it is of a post that needs no login


@dataclass
class FileAccess:
    _access: Access
    _reports: ReportStore
    _log: ChatLog
    _log_store: LogStore
    _accounts: AccountStore

    async def reach(self, viewer_id: str, row: AttachmentRow) -> Reach | None:
        """None if the viewer may not fetch it."""
        if row.scope and row.scope.type == "post":
            return await self._reach_of_post(viewer_id, row.scope.id)
        return "private" if await self._may_fetch(viewer_id, row) else None

    async def is_held(self, row: AttachmentRow) -> bool:
        scope, now = row.scope, clock.now()
        if scope is None:
            return False
        if scope.chat_id:
            state = (await self._log.states.fresh([scope.chat_id])).get(scope.chat_id)
            return state is not None and await self._seq_in_chat(row, scope, state) is not None
        if scope.type == "post":
            post = (await self._access.facts.get([scope.id])).get(scope.id)
            return post is not None and not (post.deleted_at and post.deleted_at + RESTORABLE_FOR <= now)
        if scope.type == "story":
            story = (await self._access.stories.get([scope.id])).get(scope.id)
            return story is not None and policy.story_exists(story, now)
        return await self._may_fetch(row.owner_id, row)

    async def evidence_until(self, row: AttachmentRow) -> datetime | None:
        """If a report keeps it, the soonest that its retention can end."""
        report = await self._report_of(row)
        return (report.expires_at or clock.now() + KEPT_AFTER_REVIEW) if report else None

    async def is_left_behind(self, row: AttachmentRow) -> bool:
        """In a chat that its owner has left, and so can delete nothing in."""
        chat_id = row.scope.chat_id if row.scope else None
        return chat_id is not None and not await self._log.states.views([row.owner_id], [chat_id])

    async def messages(self, rows: Sequence[AttachmentRow]) -> dict[str, Entry]:
        """The messages that these were claimed for, as stored, by the attachment's id."""
        keys = {
            row.id: (row.scope.chat_id, row.owner_id, row.scope.id)
            for row in rows
            if row.scope and row.scope.type == "message" and row.scope.chat_id
        }
        found = await self._log_store.by_retry_key(keys.values())
        stored = {(entry.chat_id, entry.sender_id, entry.client_id): entry for entry in found}
        return {media_id: stored[key] for media_id, key in keys.items() if key in stored}

    async def _reach_of_post(self, viewer_id: str, post_id: str) -> Reach | None:
        post = (await self._access.facts.get([post_id])).get(post_id)
        if post is None or post.deleted_at:
            return None
        relations = await self._access.relations((), [(viewer_id, post)])
        if viewer_id != post.author_id and not relations.sees_post(viewer_id, post):
            return None
        return "public" if relations.sees_post(policy.ANONYMOUS, post) else "private"

    async def _report_of(self, row: AttachmentRow) -> ReportRow | None:
        report = await self._reports.get(row.report_id) if row.report_id else None
        if report is None or (report.expires_at and report.expires_at <= clock.now()):
            return None
        return report if any(each.id == row.id for each in report.media) else None

    async def _may_fetch(self, viewer_id: str, row: AttachmentRow) -> bool:
        if report := await self._report_of(row):
            viewer = await self._accounts.find("_id", viewer_id)
            return viewer is not None and viewer.role is not None and viewer_id != report.subject_id
        scope = row.scope
        if scope is None:
            return viewer_id == row.owner_id and not is_expired(row)
        if scope.chat_id:
            views = await self._log.states.views([viewer_id], [scope.chat_id])
            seq = await self._seq_in_chat(row, scope, views[0].state) if views else None
            return seq is not None and seq >= views[0].standing.first_seq
        relations = await self._access.relations([(viewer_id, row.owner_id)])
        if scope.type == "story":
            story = (await self._access.stories.get([scope.id])).get(scope.id)
            return story is not None and relations.sees_story(viewer_id, story, clock.now())
        card = relations.card(viewer_id, row.owner_id)
        return card is not None and card.profile_pic_url == avatar_url(row.id)

    async def _seq_in_chat(self, row: AttachmentRow, scope: Scope, state: ChatState) -> int | None:
        """Of the message that holds it now; for the chat's avatar, the head."""
        if scope.type == "chat":
            return state.head.seq if state.head.avatar_url == avatar_url(row.id) else None
        if stored := (await self.messages([row])).get(row.id):
            message = state.current(stored)
            if not is_gone(message, clock.now()) and any(each.id == row.id for each in message.attachments or ()):
                return message.seq
        return None
