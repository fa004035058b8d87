"""Signs in someone whom the app's own back end, or its OIDC provider, vouches for."""

import contextlib
import hashlib
import secrets
from collections.abc import Container
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.errors import ApiError, unavailable
from domain.core.hooks import Hooks, hook
from domain.core.operations import Request, operation
from domain.core.settings import Settings
from domain.core.text.folding import fold
from domain.core.text.lengths import label
from domain.identity import identifiers
from domain.identity.accounts import DeletedAccountIds, require_good_standing
from domain.identity.locales import checked_locale
from domain.identity.sessions import Sessions
from domain.identity.sign_in import (
    MAX_DEVICE_NAME,
    MAX_DISPLAY_NAME,
    SIGN_INS,
    CreateUser,
    SignedIn,
    SignIn,
    new_records,
)
from domain.identity.users import name_terms
from storage.errors import TakenError
from storage.identity.accounts import Account, AccountStore
from storage.identity.public_names import holds_an_address
from storage.mongo import new_id

_ATTEMPTS = 5
_MAY_BE_ADDRESSES = "email", "phone_number", "upn", "name", "preferred_username", "username", "sub"


@hook("question")
async def token_claims(token: str) -> dict[str, Any]:
    """Raises unless the app's back end, or its OIDC provider, has signed it."""


class Exchange(Request):
    jwt: Annotated[str, Meta(max_length=16_384)]
    device_name: str | None = None


def _text(claims: dict[str, Any], name: str) -> str:
    value = claims.get(name)
    return value.replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else ""


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _username(claims: dict[str, Any], addresses: list[str], content_filter: ContentFilter) -> str:
    for name in ("preferred_username", "username", "nickname"):
        with contextlib.suppress(ApiError):
            username = identifiers.new_username(_text(claims, name))
            # Auth0 makes a nickname of what stands before the @, from which the rest is easily guessed.
            is_local_part = name == "nickname" and _bare(username) in [
                _bare(each.partition("@")[0]) for each in addresses
            ]
            if not is_local_part and _is_publishable(username, addresses, content_filter):
                return username
    return identifiers.random_username()


def _is_publishable(name: str, addresses: list[str], content_filter: ContentFilter) -> bool:
    """Not an address, however punctuated. A filtered name is passed over too: its owner may be unable to change it."""
    bare = _bare(name)
    return (
        not holds_an_address(name)
        and not any(_bare(each) in bare for each in addresses)
        and content_filter.allows(name)
    )


def _profile_in(claims: dict[str, Any], addresses: list[str], content_filter: ContentFilter) -> dict[str, str]:
    """The fields of a profile that it gives, and that may be published."""
    fields, name = {}, _text(claims, "name")
    is_local_part = name in [each.partition("@")[0] for each in addresses]
    with contextlib.suppress(ApiError):
        shown = label(name[:MAX_DISPLAY_NAME], MAX_DISPLAY_NAME, "name")
        if shown and not is_local_part and _is_publishable(name, addresses, content_filter):
            fields["display_name"] = shown
    with contextlib.suppress(ApiError, ValueError):
        url = identifiers.picture_url(_text(claims, "picture"))
        if not f".{urlsplit(url).hostname}".endswith(".gravatar.com"):  # whose URLs hold a digest of the address
            fields["profile_pic_url"] = url
    with contextlib.suppress(ApiError):
        fields["locale"] = checked_locale(_text(claims, "locale")[:64], "locale")
    return fields


def _digests(fields: dict[str, str], names: Container[str]) -> dict[str, str]:
    return {name: hashlib.sha256(value.encode()).hexdigest()[:16] for name, value in fields.items() if name in names}


def _require_may_return(deleted: Account, claims: dict[str, Any]) -> None:
    """An app that is signed out by the deletion may well exchange the token that it still has."""
    if deleted.banned:
        raise ApiError("forbidden", "This account is banned.")
    if "iat" in claims and deleted.deleted_at and float(claims["iat"]) < int(deleted.deleted_at.timestamp()):
        raise ApiError("unauthenticated", "This token is older than its account's deletion. Sign in again.", "jwt")


@dataclass
class TokenExchange:
    _hooks: Hooks
    _settings: Settings
    _accounts: AccountStore
    _sign_in: SignIn
    _sessions: Sessions
    _deleted_ids: DeletedAccountIds
    _content_filter: ContentFilter

    @operation("auth.exchange", "POST /auth/exchange", access="anyone", on_socket=False, limit=SIGN_INS)
    async def exchange(self, ctx: RequestContext, request: Exchange) -> SignedIn:
        """Sign in with a JWT from the app's back end or OIDC provider. The first one for a `sub` makes its account."""
        if not self._settings.jwt_issuer:
            raise ApiError("forbidden", "Token exchange is off, because HUBBUB_JWT_ISSUER is not set.")
        device_name = label(request.device_name, MAX_DEVICE_NAME, "device_name")
        claims = await self._hooks.ask(token_claims, request.jwt.strip().removeprefix("Bearer "))
        subject = str(claims["sub"]) if type(claims["sub"]) is int else claims["sub"]
        if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()):
            raise ApiError("unauthenticated", "The token's `sub` must be text of 1 to 255 characters.", "jwt")
        return await self._sign_in.add_login(await self._account(ctx, subject, claims), device_name)

    async def _account(self, ctx: RequestContext, subject: str, claims: dict[str, Any]) -> Account:
        """Never an account that merely has the same name or address: that would hand it to whoever could claim them."""
        addresses = [text for claim in _MAY_BE_ADDRESSES if holds_an_address(text := _text(claims, claim))]
        fields, issued_at = _profile_in(claims, addresses, self._content_filter), float(claims.get("iat") or 0)
        user_id, wanted, shown = new_id(), "", fields
        for _ in range(_ATTEMPTS):
            if account := await self._accounts.find("external_id", subject):
                await self._update_profile(ctx, account, fields, issued_at)
                return account
            for deleted in (await self._deleted_ids.among([subject])).get(subject, ()):
                _require_may_return(deleted, claims)
            if not wanted:
                claimed_name = _username(claims, addresses, self._content_filter)
                shown = await self._screened(ctx, user_id, fields | {"username": claimed_name})
                if shown.get("username") != claimed_name:
                    shown["username"] = identifiers.random_username()
                wanted = shown["username"]
            account, profile = new_records(user_id, msgspec.convert(shown, CreateUser))
            account.external_id, account.claimed_at = subject, issued_at
            account.claimed = _digests(fields, shown)
            try:
                await self._sign_in.store_new(account, profile)
            except TakenError:
                shown["username"] = f"{wanted[:23]}_{secrets.randbelow(10**6)}"
            else:
                return account
        raise unavailable("No free username was found")

    async def _update_profile(
        self, ctx: RequestContext, account: Account, fields: dict[str, str], issued_at: float
    ) -> None:
        """Only with what has changed in the app, so that a sign-in does not undo what was changed here."""
        digests = _digests(fields, fields)
        changes = {name: value for name, value in fields.items() if digests[name] != account.claimed.get(name)}
        if not changes or 0 < issued_at < account.claimed_at:
            return
        require_good_standing(account)
        changes = await self._screened(ctx, account.id, changes)
        claimed = account.claimed | _digests(fields, changes)
        if profile := await self._accounts.profile(account.id):
            # A first claim may be older than what they have set here, so it only fills a gap.
            is_set = {name: getattr(profile, name) not in (None, profile.username) for name in changes}
            changes = {name: value for name, value in changes.items() if name in account.claimed or not is_set[name]}
        told = replace(account, claimed=claimed, claimed_at=issued_at or account.claimed_at)
        await self._accounts.take_claims(told, changes, name_terms)
        await self._sessions.recheck([account.id])

    async def _screened(self, ctx: RequestContext, user_id: str, fields: dict[str, str]) -> dict[str, str]:
        """People can often edit their names at the provider. A refused one is left out, and the sign-in goes on."""
        screened = dict(fields)
        for name in fields.keys() & {"username", "display_name"}:
            del screened[name]
            with contextlib.suppress(ApiError):
                masked = await self._content_filter.screen(ctx, "profile", fields[name], user_id=user_id, field=name)
                if text := label(masked.text, MAX_DISPLAY_NAME, name):
                    screened[name] = text
        return screened
