"""Finds and removes the five kinds of thing that can be reported."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from domain.chat.expiry import Expiry
from domain.chat.log.chat_log import ChatLog
from domain.core import clock
from domain.core.cards import SYSTEM
from domain.core.errors import ApiError
from domain.identity.run_as_user import RunAsUser
from domain.media.wire import media_ids_in
from storage.admin.reports import TargetType
from storage.chat.records import seq_in
from storage.identity.accounts import AccountStore
from storage.media.attachments import AttachmentStore
from storage.media.records import MediaFacts
from storage.posts.comments import CommentStore
from storage.posts.posts import PostStore
from storage.stories.stories import StoryStore


class Target(NamedTuple):
    subject_id: str
    text: str | None
    media: Sequence[MediaFacts]
    ids: dict[str, str]  # that name it in an operation
    custom: str | None = None


def no_such_target() -> ApiError:
    return ApiError("not_found", "There is no such thing that you can see.", "target_id")


@dataclass
class ReportTargets:
    _uploads: AttachmentStore
    _expiry: Expiry
    _run_as: RunAsUser
    _accounts: AccountStore
    _posts: PostStore
    _comments: CommentStore
    _stories: StoryStore
    _log: ChatLog

    async def find(self, kind: TargetType, id: str) -> Target | None:
        """Whoever may see it."""
        if kind == "message":
            return await self._message(id)
        if kind == "user" and (profile := await self._accounts.profile(id)) and not profile.deleted:
            uploads = await self._uploads.named(media_ids_in(profile.profile_pic_url))
            text = "\n".join(filter(None, (profile.display_name, profile.bio, profile.city, profile.status_text)))
            return Target(
                id, text, [row.facts for row in uploads.values() if row.facts], {"user_id": id}, profile.custom
            )
        if kind == "post" and (post := (await self._posts.named([id])).get(id)):
            return Target(post.author_id, post.caption, post.media, {"post_id": id}, post.custom)
        if kind == "comment" and (comment := (await self._comments.named([id])).get(id)) and not comment.deleted_at:
            return Target(comment.author_id, comment.text, [], {"post_id": comment.post_id, "comment_id": id})
        if kind == "story" and (story := await self._stories.get(id)) and story.media:
            text = "\n".join(line for sticker in story.stickers for line in (sticker.text, *sticker.options))
            return Target(story.author_id, text or None, [story.media], {"story_id": id})
        return None

    async def seen_by(self, viewer_id: str, kind: TargetType, id: str) -> Target:
        """A person can be reported across a block too."""
        if (target := await self.find(kind, id)) is None:
            raise no_such_target()
        try:
            if kind == "comment":
                await self._run_as.run(viewer_id, "post.get", post_id=target.ids["post_id"])
            elif kind != "user":
                await self._run_as.run(viewer_id, f"{kind}.get", **target.ids)
        except ApiError as error:
            raise (no_such_target() if error.problem.code == "not_found" else error) from None
        return target

    async def remove(self, kind: TargetType, target: Target) -> None:
        """As if its author had, and for good. A profile loses its picture, its texts and its `custom`."""
        author_id = target.subject_id
        if kind == "message":
            chat_id = target.ids["chat_id"]
            await self._expiry.sweep(chat_id=chat_id, seqs=[seq_in(chat_id, target.ids["message_id"]) or 0])
        elif kind == "user":
            await self._run_as.run(author_id, "user.avatar.delete")
            await self._run_as.run(
                author_id, "user.update", display_name=None, bio=None, city=None, status_text=None, custom=None
            )
        else:
            forever = {"forever": True} if kind == "post" else {}
            await self._run_as.remove(author_id, f"{kind}.delete", **target.ids, **forever)

    async def _message(self, message_id: str) -> Target | None:
        chat_id = message_id.rpartition("-")[0]
        states = await self._log.states.fresh([chat_id])
        if chat_id not in states or not (seq := seq_in(chat_id, message_id)):
            return None
        row = (await self._log.reader.messages([(chat_id, seq)], states)).get((chat_id, seq))
        if row is None or row.is_gone(clock.now()) or row.sender_id == SYSTEM.user_id:
            return None
        return Target(
            row.sender_id, row.text, row.attachments or [], {"chat_id": chat_id, "message_id": message_id}, row.custom
        )
