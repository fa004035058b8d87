"""A user as the API shows them, and as they see themselves."""

from collections.abc import Container
from datetime import date
from typing import Literal, cast

from msgspec import UNSET, UnsetType

from domain.core.cards import UserCard
from domain.core.custom import Custom, shown_custom
from domain.core.operations import Id, Request
from domain.core.text.entities import Entity, entities_of
from domain.core.text.search import terms_of
from storage.identity.accounts import Account, CallsFrom, MessagesFrom, Profile, StaffRole

Visibility = Literal["public", "private", "friends-only"]
ListVisibility = Literal["public", "followers", "private"]


class UserRef(Request):
    user_id: Id


class User(UserCard, kw_only=True):
    bio: str | None
    bio_entities: list[Entity]
    city: str | None
    age: int | None
    visibility: Visibility
    is_private: bool
    followers_count: int
    following_count: int
    friends_count: int
    posts_count: int
    is_bot: bool
    custom: Custom | None
    # The rest is shown to the owner alone.
    external_id: str | UnsetType | None = UNSET
    locale: str | UnsetType | None = UNSET
    phone: str | UnsetType | None = UNSET
    email: str | UnsetType | None = UNSET
    birth_date: date | UnsetType | None = UNSET
    follow_approval_required: bool | UnsetType = UNSET
    followers_visible: ListVisibility | UnsetType = UNSET
    following_visible: ListVisibility | UnsetType = UNSET
    status_text: str | UnsetType | None = UNSET
    presence_hidden: bool | UnsetType = UNSET
    personalised: bool | UnsetType = UNSET
    findable_by_phone: bool | UnsetType = UNSET
    messages_from: MessagesFrom | UnsetType = UNSET
    calls_from: CallsFrom | UnsetType = UNSET
    phone_verified: bool | UnsetType = UNSET
    email_verified: bool | UnsetType = UNSET
    has_password: bool | UnsetType = UNSET
    role: StaffRole | UnsetType | None = UNSET


def name_terms(username: str, display_name: str) -> list[str]:
    return sorted(terms_of(f"{username} {display_name}"))


def age_on(today: date, born: date) -> int:
    return today.year - born.year - ((today.month, today.day) < (born.month, born.day))


def as_owner_sees(profile: Profile, account: Account, today: date) -> User:
    user = user_of(profile, today)
    user.phone, user.email = account.phone, account.email
    user.external_id, user.locale = account.external_id, profile.locale
    user.birth_date = _birth_date(profile)
    user.follow_approval_required = profile.follow_approval_required
    user.followers_visible = cast(ListVisibility, profile.followers_visible)
    user.following_visible = cast(ListVisibility, profile.following_visible)
    user.status_text, user.presence_hidden = profile.status_text, profile.presence_hidden
    user.personalised, user.findable_by_phone = profile.personalised, profile.findable_by_phone
    user.messages_from, user.calls_from = profile.messages_from, profile.calls_from
    user.phone_verified, user.email_verified = account.phone_verified, account.email_verified
    user.has_password, user.role = account.password_hash is not None, account.role
    return user


def _birth_date(profile: Profile) -> date | None:
    return date.fromisoformat(profile.birth_date) if profile.birth_date else None


def user_of(profile: Profile, today: date, shown_ids: Container[str] | None = None) -> User:
    born = _birth_date(profile)
    return User(
        profile.id,
        profile.username,
        profile.display_name,
        profile.profile_pic_url,
        profile.is_verified,
        bio=profile.bio,
        bio_entities=entities_of(profile.bio, profile.bio_spans, shown_ids),
        city=profile.city,
        age=age_on(today, born) if born else None,
        visibility=cast(Visibility, profile.visibility),
        is_private=profile.visibility != "public",
        followers_count=profile.followers_count,
        following_count=profile.following_count,
        friends_count=profile.friends_count,
        posts_count=profile.posts_count,
        is_bot=profile.is_bot,
        custom=shown_custom(profile.custom),
    )
