"""Creating accounts and signing in."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from domain.core import clock
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import Custom, checked_custom
from domain.core.errors import ApiError
from domain.core.external_ids import ExternalId
from domain.core.limits import Limit
from domain.core.operations import Creation, Request, operation
from domain.core.settings import Settings
from domain.core.text.folding import skeleton
from domain.core.text.lengths import label
from domain.core.webhooks import Webhooks
from domain.identity import identifiers
from domain.identity.accounts import own_account, require_good_standing, taken
from domain.identity.locales import Locale, checked_locale
from domain.identity.lookup import find_account
from domain.identity.password_check import KnownDevice, PasswordCheck
from domain.identity.passwords import Passwords
from domain.identity.sessions import Sessions, new_login, signed_out
from domain.identity.users import User, as_owner_sees, name_terms
from storage.errors import TakenError
from storage.identity.accounts import Account, AccountStore, Profile
from storage.identity.logins import Issuer, Login, LoginStore

MAX_DISPLAY_NAME = 100
MAX_DEVICE_NAME = 100
MAX_LOGINS = 100
MAX_DEVICE_PROOFS = 10

REGISTRATIONS = Limit("registrations from this address", 300, 3600)
SIGN_INS = Limit("sign-ins from this address", 600, 60)

Typed = Annotated[str, Meta(max_length=1000)]
Password = Annotated[str, Meta(max_length=1024)]
NewPassword = Annotated[str, Meta(min_length=8, max_length=1024)]


class NewUser(Creation, kw_only=True):
    username: Typed | None = None
    phone: Typed | None = None
    email: Typed | None = None
    region: Typed | None = None
    display_name: str | None = None
    device_name: str | None = None


class CreateUser(NewUser, kw_only=True):
    external_id: ExternalId | None = None  # the `sub` of the tokens that they will exchange
    locale: Locale | None = None
    custom: Custom | None = None
    is_bot: bool | None = None
    profile_pic_url: str | None = None  # of a picture that is kept elsewhere
    # The app has proved it, so it is taken from any account that has it unverified.
    phone_verified: bool | None = None
    email_verified: bool | None = None


class Register(NewUser, kw_only=True):
    password: NewPassword


class LogIn(Request, kw_only=True):
    login: Typed
    password: Password
    region: Typed | None = None
    device_name: str | None = None
    # From this device's earlier sign-ins, to any account. With one of this account's, others' guesses do not bar it.
    device_proofs: Annotated[list[Typed], Meta(max_length=MAX_DEVICE_PROOFS)] = []


class SignedIn(msgspec.Struct):
    user: User
    token: str
    login_id: str
    device_proof: str  # to keep, also after signing out, for `device_proofs`


def nothing_to_verify(name: str) -> ApiError:
    return ApiError("invalid", f"This account has no {name} to verify.", f"{name}_verified")


def _given(typed: str | None) -> str | None:
    """Forms send an empty string for a field left blank."""
    return typed if typed and identifiers.visible(typed) else None


def new_records(user_id: str, request: NewUser) -> tuple[Account, Profile]:
    username, phone, email = _given(request.username), _given(request.phone), _given(request.email)
    if not username and not phone:
        raise ApiError("invalid", "Give a `username`, a `phone` or both.", "username")
    name = identifiers.new_username(username) if username else identifiers.random_username()
    account = Account(
        user_id,
        name,
        clock.now(),
        username_key=skeleton(name),
        phone=identifiers.phone(phone, request.region) if phone else None,
        email=identifiers.email(email) if email else None,
    )
    if isinstance(request, CreateUser):
        account.external_id = request.external_id
        account.phone_verified, account.email_verified = bool(request.phone_verified), bool(request.email_verified)
        for name in ("phone", "email"):
            if getattr(account, f"{name}_verified") and not getattr(account, name):
                raise nothing_to_verify(name)
    display_name = label(request.display_name, MAX_DISPLAY_NAME, "display_name")
    display_name = display_name or identifiers.visible(username or account.username).removeprefix("@")
    terms = name_terms(account.username, display_name)
    profile = Profile(user_id, account.username, display_name, visibility="public", name_terms=terms)
    if isinstance(request, CreateUser):
        profile.locale = checked_locale(request.locale, "locale") if request.locale else None
        profile.custom, profile.is_bot = checked_custom(request.custom), bool(request.is_bot)
        profile.profile_pic_url = identifiers.picture_url(request.profile_pic_url) if request.profile_pic_url else None
    return account, profile


@dataclass
class SignIn:
    _settings: Settings
    _accounts: AccountStore
    _logins: LoginStore
    _sessions: Sessions
    _passwords: Passwords
    _password_check: PasswordCheck
    _webhooks: Webhooks
    _content_filter: ContentFilter

    @operation(
        "auth.register", "POST /auth/register", status=201, access="anyone", on_socket=False, limit=REGISTRATIONS
    )
    async def register(self, ctx: RequestContext, request: Register) -> SignedIn:
        """Create an account with a username, a phone number or both, and sign in to it."""
        if self._settings.registration != "open":
            raise ApiError("forbidden", "This server does not take registrations. Sign in through its app.")
        new_records(ctx.new_id, request)  # the app is not asked about what is refused anyway
        names = {"username": request.username, "display_name": request.display_name}
        masked = await self._content_filter.screen_fields(ctx, "profile", names, user_id=ctx.new_id)
        return await self._create(ctx, replace(request, **masked), request.password)

    @operation("admin.user.create", "POST /admin/users", status=201, access="admin", limit=None, audited=False)
    async def create_user(self, ctx: RequestContext, request: CreateUser) -> SignedIn:
        """Create an account that has no password, and a login for it."""
        return await self._create(ctx, request, None)

    @operation("auth.login", "POST /auth/login", access="anyone", on_socket=False, limit=SIGN_INS)
    async def log_in(self, ctx: RequestContext, request: LogIn) -> SignedIn:
        """Sign in by username, phone number or email address. Each device gets a login of its own."""
        device_name = label(request.device_name, MAX_DEVICE_NAME, "device_name")
        field, value = identifiers.login(request.login, request.region)
        account = await find_account(self._accounts, field, value)
        refusal = ApiError("unauthenticated", "The login or the password is wrong.")
        device = self._password_check.known_device(account, request.device_proofs) if account else None
        target = account or identifiers.one_form(field, value)
        await self._password_check.require(ctx, target, request.password, refusal, device)
        assert account is not None
        return await self.add_login(account, device_name, device)

    async def _create(self, ctx: RequestContext, request: NewUser, password: str | None) -> SignedIn:
        device_name = label(request.device_name, MAX_DEVICE_NAME, "device_name")
        account, profile = new_records(ctx.new_id, request)
        account.password_hash = await self._passwords.hash(password) if password else None
        login, token = new_login(account, device_name, issuer := await self.issuer_of(ctx))
        try:
            await self.store_new(account, profile, login)
        except TakenError as error:
            # A retry finds its own account. Tokens are not stored, so it gets a new login.
            created = await self._accounts.find("_id", account.id)
            if created is None:
                raise taken(error) from None
            if password and not await self._passwords.verify(created.password_hash, password):
                raise ApiError("conflict", "This account exists and its password has changed.", "password") from None
            return await self.add_login(created, device_name, issuer=issuer)
        user = as_owner_sees(profile, account, clock.now().date())
        return SignedIn(user, token, login.id, self._password_check.proof(account))

    async def store_new(self, account: Account, profile: Profile, login: Login | None = None) -> None:
        await self._accounts.create(account, profile, login, self._webhooks.jobs("user.created", user_id=account.id))

    async def issuer_of(self, ctx: RequestContext) -> Issuer | None:
        """The admin's account that is asking, unless it is the admin key or nobody."""
        if ctx.viewer is None:
            return None
        account = await own_account(self._accounts, ctx)
        # Asked after the account was read: had its logins ended before that, the new one would outlast them.
        if not (account.role == "admin" and await self._logins.alive([ctx.viewer.login_id], clock.now())):
            raise signed_out()
        return Issuer(account.id, account.generation, account.term)

    async def add_login(
        self, account: Account, device_name: str | None, device: KnownDevice | None = None, issuer: Issuer | None = None
    ) -> SignedIn:
        require_good_standing(account)
        login, token = new_login(account, device_name, issuer)
        await self._logins.add(login)
        profile = await self._accounts.profile(account.id)
        if profile is None or profile.deleted:  # since it was read; its erasure removes the login
            raise ApiError("unauthenticated", "This account has been deleted.")
        await self._make_room_for(login)
        user = as_owner_sees(profile, account, login.created_at.date())
        return SignedIn(user, token, login.id, self._password_check.proof(account, device))

    async def _make_room_for(self, new: Login) -> None:
        """The least lately used end first, and one that gets pushes only after all that do not."""
        logins = await self._logins.of_user(new.user_id, new.generation, new.created_at)
        if len(logins) > MAX_LOGINS:
            pushed = await self._logins.with_push_device(new.user_id)
            logins.sort(key=lambda each: (each.id == new.id, each.id in pushed, each.last_used_at), reverse=True)
            await self._logins.revoke(new.user_id, [each.id for each in logins[MAX_LOGINS:]])
            await self._sessions.recheck([new.user_id])
