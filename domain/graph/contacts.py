"""Finding which of one's phone contacts have an account."""

import asyncio
import contextlib
from dataclasses import dataclass
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Request, operation
from domain.graph.access import Access
from domain.identity import identifiers
from domain.identity.sign_in import Typed
from storage.identity.accounts import AccountStore

MAX_PHONES = 500
CONTACT_SEARCHES = Limit("searches for contacts", 20, 86400)


class FindContacts(Request):
    phones: Annotated[list[Annotated[str, Meta(max_length=100)]], Meta(max_length=MAX_PHONES)]
    region: Typed | None = None


class Contact(msgspec.Struct):
    phone: str  # as it was given
    user: UserCard
    phone_verified: bool


class FoundContacts(msgspec.Struct):
    contacts: list[Contact]
    unreadable: list[str]


def _numbers(request: FindContacts) -> dict[str, str]:
    numbers = {}
    for typed in request.phones:
        with contextlib.suppress(ApiError):
            numbers[typed] = identifiers.phone(typed, request.region)
    return numbers


@dataclass
class Contacts:
    _accounts: AccountStore
    _access: Access

    @operation("contact.find", "POST /contacts/find", limit=CONTACT_SEARCHES)
    async def find(self, ctx: RequestContext, request: FindContacts) -> FoundContacts:
        """Find the accounts that have verified these numbers, but for those that opt out. The numbers are not kept."""
        identifiers.region_code(request.region)
        numbers = await asyncio.to_thread(_numbers, request)
        found = await self._accounts.find_many("phone", set(numbers.values()))
        accounts = {each.phone: each for each in found if each.phone_verified}
        profiles = await self._accounts.profiles([account.id for account in accounts.values()])
        findable = {each.id for each in profiles if each.findable_by_phone}
        relations = await self._access.relations((ctx.user_id, user_id) for user_id in findable)
        contacts = [
            Contact(typed, card, account.phone_verified)
            for typed, number in numbers.items()
            if (account := accounts.get(number))
            and account.id in findable
            and (card := relations.card(ctx.user_id, account.id))
        ]
        return FoundContacts(contacts, [typed for typed in request.phones if typed not in numbers])
