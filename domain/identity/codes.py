"""Verifying a phone number or email address, and resetting a password, by a short code."""

import hmac
import logging
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks, hook
from domain.core.jobs import JobPolicy, job
from domain.core.limits import Limit, LimitReachedError, RateLimiter
from domain.core.operations import Empty, Request, operation
from domain.core.settings import Settings
from domain.core.signing import Signer
from domain.core.transactions import Write, Writer
from domain.identity import identifiers
from domain.identity.accounts import own_account, refusing_taken
from domain.identity.lookup import find_account
from domain.identity.password_check import PasswordCheck
from domain.identity.passwords import Passwords
from domain.identity.sessions import Sessions
from domain.identity.sign_in import SIGN_INS, NewPassword, Password, Typed
from storage.identity.accounts import Account, AccountStore
from storage.identity.codes import Channel, CodeRow, CodeStore, Purpose

log = logging.getLogger(__name__)

CODE_MINUTES = 10
MAX_ATTEMPTS = 5
CODE_REQUESTS = Limit("requests for a code", 20, 3600)
CODES_TO_ONE = Limit("codes for this address", 5, 3600)
CODES_TO_ONE_A_DAY = Limit("codes for this address today", 10, 86400)

TypedCode = Annotated[str, Meta(max_length=32)]


def _channels(settings: Settings) -> list[Channel]:
    return ["email", "phone"] if settings.code_url else ["email"] if settings.smtp_url else []


@hook("step")
async def deliver_code(row: CodeRow, code: str) -> None:
    """Take it to its address, by mail or through the app's back end."""


@job("code.send", lambda settings: JobPolicy() if _channels(settings) else None)
async def send_code(*, code_id: str, nonce: str) -> None:
    """Unless it has been replaced, or has expired."""


class StartVerification(Request):
    channel: Channel
    address: Typed | None = None  # a new one; by default the account's
    region: Typed | None = None
    password: Password | None = None  # needed for a new address


class ConfirmVerification(Request):
    channel: Channel
    code: TypedCode


class StartReset(Request, kw_only=True):
    login: Typed
    region: Typed | None = None


class ConfirmReset(StartReset, kw_only=True):
    code: TypedCode
    new_password: NewPassword


class Verified(msgspec.Struct):
    channel: Channel
    address: str


def _code_id(user_id: str, slot: Channel | Purpose) -> str:
    """A person has one live code for each channel that they are verifying, and one for a reset."""
    return f"{user_id} {slot}"


def _wrong_code() -> ApiError:
    return ApiError("invalid", f"The code is wrong, has expired, or has been tried {MAX_ATTEMPTS} times.", "code")


def _destination(channel: Channel, address: str) -> str:
    return identifiers.mailbox(address, "address") if channel == "email" else address


@dataclass
class Codes:
    _hooks: Hooks
    _settings: Settings
    _store: CodeStore
    _accounts: AccountStore
    _sessions: Sessions
    _passwords: Passwords
    _password_check: PasswordCheck
    _limiter: RateLimiter
    _signer: Signer
    _writer: Writer

    @operation("auth.verification.start", "POST /auth/verification", on_socket=False, limit=CODE_REQUESTS)
    async def start_verification(self, ctx: RequestContext, request: StartVerification) -> Empty:
        """Send a code to one's email address or phone number, or to a new one, which replaces it when confirmed."""
        account, channel = await own_account(self._accounts, ctx), request.channel
        if channel not in _channels(self._settings):
            raise ApiError("forbidden", f"This server is not set up to send codes by {channel}.", "channel")
        address = current = getattr(account, channel)
        if typed := request.address and request.address.strip():
            address = (
                identifiers.email(typed, "address")
                if channel == "email"
                else identifiers.phone(typed, request.region, "address")
            )
        if not address:
            raise ApiError("invalid", f"This account has no {channel}. Give one as `address`.", "address")
        destination = _destination(channel, address)
        if address != current and account.password_hash:  # or a stolen token could go on to reset the password
            refusal = ApiError("forbidden", "A new address needs the account's `password`.", "password")
            await self._password_check.require(ctx, account, request.password, refusal)
        # The codes of an impostor who holds the address must not keep its owner from proving it.
        try:
            await self._count_against(f"verification {destination}")
        except LimitReachedError:
            if address == current or await self._accounts.find(channel, address) is None:
                raise
            await self._count_against(f"claim {destination}")
        await self._issue(account, "verification", channel, address)
        return Empty()

    @operation("auth.verification.confirm", "POST /auth/verification/confirm", on_socket=False)
    async def confirm_verification(self, ctx: RequestContext, request: ConfirmVerification) -> Verified:
        """Give the code. The address is then verified, and is taken from any account that has it unverified."""
        row = await self._redeem(await own_account(self._accounts, ctx), request.channel, request.code)
        with refusing_taken():
            verified = {row.channel: row.address, f"{row.channel}_verified": True}
            await self._accounts.update_account(row.user_id, verified)
        return Verified(row.channel, row.address)

    @operation("auth.reset.start", "POST /auth/password-reset", access="anyone", on_socket=False, limit=CODE_REQUESTS)
    async def start_reset(self, ctx: RequestContext, request: StartReset) -> Empty:
        """Send a code to an account's verified address. The answer is the same if there is none."""
        if not _channels(self._settings):
            raise ApiError("forbidden", "This server is not set up to send codes.")
        field, value = identifiers.login(request.login, request.region)
        await self._count_against(f"reset {identifiers.one_form(field, value)}")
        account = await find_account(self._accounts, field, value)
        if account and account.password_hash:
            usable = [channel for channel in _channels(self._settings) if getattr(account, f"{channel}_verified")]
            if channel := next((channel for channel in usable if field in (channel, "username")), None):
                await self._issue(account, "password_reset", channel, getattr(account, channel))
        return Empty()

    @operation(
        "auth.reset.confirm", "POST /auth/password-reset/confirm", access="anyone", on_socket=False, limit=SIGN_INS
    )
    async def confirm_reset(self, ctx: RequestContext, request: ConfirmReset) -> Empty:
        """Give the code and a new password. Every login of the account ends."""
        account = await find_account(self._accounts, *identifiers.login(request.login, request.region))
        password_hash = await self._passwords.hash(request.new_password)
        if account is None:
            raise _wrong_code()
        row = await self._redeem(account, "password_reset", request.code)
        is_still_theirs = getattr(account, row.channel) == row.address and getattr(account, f"{row.channel}_verified")
        if not is_still_theirs or not await self._accounts.end_logins(account, password_hash=password_hash):
            raise _wrong_code()
        await self._sessions.recheck([account.id])
        return Empty()

    @send_code.handler
    async def send(self, *, code_id: str, nonce: str) -> None:
        row = await self._store.get(code_id)
        if row and row.nonce == nonce and row.expires_at > clock.now():
            try:
                row.address = _destination(row.channel, row.address)
            except ApiError:
                log.warning("No code was sent: mail cannot go to the account's address", extra={"user_id": row.user_id})
            else:
                await self._hooks.run(deliver_code, row, self._code(row))

    def _code(self, row: CodeRow) -> str:
        return f"{int.from_bytes(self._signer.digest('code', row.nonce.encode())) % 10**6:06}"

    async def _count_against(self, address: str) -> None:
        for limit in (CODES_TO_ONE, CODES_TO_ONE_A_DAY) if self._limiter.enabled else ():
            (await self._limiter.take(limit, self._signer.digest("address", address.encode()).hex())).enforce()

    async def _issue(self, account: Account, purpose: Purpose, channel: Channel, address: str) -> None:
        id = _code_id(account.id, channel if purpose == "verification" else purpose)
        expires_at = clock.now() + timedelta(minutes=CODE_MINUTES)
        row = CodeRow(id, account.id, purpose, channel, address, secrets.token_hex(16), account.generation, expires_at)

        async def writes(write: Write) -> None:
            if await self._accounts.hold_within(write.transaction, account):
                await self._store.put_within(write.transaction, row)
                write.queue_job(send_code(code_id=row.id, nonce=row.nonce))

        await self._writer.commit(writes, touching=[account.id])

    async def _redeem(self, account: Account, slot: Channel | Purpose, typed: str) -> CodeRow:
        row = await self._store.attempt(_code_id(account.id, slot), clock.now(), MAX_ATTEMPTS)
        digits = "".join(str(unicodedata.decimal(each)) for each in typed if each.isdecimal())
        is_right = row and row.generation == account.generation and hmac.compare_digest(digits, self._code(row))
        if not (row and is_right and await self._store.use_up(row)):
            raise _wrong_code()
        return row
