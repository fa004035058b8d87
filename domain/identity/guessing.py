"""Checks passwords, and throttles wrong ones."""

from domain.errors import ApiError
from domain.identity.passwords import Passwords
from domain.limits import Limit, RateLimiter
from domain.operations import Call
from storage.identity.accounts import Account

# The tight limit is per address, so that a stranger's guesses do not lock the owner out.
GUESSES_FROM_ADDRESS = Limit("wrong passwords for this account from this address", 10, 900)
GUESSES_AT_ACCOUNT = Limit("wrong passwords for this account", 100, 3600)
GUESSES_AT_ANY_ACCOUNT = Limit("failed sign-ins from this address", 300, 900)


def _guess_counters(account_key: str, address: str) -> list[tuple[Limit, str]]:
    return [
        (GUESSES_FROM_ADDRESS, f"{account_key} {address}"),
        (GUESSES_AT_ANY_ACCOUNT, address),
        (GUESSES_AT_ACCOUNT, account_key),
    ]


class PasswordCheck:
    def __init__(self, passwords: Passwords, limiter: RateLimiter) -> None:
        self._passwords = passwords
        self._limiter = limiter

    async def require(self, call: Call, account: Account | str, typed: str | None, refusal: ApiError) -> None:
        """A login that names no account stands in for one, so that it takes as long and is throttled alike."""
        key, password_hash = (account, None) if isinstance(account, str) else (account.id, account.password_hash)
        async with self._limiter.counting_failures(_guess_counters(key, call.address)):
            if not await self._passwords.verify(password_hash, typed or ""):
                raise refusal
