"""Argon2id, on threads of its own so that the event loop never waits for it."""

import asyncio
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from domain.core.errors import unavailable

T = TypeVar("T")

_THREADS = 2
_MAX_WAITING = 256


@dataclass
class Passwords:
    def __post_init__(self) -> None:
        self._hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="argon2")
        self._waiting = 0

    async def hash(self, password: str) -> str:
        return await self._off_loop(lambda: self._hasher.hash(_canonical(password)))

    async def verify(self, password_hash: str | None, password: str) -> bool:
        """With no hash it takes as long, so that timing does not tell which accounts exist."""
        if password_hash is None:
            await self.hash(password)
            return False
        try:
            return await self._off_loop(lambda: self._hasher.verify(password_hash, _canonical(password)))
        except VerificationError:
            return False

    async def _off_loop(self, work: Callable[[], T]) -> T:
        if self._waiting >= _MAX_WAITING:
            raise unavailable("Too many sign-ins are waiting")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._waiting -= 1


def _canonical(password: str) -> str:
    """Keyboards differ in whether they compose accents."""
    return unicodedata.normalize("NFKC", password)
