"""The embedded form of a user. It is read with each page, never copied into other rows, so it is never stale."""

from collections.abc import Collection

import msgspec
from msgspec import UNSET, UnsetType

from storage.identity.accounts import AccountStore, Card


class UserCard(msgspec.Struct, gc=False):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool
    deleted: bool | UnsetType = UNSET  # true for a deleted account, whose other fields are blank


Cards = dict[str, UserCard]

SYSTEM = UserCard("system", "system", "System", None, True)  # sends the admin API's messages


def card_of(card: Card) -> UserCard:
    return UserCard(
        card.id, card.username, card.display_name, card.profile_pic_url, card.is_verified, card.deleted or UNSET
    )


async def load_cards(accounts: AccountStore, user_ids: Collection[str]) -> Cards:
    cards = {card.id: card_of(card) for card in await accounts.cards(user_ids)} if user_ids else {}
    return cards | {SYSTEM.user_id: SYSTEM} if SYSTEM.user_id in user_ids else cards
