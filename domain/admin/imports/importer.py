"""Imports users and chat history from another system. Safe to repeat, also after a crash."""

import asyncio
import contextlib
import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import msgspec

from domain.admin.imports.rows import ChatRow, Fault, MessageRow, Row, UserRow, read_rows
from domain.chat import permissions
from domain.chat.consent import Consent
from domain.chat.log.appender import Append
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.members import MAX_TITLE
from domain.chat.messages import checked_text
from domain.chat.resolved import Resolved, named_users
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.cards import Cards
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Request, operation
from domain.core.text import label
from domain.identity import identifiers
from domain.identity.cards import load_cards
from domain.identity.deleted_ids import DeletedAccountIds
from domain.identity.run_as_user import RunAsUser
from domain.identity.sign_in import CreateUser, new_records, taken
from storage.chat.chats import ChatStore, direct_key
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.records import Head, MembersEntry, MessageEntry
from storage.errors import TakenError
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore
from storage.identity.public_names import holds_an_address
from storage.mongo import new_id

MAX_IMPORT_BYTES = 64 * 2**20
_MAX_FAULTS_LISTED = 1000
_AT_ONCE = 16
_MESSAGES_PER_STEP = 500


class ImportOptions(Request):
    day_first: bool | None = None  # how to read a date such as 01/02/2024
    dry_run: bool = False  # only read the file, and report the rows that cannot be read


class Tally(msgspec.Struct):
    created: int = 0
    existing: int = 0


class ImportReport(msgspec.Struct):
    users: Tally = msgspec.field(default_factory=Tally)
    chats: Tally = msgspec.field(default_factory=Tally)
    messages: Tally = msgspec.field(default_factory=Tally)
    error_count: int = 0
    errors: list[Fault] = []  # the first 1,000


def _group_id(external_id: str) -> str:
    return hashlib.sha256(f"imported chat {external_id}".encode()).hexdigest()[:24]


@dataclass
class Importer:
    _run_as: RunAsUser
    _deleted_ids: DeletedAccountIds
    _accounts: AccountStore
    _relationships: RelationshipStore
    _chats: ChatStore
    _members: MemberStore
    _log_store: LogStore
    _log: ChatLog
    _consent: Consent

    @operation("admin.import", "POST /admin/import", access="admin", limit=None, takes_lines=True)
    async def run(self, ctx: RequestContext, request: ImportOptions) -> ImportReport:
        """Import users, chats and messages from JSON Lines. A bad row is reported by its line, and the rest is kept."""
        try:
            rows, faults = await asyncio.to_thread(read_rows, ctx.lines, request.day_first, clock.now())
        except UnicodeError:
            raise ApiError("invalid", "The file is not whole text in UTF-8 or UTF-16.") from None
        if not rows and not faults:
            raise ApiError("invalid", "The body is empty. Send the file's lines as it.")
        return await _Import(**vars(self), faults=faults).store([] if request.dry_run else rows)


@dataclass
class _Import(Importer):
    faults: list[Fault]

    def __post_init__(self) -> None:
        self._chat_lines: dict[str, int] = {}
        self._report = ImportReport(errors=self.faults)
        self._user_ids: dict[str, str] = {}
        self._chat_ids: dict[str, str] = {}

    async def store(self, rows: list[Row]) -> ImportReport:
        for users in in_batches([row for row in rows if isinstance(row, UserRow)], _AT_ONCE):
            await asyncio.gather(*map(self._add_user, users))
        chats, messages = [row for row in rows if isinstance(row, ChatRow)], dict[str, list[MessageRow]]()
        for row in rows:
            if isinstance(row, MessageRow):
                messages.setdefault(row.chat, []).append(row)
        await self._find_users(
            {name for row in chats for name in row.members} | {row.sender for some in messages.values() for row in some}
        )
        for some in in_batches(chats, _AT_ONCE):
            await asyncio.gather(*(self._add_chat(row, messages.get(row.id, [])) for row in some))
        histories = dict[str, list[MessageRow]]()  # two of the file's chats may be one pair's
        for name, own in messages.items():
            histories.setdefault(await self._chat_named(name), []).extend(own)
        for several in in_batches(list(histories.items()), _AT_ONCE):
            await asyncio.gather(*(self._add_history(*each) for each in several))
        pairs = [row.members for row in chats if row.chat_type == "private" and row.id in self._chat_ids]
        for few in in_batches(pairs, _AT_ONCE):  # now that the history shows who has answered
            await asyncio.gather(*(self._consent.review_pair(*set(map(self._user_id, pair))) for pair in few))
        report = self._report
        report.error_count, report.errors = (
            len(report.errors),
            sorted(report.errors, key=lambda fault: fault.line)[:_MAX_FAULTS_LISTED],
        )
        return report

    @contextlib.contextmanager
    def _noting_faults(self, row: Row) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if error.problem.code == "unavailable":
                raise
            self._report.errors.append(Fault(row.line, error.problem.message))

    async def _add_user(self, row: UserRow) -> None:
        accounts = self._accounts
        with self._noting_faults(row):
            if await self._deleted_ids.of(row.id) and not await accounts.find("external_id", row.id):
                raise ApiError("conflict", "This person's account has been deleted, and is not brought back.")
            request = CreateUser(
                username=row.username or f"user_{secrets.token_hex(6)}",
                display_name=None if holds_an_address(row.display_name or "") else row.display_name,
                external_id=row.id,
                phone=row.phone,
                phone_verified=bool(row.phone) and row.phone_verified is True,
            )
            account, profile = new_records(new_id(), request)
            if row.email and row.email.strip():  # one that mail cannot go to must not cost a person their history
                account.email = identifiers.email_as_stored(row.email, "email")
                account.email_verified = row.email_verified is True
            account.password_hash, account.created_at = row.password_hash, row.created_at or account.created_at
            try:
                await accounts.create(account, profile, None)
                self._report.users.created += 1
            except TakenError as error:
                if await accounts.find("external_id", row.id) is None:
                    raise taken(error) from None
                self._report.users.existing += 1

    async def _find_users(self, names: set[str]) -> None:
        """By the other system's id, else by Hubbub's. Never by username, which a stranger may have taken."""
        for field in ("external_id", "_id"):
            for some in in_batches(list(names - self._user_ids.keys()), 1000):
                for account in await self._accounts.find_many(field, some):
                    self._user_ids[account.id if field == "_id" else account.external_id or ""] = account.id

    def _user_id(self, name: str) -> str:
        if name not in self._user_ids:
            raise ApiError("invalid", f"There is no user with the id {name!r}.")
        return self._user_ids[name]

    async def _chat_named(self, name: str) -> str:
        if name in self._chat_ids:
            return self._chat_ids[name]
        if name in self._chat_lines:  # its row was refused
            return ""
        return _group_id(name) if await self._chats.heads([_group_id(name)]) else name

    async def _add_chat(self, row: ChatRow, messages: list[MessageRow]) -> None:
        first_line = self._chat_lines.setdefault(row.id, row.line)
        with self._noting_faults(row):
            if first_line != row.line:
                raise ApiError("invalid", f"The chat on line {first_line} has this id too.")
            members, title = list(dict.fromkeys(map(self._user_id, row.members))), label(row.title, MAX_TITLE, "title")
            head = Head(
                _group_id(row.id), row.chat_type, min((each.created_at or clock.now()) for each in (row, *messages))
            )
            if len(members) > permissions.MAX_MEMBERS or (row.chat_type == "private" and len(members) != 2):
                raise ApiError(
                    "invalid", f"A private chat has 2 members, and a group at most {permissions.MAX_MEMBERS}."
                )
            if row.chat_type == "private":
                if await self._relationships.barred_among(members[0], members[1:]):
                    raise ApiError("forbidden", "One of these two has blocked the other.")
                head.id, head.peer_ids, head.direct_key = new_id(), sorted(members), direct_key(*members)
            for founding in await self._log_store.at([(head.id, 1)]):
                if not isinstance(founding, MembersEntry) or set(founding.added or ()) != set(members):
                    raise ApiError("conflict", "A group with this id was imported before, with other members.")
            cards = await load_cards(self._accounts, members)

            def build(state: ChatState, entry: MembersEntry) -> Resolved | None:
                if state.members if head.peer_ids else state.head.seq:
                    return None
                entry.added, entry.head = members, {"member_count": len(members)}
                entry.imported, entry.created_at = True, head.last_activity_at
                if row.chat_type == "group":
                    entry.roles, entry.system, entry.head["title"] = {members[0]: "admin"}, "created", title
                return Resolved(entry, None, None, {user_id: cards[user_id] for user_id in named_users(entry)})

            chat_id = await self._chats.create_or_find(head)
            await self._members.prepare_rows(chat_id, members)
            founded, _ = await self._log.change(chat_id, members[0], MembersEntry, build, project=True)
            self._chat_ids[row.id] = chat_id
            self._report.chats.created += founded is not None
            self._report.chats.existing += founded is None

    def _no_chat(self, row: MessageRow) -> ApiError:
        if row.chat in self._chat_lines:
            return ApiError("invalid", f"Its chat, on line {self._chat_lines[row.chat]}, was not imported.")
        return ApiError(
            "invalid", f"There is no chat with the id {row.chat!r}. A private chat's row must be in this file."
        )

    async def _add_history(self, chat_id: str, rows: list[MessageRow]) -> None:
        log, sent = self._log, list[tuple[MessageRow, str]]()
        state = (await log.states.fresh([chat_id])).get(chat_id)
        for row in sorted(rows, key=lambda row: (row.created_at, row.line)):
            with self._noting_faults(row):
                if state is None:
                    raise self._no_chat(row)
                checked_text(row.text, optional=False)
                sent.append((row, self._user_id(row.sender)))
        if state is None:
            return
        cards = await load_cards(self._accounts, {sender_id for _, sender_id in sent})
        for some in in_batches(sent, _MESSAGES_PER_STEP):
            keyed = {(chat_id, sender_id, f"import {row.id}"): row for row, sender_id in reversed(some)}
            for entry in await self._log_store.by_retry_key(keyed):
                del keyed[entry.chat_id, entry.sender_id, entry.client_id]
            self._report.messages.existing += len(some) - len(keyed)
            new = sorted(keyed.items(), key=lambda item: (item[1].created_at, item[1].line))
            appends = [
                log.appender.submit(Append(key, MessageEntry, partial(_message, row, cards), lambda *_: None))
                for key, row in new
            ]
            for (_, row), outcome in zip(new, await asyncio.gather(*appends, return_exceptions=True), strict=True):
                with self._noting_faults(row):
                    if outcome:
                        raise outcome
                    self._report.messages.created += 1
            await log.projector.project_backlog()
        state = (await log.states.fresh([chat_id]))[chat_id]
        if last := state.head.imported:
            for user_id in state.members:
                await self._run_as.remove(user_id, "chat.read", chat_id=chat_id, seq=last.seq)


def _message(row: MessageRow, cards: Cards, state: ChatState, entry: MessageEntry) -> Resolved:
    head, standing = state.head, state.members.get(entry.sender_id)
    if head.ordinal > (head.imported.ordinal if head.imported else 0):
        raise ApiError("conflict", "This chat has live messages, and history cannot go before them.")
    if head.imported and row.created_at < head.imported.created_at:
        raise ApiError("conflict", "This is older than the history that its chat has already.")
    if standing is None:
        raise ApiError("invalid", f"{row.sender!r} is not a member of this chat.")
    entry.text, entry.created_at, entry.imported, entry.ordinal = row.text, row.created_at, True, entry.ordinal + 1
    entry.sender_ordinal, entry.previous_seq = standing.sent_count + 1, head.last_message_seq
    return Resolved(entry, entry, None, {entry.sender_id: cards[entry.sender_id]})
