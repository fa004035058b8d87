"""The logins that this process has seen lately, kept true by polling MongoDB for account changes."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import msgspec

from domain.core import clock
from domain.core.background import Background
from domain.core.batches import in_batches
from domain.core.cards import UserCard
from domain.core.context import Session
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.lifecycle import every
from domain.identity.cards import card_of
from domain.identity.hooks import EndReason, accounts_changed, session_ended
from storage.batching import Batcher
from storage.identity.accounts import Account, AccountStore, Card
from storage.identity.logins import Issuer, LiveLogin, Login, LoginStore
from storage.mongo import new_id
from storage.primary_line import COMMAND_SECONDS

TOKEN_PREFIX = "hb_"
LOGIN_LIFETIME = timedelta(days=30)
_TOUCH_AFTER = timedelta(hours=1)
_POLL_SECONDS = 0.5
# A change is stamped inside its transaction and seen when that commits, so each poll looks back this far.
_POLL_OVERLAP = timedelta(seconds=4 * COMMAND_SECONDS)
_SWEEP_SECONDS = 120
_MAX_CACHED = 100_000
_CHECKS_PER_COMMAND = 500


def _session(login: LiveLogin) -> Session:
    depends_on = (login.user_id, login.issuer.id) if login.issuer else (login.user_id,)
    return Session(login.id, login.user_id, depends_on, login.token_hash, _card(login))


def _card(login: LiveLogin) -> UserCard:
    return card_of(msgspec.convert(login.profile, Card))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def new_login(account: Account, device_name: str | None, issuer: Issuer | None = None) -> tuple[Login, str]:
    """A login and its token, of which only the hash is kept."""
    token, now = TOKEN_PREFIX + secrets.token_urlsafe(32), clock.now()
    expiry = now + LOGIN_LIFETIME
    return Login(new_id(), account.id, _hash(token), account.generation, device_name, now, now, expiry, issuer), token


def _end_reason(account: Account | None, now: datetime) -> EndReason:
    if account is None:
        return "deleted"
    return "banned" if account.banned else "suspended" if account.suspension_end(now) else "revoked"


def signed_out() -> ApiError:
    return ApiError("unauthenticated", "The token is unknown, expired or revoked. Sign in again.")


@dataclass
class Sessions:
    _hooks: Hooks
    _store: LoginStore
    _accounts: AccountStore
    _background: Background

    def __post_init__(self) -> None:
        self._by_hash: dict[str, Session] = {}
        self._by_user: dict[str, list[Session]] = {}
        # One check at a time: a recheck cannot be overtaken by an older read that still saw the login alive.
        self._checks: Batcher[str, dict[str, Session]] = Batcher(self._check, self._background.spawn)
        self._changed_during_check: set[str] = set()
        self._seen_changes: set[str] = set()
        self._newest_change = datetime(2000, 1, 1, tzinfo=UTC)

    async def authenticate(self, token: str) -> Session:
        """The caller must take the session (`sockets += 1`) before it next awaits, if it means to keep it."""
        return await self.by_hash(_hash(token.strip()))

    async def by_hash(self, token_hash: str) -> Session:
        while (session := self._by_hash.get(token_hash)) is None:
            if token_hash not in await self._checks.ask([token_hash]):
                raise signed_out()
        return session

    async def recheck(self, user_ids: Collection[str]) -> None:
        """Apply what has been stored for these users: ended logins end here, and cards are renewed."""
        self._changed_during_check.update(user_ids)
        if hashes := [session.token_hash for user_id in user_ids for session in self._by_user.get(user_id, ())]:
            await self._checks.ask(hashes)
        if user_ids:
            await self._hooks.run(accounts_changed, user_ids)

    async def _check(self, token_hashes: set[str]) -> dict[str, Session]:
        self._changed_during_check = set()
        now = clock.now()
        live = await self._store.live(token_hashes, now)
        if idle := [login.id for login in live if now - login.last_used_at > _TOUCH_AFTER]:
            await self._store.touch(idle, now, now + LOGIN_LIFETIME)
        if len(self._by_hash) > _MAX_CACHED:
            self._evict_unused()
        alive = {}
        for login in live:
            if session := self._by_hash.get(login.token_hash):
                session.card = _card(login)
            else:
                session = _session(login)
                if self._changed_during_check.isdisjoint(session.depends_on):  # else `authenticate` asks again
                    self._by_hash[login.token_hash] = session
                    for user_id in session.depends_on:
                        self._by_user.setdefault(user_id, []).append(session)
            alive[login.token_hash] = session
        await self._end(token_hashes - alive.keys(), now)
        return alive

    async def _end(self, token_hashes: set[str], now: datetime) -> None:
        told = {session.user_id for each in token_hashes if (session := self._by_hash.get(each))}
        accounts = {account.id: account for account in await self._accounts.find_many("_id", told)} if told else {}
        for token_hash in token_hashes:
            if session := self._by_hash.get(token_hash):
                self._forget(session)
                session.ended = True
                self._hooks.emit(session_ended, session, _end_reason(accounts.get(session.user_id), now))

    @every(_POLL_SECONDS)
    async def _poll_changes(self) -> None:
        changes = await self._store.changes_since(self._newest_change - _POLL_OVERLAP)
        await self.recheck({change.user_id for change in changes if change.id not in self._seen_changes})
        self._seen_changes = {change.id for change in changes}
        self._newest_change = max((change.at for change in changes), default=self._newest_change)

    @every(_SWEEP_SECONDS)
    async def _sweep(self) -> None:
        """Keeps connected logins from expiring, and bounds the harm if the database's clock jumps."""
        self._evict_unused()
        for some in in_batches(list(self._by_hash), _CHECKS_PER_COMMAND):
            await self._checks.ask(some)

    def _evict_unused(self) -> None:
        for session in [session for session in self._by_hash.values() if not session.sockets]:
            self._forget(session)

    def _forget(self, session: Session) -> None:
        del self._by_hash[session.token_hash]
        for user_id in session.depends_on:
            self._by_user[user_id].remove(session)
            if not self._by_user[user_id]:
                del self._by_user[user_id]
