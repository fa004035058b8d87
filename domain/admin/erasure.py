"""The job that removes all that a deleted account made, by the ordinary ways, so that counters and caches follow."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import Any, get_args

from domain.chat.context import ChatContext
from domain.chat.expiry import Expiry
from domain.chat.log.fold import ChatState
from domain.chat.log.reader import Resolved
from domain.chat.reactions import retract_reaction
from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.graph.relationships import Relationships
from domain.identity.cards import load_cards
from domain.identity.run_as_user import RunAsUser
from domain.media.cleanup import erase_within
from domain.posts.responses import count_comment_response, count_response, counter_steps
from domain.stories.cleanup import TIDY_STORY
from storage.chat.records import Entry
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile
from storage.identity.leftovers import AccountLeftovers
from storage.media.attachments import AttachmentStore
from storage.posts.posts import id_in
from storage.posts.responses import Response, ResponseKind
from storage.social_stores import SocialStores
from storage.stories.views import StoryView

_PER_STEP = 100

# Given the account and where the last step ended. Gives where this one did, or None when its stage is done.
Stage = Callable[[str, Any], Awaitable[Any]]


def _sever(relationship: Relationship, other: Profile, now: datetime) -> None:
    for field in Relationship.__struct_fields__[2:]:
        setattr(relationship, field, None)


class Erasure:
    def __init__(
        self,
        stores: SocialStores,
        uploads: AttachmentStore,
        remains: AccountLeftovers,
        chats: ChatContext,
        expiry: Expiry,
        relationships: Relationships,
        acting: RunAsUser,
        writer: Writer,
    ) -> None:
        self._stores = stores
        self._uploads = uploads
        self._remains = remains
        self._chats = chats
        self._expiry = expiry
        self._relationships = relationships
        self._acting = acting
        self._writer = writer
        self._stages: dict[str, Stage] = {
            "messages": self._messages,
            "forwards": self._forwards,
            "reactions": self._reactions,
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

    async def step(self, payload: dict[str, Any]) -> Unfinished | None:
        user_id, names = payload["user_id"], list(self._stages)
        stage = payload.get("stage", names[0])
        if position := await self._stages[stage](user_id, payload.get("position")):
            return Unfinished({"user_id": user_id, "stage": stage, "position": position})
        later = names[names.index(stage) + 1 :]
        return Unfinished({"user_id": user_id, "stage": later[0]}) if later else None

    async def _messages(self, user_id: str, before: Any) -> Any:
        rows = await self._chats.stores.log.sent_by(user_id, before, _PER_STEP)
        await self._delete_messages(rows)
        return rows and [rows[-1].created_at, rows[-1].id]

    async def _forwards(self, user_id: str, _: Any) -> Any:
        await self._delete_messages(rows := await self._chats.stores.log.forwards_of(user_id, _PER_STEP))
        return bool(rows)

    async def _delete_messages(self, rows: list[Entry]) -> None:
        chat_ids = {row.chat_id for row in rows}
        for chat_id in chat_ids:
            await self._expiry.sweep(
                {"chat_id": chat_id, "seqs": sorted(row.seq for row in rows if row.chat_id == chat_id)}
            )
        states = await self._chats.log.states.fresh(chat_ids)
        await self._chats.log.projector.project({chat_id: states[chat_id].head.seq for chat_id in chat_ids})

    async def _reactions(self, user_id: str, before: Any) -> Any:
        rows = await self._chats.stores.log.reactions_by(user_id, before, _PER_STEP)
        for row in (row for row in rows if row.emoji):
            await retract_reaction(self._chats, user_id, row.chat_id, row.target_seq)
        return rows and [rows[-1].created_at, rows[-1].id]

    async def _all_ties(self, user_id: str, _: Any) -> Any:
        for relationship in (relationships := await self._stores.relationships.some_of(user_id, _PER_STEP)):
            await self._relationships.change(user_id, relationship.other_id, _sever)
        return bool(relationships)

    async def _leave_chats(self, user_id: str, after_id: Any) -> Any:
        """A private chat stays with the other person, and takes nothing new."""
        chat_ids = await self._stores.members.chat_ids_of([user_id], after_id or "", _PER_STEP)
        cards = await load_cards(self._chats.accounts, [user_id])

        def close(state: ChatState, entry: Entry) -> Resolved | None:
            entry.head = {"blocked": True}
            return None if state.head.blocked else Resolved(entry, None, None, cards)

        for view in await self._chats.log.states.views([user_id], chat_ids):
            if view.state.head.peer_ids:
                await self._chats.log.change(view.row.chat_id, user_id, "chat", close)
            else:
                await self._acting.remove(user_id, "chat.member.remove", chat_id=view.row.chat_id, user_id="me")
        return chat_ids and chat_ids[-1]

    async def _responses(self, user_id: str, _: Any) -> Any:
        rows = [
            row
            for kind in get_args(ResponseKind)
            for row in await self._stores.responses.by_user(user_id, kind, None, _PER_STEP)
        ]
        for row in rows:
            await self._writer.commit(partial(self._take_back, row), touching=[row.target_id])
        return bool(rows)

    async def _take_back(self, row: Response, write: Write) -> None:
        stores, transaction, steps = self._stores, write.transaction, counter_steps(row.kind, row, None)
        if await stores.responses.get_within(transaction, row.id):
            await stores.responses.remove_within(transaction, row.id)
            if row.target_id == row.post_id:
                await count_response(stores, write, row.user_id, row.post_id, steps)
            else:
                await count_comment_response(stores, write, row.user_id, row.target_id, steps)

    async def _comments(self, user_id: str, past: Any) -> Any:
        for row in (rows := await self._stores.comments.by_author(user_id, past, _PER_STEP)):
            await self._acting.remove(user_id, "comment.delete", post_id=row.post_id, comment_id=row.id)
        return rows and rows[-1].key

    async def _posts(self, user_id: str, before: Any, *, deleted: bool) -> Any:
        for key in (keys := await self._stores.posts.by_author(user_id, before, _PER_STEP, deleted=deleted)):
            await self._acting.remove(user_id, "post.delete", post_id=id_in(key), forever=True)
        return keys and keys[-1]

    async def _stories(self, user_id: str, _: Any) -> Any:
        async def delete(story_id: str, write: Write) -> None:
            if story := await self._stores.stories.get(story_id, write.transaction):
                story.state = "deleted"
                await self._stores.stories.put_within(write.transaction, story)
                write.run_before_reply(TIDY_STORY, story_id=story_id)

        for row in (rows := await self._stores.stories.some_by(user_id, _PER_STEP)):
            await self._writer.commit(partial(delete, row.id), touching=[row.id])
        return bool(rows)

    async def _views(self, user_id: str, _: Any) -> Any:
        async def unsee(view: StoryView, write: Write) -> None:
            was_there = await self._stores.story_views.remove_within(write.transaction, view.story_id, user_id)
            story = await self._stores.stories.get(view.story_id, write.transaction)
            if was_there and view.votes and story and story.stickers:
                for sticker, option in view.votes.items():
                    story.stickers[int(sticker)].votes[option] -= 1
                await self._stores.stories.put_within(write.transaction, story)

        for view in (views := await self._stores.story_views.some_by(user_id, _PER_STEP)):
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
        await self._stores.reports.scrub(user_id)
        return await self._remains.erase_some(user_id)
