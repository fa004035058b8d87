"""The embedded form of a user. It is read with each page, never copied into other rows, so it is never stale."""

from collections.abc import Collection

import msgspec

from storage.identity.accounts import AccountStore, Card


class UserCard(msgspec.Struct, gc=False):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool


Cards = dict[str, UserCard]


def card_of(card: Card) -> UserCard:
    return UserCard(card.id, card.username, card.display_name, card.profile_pic_url, card.is_verified)


async def load_cards(accounts: AccountStore, user_ids: Collection[str]) -> Cards:
    return {card.id: card_of(card) for card in await accounts.cards(user_ids)} if user_ids else {}
