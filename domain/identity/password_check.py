"""Checks passwords, and throttles wrong ones so that a stranger's guesses cost the owner's devices nothing."""

import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from domain.core.addresses import HiddenClients, is_local
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit, LimitReachedError, RateLimiter
from domain.core.signing import Signer
from domain.identity.passwords import Passwords
from storage.identity.accounts import Account

GUESSES_FROM_ADDRESS = Limit("wrong passwords for this account from this address", 10, 900)
GUESSES_FROM_DEVICE = Limit("wrong passwords for this account from this device", 10, 900)
GUESSES_AT_ACCOUNT = Limit("wrong passwords for this account", 100, 3600)
GUESSES_AT_ANY_ACCOUNT = Limit("failed sign-ins from this address", 300, 900)


class KnownDevice(NamedTuple):
    name: str
    is_current: bool  # it has signed in since the password last changed


@dataclass
class PasswordCheck:
    _passwords: Passwords
    _limiter: RateLimiter
    _signer: Signer

    def __post_init__(self) -> None:
        self._hidden_clients = HiddenClients()

    def proof(self, account: Account, device: KnownDevice | None = None) -> str:
        """Shows later that a device has been signed in to the account. It opens nothing, and names nobody."""
        name = device.name if device else secrets.token_hex(8)
        return f"{name}.{self._digest(name, account.id)}.{self._digest(name, account.id, account.password_hash)}"

    def known_device(self, account: Account, proofs: Sequence[str]) -> KnownDevice | None:
        for proof in proofs:
            name, _, digests = proof.partition(".")
            of_account, _, of_password = digests.encode().partition(b".")
            if hmac.compare_digest(of_account, self._digest(name, account.id).encode()):
                current = self._digest(name, account.id, account.password_hash).encode()
                return KnownDevice(name, hmac.compare_digest(of_password, current))
        return None

    async def require(
        self,
        ctx: RequestContext,
        account: Account | str,
        typed: str | None,
        refusal: ApiError,
        device: KnownDevice | None = None,
    ) -> None:
        """A login that names no account stands in for one, so that it takes as long and is throttled alike."""
        key, password_hash = (account, None) if isinstance(account, str) else (account.id, account.password_hash)
        target = self._digest("guesses", key, password_hash)  # a new password starts afresh
        counters = _counters(ctx, target, device)
        if device:  # it is never worse off than a stranger
            try:
                await self._limiter.require_room(counters)
            except LimitReachedError:
                counters = _counters(ctx, target, None)
        try:
            await self._limiter.require_room(counters)
            is_right = await self._passwords.verify(password_hash, typed or "")
            # Asked again for a right one too: of guesses made at once, only those within the limit learn anything.
            await self._limiter.require_room(counters, taking=not is_right)
        except LimitReachedError as error:
            if error.allowance.limit in (GUESSES_FROM_ADDRESS, GUESSES_AT_ANY_ACCOUNT) and is_local(ctx.address):
                self._hidden_clients.suspect(ctx.address, "an address that is not public reached a sign-in limit")
            raise
        if not is_right:
            raise refusal

    def _digest(self, *parts: str | None) -> str:
        return self._signer.digest("device", repr(parts).encode())[:16].hex()


def _counters(ctx: RequestContext, target: str, device: KnownDevice | None) -> list[tuple[Limit, str]]:
    if ctx.viewer:  # so a stolen login uses up nothing of the others'
        return [(GUESSES_FROM_DEVICE, f"{target} {ctx.viewer.login_id}")]
    if device:
        # Whoever once had the account may have kept many proofs. They use up nothing of the present password's.
        own = [(GUESSES_FROM_DEVICE, f"{target} {device.name}"), (GUESSES_AT_ACCOUNT, f"{target} {device.is_current}")]
        return own if device.is_current else [*own, (GUESSES_FROM_ADDRESS, f"{target} earlier {ctx.address}")]
    return [
        (GUESSES_FROM_ADDRESS, f"{target} {ctx.address}"),
        (GUESSES_AT_ANY_ACCOUNT, ctx.address),
        (GUESSES_AT_ACCOUNT, target),
    ]
