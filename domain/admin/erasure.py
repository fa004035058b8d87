"""The job that removes all that a deleted account made, by the ordinary ways, so that counters and caches follow."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, get_args

from domain.chat.expiry import Expiry
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.fold import ChatState
from domain.chat.reactions import Reactions
from domain.chat.resolved import Resolved
from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.graph.relationships import Relationships
from domain.identity.cards import load_cards
from domain.identity.hooks import erase_account, erase_account_again
from domain.identity.run_as_user import RunAsUser
from domain.media.cleanup import erase_within
from domain.posts.responses import count_comment_response, count_response, counter_steps
from domain.stories.cleanup import clean_up_story
from storage.admin.reports import ReportStore
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.records import MessageEntry, SettingsEntry
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import AccountStore, Profile
from storage.identity.leftovers import AccountLeftovers
from storage.media.attachments import AttachmentStore
from storage.posts.comments import CommentStore
from storage.posts.posts import PostStore, id_in
from storage.posts.responses import Response, ResponseKind, ResponseStore
from storage.stories.stories import StoryStore
from storage.stories.views import StoryView, ViewStore

_PER_STEP = 100

# Given the account and where the last step ended. Gives where this one did, or None when its stage is done.
Stage = Callable[[str, Any], Awaitable[Any]]


def _sever(relationship: Relationship, other: Profile, now: datetime) -> None:
    for field in Relationship.__struct_fields__[2:]:
        setattr(relationship, field, None)


@dataclass
class Erasure:
    _uploads: AttachmentStore
    _leftovers: AccountLeftovers
    _expiry: Expiry
    _relationships: Relationships
    _run_as: RunAsUser
    _writer: Writer
    _log_store: LogStore
    _log: ChatLog
    _reactions: Reactions
    _relationship_store: RelationshipStore
    _members: MemberStore
    _accounts: AccountStore
    _response_store: ResponseStore
    _post_store: PostStore
    _comment_store: CommentStore
    _story_store: StoryStore
    _story_views: ViewStore
    _reports: ReportStore

    def __post_init__(self) -> None:
        self._stages: dict[str, Stage] = {
            "messages": self._messages,
            "forwards": self._forwards,
            "reactions": self._all_reactions,
            "ties": self._all_ties,
            "chats": self._leave_chats,
            "responses": self._responses,
            "comments": self._comments,
            "posts": partial(self._posts, deleted=False),
            "deleted posts": partial(self._posts, deleted=True),
            "stories": self._stories,
            "views": self._views,
            "uploads": self._all_uploads,
            "remains": self._the_rest,
        }

    @erase_account.handler
    @erase_account_again.handler
    async def step(self, *, user_id: str, part: str = "messages", position: Any = None) -> Unfinished | None:
        names = list(self._stages)
        if position := await self._stages[part](user_id, position):
            return Unfinished(position=position)
        later = names[names.index(part) + 1 :]
        return Unfinished(part=later[0], position=None) if later else None

    async def _messages(self, user_id: str, before: Any) -> Any:
        rows = await self._log_store.sent_by(user_id, before, _PER_STEP)
        await self._delete_messages(rows)
        return rows and [rows[-1].created_at, rows[-1].id]

    async def _forwards(self, user_id: str, _: Any) -> Any:
        await self._delete_messages(rows := await self._log_store.forwards_of(user_id, _PER_STEP))
        return bool(rows)

    async def _delete_messages(self, rows: list[MessageEntry]) -> None:
        chat_ids = {row.chat_id for row in rows}
        for chat_id in chat_ids:
            await self._expiry.sweep(chat_id=chat_id, seqs=sorted(row.seq for row in rows if row.chat_id == chat_id))
        states = await self._log.states.fresh(chat_ids)
        await self._log.projector.project({chat_id: states[chat_id].head.seq for chat_id in chat_ids})

    async def _all_reactions(self, user_id: str, before: Any) -> Any:
        rows = await self._log_store.reactions_by(user_id, before, _PER_STEP)
        for row in (row for row in rows if row.emoji):
            await self._reactions.retract_reaction(user_id, row.chat_id, row.target_seq)
        return rows and [rows[-1].created_at, rows[-1].id]

    async def _all_ties(self, user_id: str, _: Any) -> Any:
        for relationship in (relationships := await self._relationship_store.some_of(user_id, _PER_STEP)):
            await self._relationships.change(user_id, relationship.other_id, _sever)
        return bool(relationships)

    async def _leave_chats(self, user_id: str, after_id: Any) -> Any:
        """A private chat stays with the other person, and takes nothing new."""
        chat_ids = await self._members.chat_ids_of([user_id], after_id or "", _PER_STEP)
        cards = await load_cards(self._accounts, [user_id])

        def close(state: ChatState, entry: SettingsEntry) -> Resolved | None:
            entry.head = {"blocked": True}
            return None if state.head.blocked else Resolved(entry, None, None, cards)

        for view in await self._log.states.views([user_id], chat_ids):
            if view.state.head.peer_ids:
                await self._log.change(view.row.chat_id, user_id, SettingsEntry, close)
            else:
                await self._run_as.remove(user_id, "chat.member.remove", chat_id=view.row.chat_id, user_id="me")
        return chat_ids and chat_ids[-1]

    async def _responses(self, user_id: str, _: Any) -> Any:
        rows = [
            row
            for kind in get_args(ResponseKind)
            for row in await self._response_store.by_user(user_id, kind, None, _PER_STEP)
        ]
        for row in rows:
            await self._writer.commit(partial(self._take_back, row), touching=[row.target_id])
        return bool(rows)

    async def _take_back(self, row: Response, write: Write) -> None:
        transaction, steps = write.transaction, counter_steps(row.kind, row, None)
        if await self._response_store.get_within(transaction, row.id):
            await self._response_store.remove_within(transaction, row.id)
            if row.target_id == row.post_id:
                await count_response(self._post_store, write, row.user_id, row.post_id, steps)
            else:
                await count_comment_response(self._comment_store, write, row.user_id, row.target_id, steps)

    async def _comments(self, user_id: str, past: Any) -> Any:
        for row in (rows := await self._comment_store.by_author(user_id, past, _PER_STEP)):
            await self._run_as.remove(user_id, "comment.delete", post_id=row.post_id, comment_id=row.id)
        return rows and rows[-1].key

    async def _posts(self, user_id: str, before: Any, *, deleted: bool) -> Any:
        for key in (keys := await self._post_store.by_author(user_id, before, _PER_STEP, deleted=deleted)):
            await self._run_as.remove(user_id, "post.delete", post_id=id_in(key), forever=True)
        return keys and keys[-1]

    async def _stories(self, user_id: str, _: Any) -> Any:
        async def delete(story_id: str, write: Write) -> None:
            if story := await self._story_store.get(story_id, write.transaction):
                story.state = "deleted"
                await self._story_store.put_within(write.transaction, story)
                write.run_before_reply(clean_up_story(story_id=story_id))

        for row in (rows := await self._story_store.some_by(user_id, _PER_STEP)):
            await self._writer.commit(partial(delete, row.id), touching=[row.id])
        return bool(rows)

    async def _views(self, user_id: str, _: Any) -> Any:
        async def unsee(view: StoryView, write: Write) -> None:
            was_there = await self._story_views.remove_within(write.transaction, view.story_id, user_id)
            story = await self._story_store.get(view.story_id, write.transaction)
            if was_there and view.votes and story and story.stickers:
                for sticker, option in view.votes.items():
                    story.stickers[int(sticker)].votes[option] -= 1
                await self._story_store.put_within(write.transaction, story)

        for view in (views := await self._story_views.some_by(user_id, _PER_STEP)):
            await self._writer.commit(partial(unsee, view), touching=[view.story_id])
        return bool(views)

    async def _all_uploads(self, user_id: str, _: Any) -> Any:
        async def erase(media_id: str, write: Write) -> None:
            if row := await self._uploads.get(media_id, write.transaction):
                await erase_within(self._uploads, write, row)

        for row in (rows := await self._uploads.owned_by(user_id, None, _PER_STEP)):
            await self._writer.commit(partial(erase, row.id), touching=[])
        return bool(rows)

    async def _the_rest(self, user_id: str, _: Any) -> Any:
        await self._reports.scrub(user_id)
        return await self._leftovers.erase_some(user_id)
