"""Makes cards of stored profiles."""

from collections.abc import Collection

from msgspec import UNSET

from domain.core.cards import SYSTEM, Cards, UserCard
from domain.core.errors import ApiError
from storage.identity.accounts import AccountStore, Card


def card_of(card: Card) -> UserCard:
    return UserCard(
        card.id, card.username, card.display_name, card.profile_pic_url, card.is_verified, card.deleted or UNSET
    )


async def load_cards(accounts: AccountStore, user_ids: Collection[str]) -> Cards:
    cards = {card.id: card_of(card) for card in await accounts.cards(user_ids)} if user_ids else {}
    return cards | {SYSTEM.user_id: SYSTEM} if SYSTEM.user_id in user_ids else cards


def no_such_user(field: str = "user_id") -> ApiError:
    return ApiError("not_found", "User not found", field)
