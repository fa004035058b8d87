"""All that Hubbub holds of one person, as the files of an archive."""

import mimetypes
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import msgspec

from domain.chat.log.chat_log import ChatLog
from domain.chat.log.fold import ChatState
from domain.chat.presenter import ChatPresenter
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.limits import Limit
from domain.identity.run_as_user import RunAsUser
from domain.identity.sessions import signed_out
from domain.media.wire import FULL
from domain.notifications.inbox import Inbox
from storage.admin.export import Belongings, Pages
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.reactions import ReactionStore
from storage.chat.records import ReactionEntry, entry_id
from storage.explore.engagements import EngagementStore, Signal
from storage.graph.affinities import MOST_KEPT
from storage.identity.accounts import AccountStore
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs, stream
from storage.posts.comments import CommentStore
from storage.posts.responses import ResponseKind, ResponseStore

EXPORTS = Limit("exports", 5, 86400)
_PER_STEP = 200
_ME, _SENT = {"user_id": "me"}, {"direction": "outgoing"}
# Each file, with the reads that fill it and the field of their pages.
_LISTS: dict[str, tuple[str, list[tuple[str, dict[str, Any]]]]] = {
    "stories": ("stories", [("story.list", _ME)]),
    "story_archive": ("stories", [("story.archive.list", {})]),
    "highlights": ("highlights", [("highlight.list", _ME)]),
    "following": ("users", [("following.list", _ME)]),
    "followers": ("users", [("follower.list", _ME)]),
    "friends": ("users", [("friend.list", _ME)]),
    "follow_requests_sent": ("users", [("follow_request.list", _SENT)]),
    "follow_requests_received": ("users", [("follow_request.list", {})]),
    "friend_requests_sent": ("users", [("friend_request.list", _SENT)]),
    "friend_requests_received": ("users", [("friend_request.list", {})]),
    "close_friends": ("users", [("close_friend.list", {})]),
    "muted": ("users", [("muted.list", {})]),
    "blocked": ("users", [("blocked.list", {})]),
    "logins": ("logins", [("auth.login.list", {})]),
    "uploads": ("uploads", [("media.list", {})]),
}
_SINGLES = {
    "profile": ("user.get", _ME),
    "devices": ("device.list", {}),
    "preferences": ("notification.preferences.get", {}),
}
_RESPONSES: dict[str, ResponseKind] = {"reactions": "reaction", "saved": "save", "shared": "share"}

Chunks = AsyncIterator[bytes]


def _lines(items: Iterable[object]) -> bytes:
    return b"".join(msgspec.json.encode(item) + b"\n" for item in items)


def _document(item: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(item))


def _stands(reaction: ReactionEntry, state: ChatState | None, projected_seq: int) -> bool:
    unprojected = state.changes.get(reaction.target_seq, ()) if state else ()
    own = [each.seq for each in unprojected if isinstance(each, ReactionEntry) and each.sender_id == reaction.sender_id]
    return reaction.seq == max([projected_seq, *own])


async def _paged(pages: AsyncIterator[list[Any]]) -> Chunks:
    async for page in pages:
        yield _lines(page)


async def _completed(shown: AsyncIterator[list[Any]], stored: Pages, key: str) -> Chunks:
    """What they can see, and then the bare facts of what is theirs in chats that they have left."""
    seen = set[str]()
    async for page in shown:
        seen.update(getattr(item, key) for item in page)
        yield _lines(page)
    async for rows in stored:
        yield _lines(row for row in rows if row[key] not in seen)


@dataclass
class Export:
    _run_as: RunAsUser
    _belongings: Belongings
    _inbox: Inbox
    _uploads: AttachmentStore
    _blobs: Blobs
    _members: MemberStore
    _accounts: AccountStore
    _presenter: ChatPresenter
    _log: ChatLog
    _comment_store: CommentStore
    _response_store: ResponseStore
    _log_store: LogStore
    _reactions: ReactionStore
    _engagements: EngagementStore

    async def files(self, user_id: str) -> AsyncIterator[tuple[str, Chunks]]:
        for name, read in _SINGLES.items():
            yield f"{name}.json", self._single(user_id, *read)
        for name, (field, reads) in _LISTS.items():
            yield f"{name}.jsonl", _paged(self._listed(user_id, field, reads))
        for name, kind in _RESPONSES.items():
            yield f"{name}.jsonl", self._responses(user_id, kind)
        yield "account.json", self._account(user_id)
        own, chat_ids = self._belongings, await self._members.chat_ids_of([user_id])
        posts = self._listed(user_id, "posts", [("post.list", _ME), ("post.deleted.list", {})])
        calls = self._listed(user_id, "calls", [("call.list", {})])
        for name, chunks in {
            "posts": _completed(posts, own.group_posts(user_id), "post_id"),
            "comments": self._comments(user_id),
            "highlighted_stories": _paged(own.highlighted_stories(user_id)),
            "story_views": _paged(own.story_views(user_id)),
            "votes": _paged(own.votes(user_id)),
            "chats": self._all_chats(user_id, chat_ids),
            "messages": self._messages(user_id),
            "message_reactions": self._message_reactions(user_id),
            "drafts": _paged(own.drafts(user_id)),
            "invites": self._invites(user_id, chat_ids),
            "calls": _completed(calls, own.calls(user_id), "call_id"),
            "notifications": _paged(self._inbox.all_of(user_id)),
            "reports": _paged(own.reports(user_id)),
            "engagement": self._engagement(user_id),
            "interactions": self._interactions(user_id),
        }.items():
            yield f"{name}.jsonl", chunks
        before = None
        while rows := await self._uploads.owned_by(user_id, before, _PER_STEP):
            before = rows[-1].created_at, rows[-1].id
            for media_id, file in ((row.id, file) for row in rows for file in row.files if file.name == FULL):
                extension = mimetypes.guess_extension(file.mime_type) or {
                    "image/webp": ".webp",
                    "audio/mp4": ".m4a",
                }.get(file.mime_type, "")
                yield f"files/{media_id}{extension}", stream(self._blobs, file.key, 0, file.size)

    async def _single(self, user_id: str, name: str, fields: dict[str, Any]) -> Chunks:
        yield _document(await self._run_as.run(user_id, name, **fields))

    async def _listed(
        self, user_id: str, field: str, reads: list[tuple[str, dict[str, Any]]]
    ) -> AsyncIterator[list[Any]]:
        for name, fields in reads:
            page = None
            while page is None or page.has_more:
                page = await self._run_as.run(user_id, name, **fields, limit=50, cursor=page and page.next_cursor)
                yield getattr(page, field)

    async def _account(self, user_id: str) -> Chunks:
        accounts = self._accounts
        account, profile = await accounts.find("_id", user_id), await accounts.profile(user_id)
        if not (account and profile):
            raise signed_out()
        yield _document(
            {"created_at": account.created_at, "external_id": account.external_id, "last_seen_at": profile.last_seen_at}
        )

    async def _all_chats(self, user_id: str, chat_ids: list[str]) -> Chunks:
        """Not through `chat.list`, which reads every chat for each page."""
        for some in in_batches(chat_ids, _PER_STEP):
            yield _lines(await self._presenter.chats(await self._log.states.views([user_id], some)))

    async def _invites(self, user_id: str, chat_ids: list[str]) -> Chunks:
        for some in in_batches(chat_ids, _PER_STEP):
            async for rows in self._belongings.invites(user_id, some):
                yield _lines(rows)

    async def _comments(self, user_id: str) -> Chunks:
        """Also on posts that they can no longer see, as the next is."""
        past = None
        while rows := await self._comment_store.by_author(user_id, past, _PER_STEP):
            past = rows[-1].key
            yield _lines(
                {
                    "comment_id": row.id,
                    "post_id": row.post_id,
                    "parent_comment_id": row.parent_id,
                    "created_at": row.created_at,
                    "edited_at": row.edited_at,
                    "text": row.text,
                }
                for row in rows
            )

    async def _responses(self, user_id: str, kind: ResponseKind) -> Chunks:
        before = None
        while rows := await self._response_store.by_user(user_id, kind, before, _PER_STEP):
            before = rows[-1].created_at, rows[-1].id
            yield _lines(
                {
                    "post_id": row.post_id,
                    "target_id": row.target_id,
                    "created_at": row.created_at,
                    "reaction_type": row.reaction_type,
                }
                for row in rows
            )

    async def _messages(self, user_id: str) -> Chunks:
        """Their own, also in chats that they have left, and so without anything of others'."""
        log, before = self._log, None
        while found := await self._log_store.sent_by(user_id, before, _PER_STEP):
            before, states = (
                (found[-1].created_at, found[-1].id),
                await log.states.fresh({row.chat_id for row in found}),
            )
            rows = await log.reader.messages([(row.chat_id, row.seq) for row in found], states)
            yield _lines(
                {
                    "message_id": row.id,
                    "chat_id": row.chat_id,
                    "created_at": row.created_at,
                    "edited_at": row.edited_at,
                    "expires_at": row.expires_at,
                    "reply_to_id": entry_id(row.chat_id, row.reply_to_seq) if row.reply_to_seq else None,
                    "story_id": row.story_id,
                    "forwarded_from_id": row.forwarded_from_id,
                    "mention_ids": row.mention_ids or [],
                    "text": row.text,
                    "custom": msgspec.Raw(row.custom) if row.custom else None,
                    "attachment_ids": [each.id for each in row.attachments or ()],
                }
                for row in rows.values()
                if not row.is_gone(clock.now())
            )

    async def _message_reactions(self, user_id: str) -> Chunks:
        """The log has every change of mind. Those that stand are the last for their message."""
        before = None
        while found := await self._log_store.reactions_by(user_id, before, _PER_STEP):
            before = found[-1].created_at, found[-1].id
            states = await self._log.states.fresh({row.chat_id for row in found})
            targets = [entry_id(row.chat_id, row.target_seq) for row in found]
            projected = {row.target_id: row.seq for row in await self._reactions.of_user(user_id, targets)}
            yield _lines(
                {"message_id": target, "chat_id": row.chat_id, "created_at": row.created_at, "emoji": row.emoji}
                for row, target in zip(found, targets, strict=True)
                if row.emoji and _stands(row, states.get(row.chat_id), projected.get(target, 0))
            )

    async def _interactions(self, user_id: str) -> Chunks:
        async for rows in self._belongings.affinities(user_id):
            yield _lines(
                {"user_id": row.other_id}
                | {kind: list(map(date.fromordinal, getattr(row, kind))) for kind in MOST_KEPT}
                for row in rows
            )

    async def _engagement(self, user_id: str) -> Chunks:
        async for rows in self._engagements.all_of(user_id):
            yield _lines(
                {
                    "post_id": row.post_id,
                    "at": row.at,
                    "attention": row.attention,
                    "did": [str(each.name).lower() for each in Signal(row.signals)],
                }
                for row in rows
            )
