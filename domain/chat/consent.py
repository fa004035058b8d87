"""What a person's settings and answers make of the chats that they have not chosen.

In a private chat the outcome is an entry, as a block is: a send then needs no read, and a stale node collides.
In a group it concerns one member, and is kept on their row.
"""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from domain.chat import permissions
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.log.states import View
from domain.core.batches import in_batches
from domain.core.cards import UserCard
from domain.core.jobs import Unfinished
from domain.graph import policy
from domain.graph.hooks import reach_changed
from domain.identity.cards import card_of
from storage.chat.chats import ChatStore
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.records import Head, Membership, MemberState, SettingsEntry
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import AccountStore, Profile

_CHATS_PER_STEP = 200


def _reach(owner: Profile, relationship: Relationship) -> str:
    """A chat shows its members' names, so it is only for those who may see the profile."""
    return policy.reach(owner, relationship) if policy.sees_profile(owner.visibility, relationship) else "none"


def lets_in(member: MemberState, owner: Profile, relationship: Relationship) -> bool:
    """Whether the other person may reach this member. Sharing the chat counts only if the member chose it."""
    return member.has_chosen or _reach(owner, relationship) == "chat"


def acceptance(head: Head, user_id: str) -> dict[str, Any]:
    return {"requested_of": None, "closed_by": [other for other in head.closed_by if other != user_id]}


def _head_changes(state: ChatState, owner: Profile, relationship: Relationship, *, archived: bool) -> dict[str, Any]:
    """The fields of the head that have to change."""
    head, reach = state.head, _reach(owner, relationship)
    if relationship.barred or state.members[owner.id].has_chosen:  # lifting a block reviews the chat
        return {}
    if relationship.friend and head.requested_of == owner.id:
        return acceptance(head, owner.id)
    fields: dict[str, Any] = {"requested_of": owner.id} if reach == "request" and not head.requested_of else {}
    is_request = bool(fields) or head.requested_of == owner.id
    is_closed = (archived or reach == "none") if is_request else reach != "chat"
    if is_closed != (owner.id in head.closed_by):
        fields["closed_by"] = sorted({*head.closed_by} ^ {owner.id})
    return fields


@dataclass
class Consent:
    _log_store: LogStore
    _relationships: RelationshipStore
    _chats: ChatStore
    _log: ChatLog
    _accounts: AccountStore
    _members: MemberStore

    async def _unwelcome_groups(self, owner: Profile, rows: Sequence[Membership]) -> set[str]:
        """Of groups that they never chose, those to which they were added by someone whom they would refuse now."""
        if not rows or not policy.restricts_strangers(owner):
            return set()
        joins = await self._log_store.at([(row.chat_id, row.joined_seq) for row in rows])
        adders = {entry.chat_id: entry.sender_id for entry in joins if not entry.imported}
        relationships = await self._relationships.between({(adder_id, owner.id) for adder_id in adders.values()})
        refused = set()
        for adder_id in set(adders.values()):
            relationship = relationships.get((adder_id, owner.id)) or Relationship(adder_id, owner.id)
            if _reach(owner, relationship) != "chat":
                private = None if relationship.barred else await self._chats.private_between(adder_id, owner.id)
                if not (private and await self.chosen([owner.id], [private.id])):
                    refused.add(adder_id)
        return {chat_id for chat_id, adder_id in adders.items() if adder_id in refused}

    async def choose(self, chat_id: str, card: UserCard) -> None:
        def fill(state: ChatState, entry: SettingsEntry) -> None:
            if not permissions.require(state, card.user_id, "accept").has_chosen:
                entry.head = acceptance(state.head, card.user_id)

        await self._log.change_settings(chat_id, card, fill, project=True)

    async def review(self, user_id: str, chat_ids: Collection[str]) -> None:
        """Repeats until nothing is left to change, so that of two changes that race the later wins."""

        async def settle(view: View, owner: Profile, relationship: Relationship) -> None:
            def fill(state: ChatState, entry: SettingsEntry) -> None:
                entry.head = _head_changes(state, owner, relationship, archived=view.row.archived)

            await self._log.change_settings(view.row.chat_id, card_of(owner), fill, project=True)

        while True:
            views = [v for v in await self._log.states.views([user_id], chat_ids) if not v.member.has_chosen]
            unchosen = {view.peer_id: view for view in views if view.peer_id}
            groups = [view.row for view in views if not view.peer_id and view.row.is_member]
            if not views:
                return
            owner, relationships = await asyncio.gather(
                self._accounts.profile(user_id),
                self._relationships.between([(peer_id, user_id) for peer_id in unchosen]),
            )
            if owner is None or owner.deleted:
                return
            unwelcome = await self._unwelcome_groups(owner, groups)
            due = [
                self._members.set_unwelcome(row, row.chat_id in unwelcome)
                for row in groups
                if row.is_unwelcome != (row.chat_id in unwelcome)
            ]
            for peer_id, view in unchosen.items():
                relationship = relationships.get((peer_id, user_id)) or Relationship(peer_id, user_id)
                if _head_changes(view.state, owner, relationship, archived=view.row.archived):
                    due.append(settle(view, owner, relationship))
            if not due:
                return
            await asyncio.gather(*due)

    async def review_added(self, chat_id: str, user_ids: Collection[str]) -> None:
        """As with a block: their settings may have changed since the check."""
        profiles = await self._accounts.profiles(user_ids)
        wary = [profile.id for profile in profiles if policy.restricts_strangers(profile)]
        for some in in_batches(wary, _CHATS_PER_STEP):
            await asyncio.gather(*(self.review(user_id, [chat_id]) for user_id in some))

    async def review_pair(self, user_id: str, other_id: str) -> None:
        if head := await self._chats.private_between(user_id, other_id):
            for each in (user_id, other_id):
                await self.review(each, [head.id])

    @reach_changed.handler
    async def review_all(self, *, user_id: str, other_id: str = "", after_id: str = "") -> Unfinished | None:
        """Of the chats shared with `other_id`, or else of all the person's."""
        if other_id:
            chats = await self._members.chats_of([user_id, other_id])
            for some in in_batches(sorted({*chats.get(user_id, ())} & {*chats.get(other_id, ())}), _CHATS_PER_STEP):
                for each in (user_id, other_id):
                    await self.review(each, some)
            return None
        chat_ids = await self._members.chat_ids_of([user_id], after_id, _CHATS_PER_STEP)
        await self.review(user_id, chat_ids)
        return Unfinished(after_id=chat_ids[-1]) if len(chat_ids) == _CHATS_PER_STEP else None

    async def chosen(self, user_ids: Collection[str], chat_ids: Collection[str]) -> set[tuple[str, str]]:
        """Each of the people, with each of these chats that they have chosen."""
        rows = [row for row in await self._members.rows(user_ids, chat_ids) if row.is_member] if chat_ids else []
        found = {(row.user_id, row.chat_id) for row in rows if row.has_chosen}
        # A first message takes a moment to reach its sender's row.
        rest = [row for row in rows if not row.has_chosen]
        views = await self._log.states.views({row.user_id for row in rest}, {row.chat_id for row in rest})
        return found | {(view.row.user_id, view.row.chat_id) for view in views if view.member.has_chosen}
