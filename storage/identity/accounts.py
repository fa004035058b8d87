"""`users` holds what signs a person in; `profiles` holds what others may see."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Literal, TypeVar, cast

import msgspec
from pymongo import UpdateOne
from pymongo.errors import DuplicateKeyError

from storage import clock
from storage.batching import batched
from storage.commands import find_all, find_documents, find_ids, find_named, find_one
from storage.errors import TakenError
from storage.filter_keys import has_keys, stored_keys
from storage.identity.logins import Login, note_change
from storage.jobs import Job, JobStore
from storage.mongo import BY_ID, Document, Mongo, Prefixes, Transaction, has_prefixes, to_document, update_and_read
from storage.text_spans import TextSpan

T = TypeVar("T")
StaffRole = Literal["moderator", "admin"]
MessagesFrom = Literal["everyone", "requests", "followed"]
CallsFrom = Literal["everyone", "followed", "nobody"]


class Account(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    username: str
    created_at: datetime
    phone: str | None = None
    email: str | None = None
    password_hash: str | None = None
    generation: int = 0  # logins made under an earlier generation have ended
    external_id: str | None = None  # the app's own id for the person
    phone_verified: bool = False
    email_verified: bool = False
    role: StaffRole | None = None
    term: int = 0  # how often it has stopped being an admin
    banned: bool = False
    suspended_until: datetime | None = None
    deleted_at: datetime | None = None
    departed_as: str | None = None  # a digest of the `external_id` that it had
    username_key: str | None = None  # the same for all names that fold or look alike
    namesake: str | None = None  # its own id while its name is older than its key, which others may then have too
    unmended: list[str] | None = None  # the fields that were bad in its row of an import, which a later one may set
    claimed: dict[str, str] = {}  # digests of the profile's fields, as the newest exchanged token gave them
    claimed_at: float = 0  # that token's `iat`

    def suspension_end(self, now: datetime) -> datetime | None:
        """None unless it is suspended at that time."""
        return self.suspended_until if self.suspended_until and self.suspended_until > now else None


class Card(msgspec.Struct):
    """The part of a profile that is embedded wherever its owner appears."""

    id: str = msgspec.field(name="_id")
    username: str
    display_name: str
    profile_pic_url: str | None = None
    is_verified: bool = False
    deleted: bool = False  # only its id is left


class Person(Card, kw_only=True):
    """A card, and who may see it."""

    visibility: str
    external: bool = False  # its account has an `external_id`


class Profile(Person, kw_only=True):
    name_terms: list[str]
    bio: str | None = None
    bio_spans: list[TextSpan] = []
    city: str | None = None
    birth_date: str | None = None
    follow_approval_required: bool = False
    followers_visible: str = "public"
    following_visible: str = "public"
    followers_count: int = 0
    following_count: int = 0
    friends_count: int = 0
    posts_count: int = 0
    has_posted: bool = False
    status_text: str | None = None
    presence_hidden: bool = False
    personalised: bool = True
    findable_by_phone: bool = True
    messages_from: MessagesFrom = "everyone"
    calls_from: CallsFrom = "everyone"
    last_seen_at: datetime | None = None
    is_bot: bool = False
    locale: str | None = None
    custom: str | None = None
    filter_keys: list[int] = []


class DeletedError(Exception):
    """The account was deleted while the request ran."""


class AccountStore:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._users = mongo.db.users
        self._profiles = mongo.db.profiles
        self._logins = mongo.db.logins
        card_fields = Card.__struct_encode_fields__
        self._cards = batched(lambda user_ids: find_named(self._profiles, user_ids, Card, projection=card_fields))

    async def create(self, account: Account, profile: Profile, login: Login | None, jobs: Sequence[Job] = ()) -> None:
        profile.external = bool(account.external_id)
        profile.filter_keys = stored_keys(profile.custom)

        async def writes(session: Transaction) -> None:
            await self._require_free_within(session, account.id, account.username_key)
            await self._release_within(session, account.id, document := to_document(account))
            await self._users.insert_one(document, session=session)
            await self._profiles.insert_one(to_document(profile), session=session)
            if login:
                await self._logins.insert_one(to_document(login), session=session)

        await self._transact(writes, jobs)

    async def find(self, field: str, value: str, transaction: Transaction | None = None) -> Account | None:
        """Never a deleted one."""
        return await find_one(self._users, {field: {"$eq": value}, "deleted_at": None}, Account, session=transaction)

    async def find_many(self, field: str, values: Collection[str]) -> list[Account]:
        return await find_all(self._users, {field: {"$in": list(values), "$gt": ""}, "deleted_at": None}, Account)

    async def deleted_with(self, digests: Collection[str]) -> list[Account]:
        return await find_all(self._users, {"departed_as": {"$in": list(digests), "$gt": ""}}, Account)

    async def external_ids(self, field: str, values: Collection[str]) -> dict[str, str]:
        """By id, of the accounts that have one, and have one of these values in the field."""
        query: Document = {"external_id": {"$gt": ""}} | {field: {"$in": list(values), "$gt": ""}}
        rows = await find_documents(self._users, query, projection=("external_id",))
        return {row["_id"]: row["external_id"] for row in rows}

    async def existing(self, user_ids: Collection[str]) -> set[str]:
        """Deleted ones too."""
        return set(await find_ids(self._users, {"_id": {"$in": list(user_ids)}}))

    async def _require_free_within(self, transaction: Transaction, user_id: str, username_key: str | None) -> None:
        """Of namesakes. The unique index keeps the others apart."""
        others = {"username_key": {"$eq": username_key, "$gt": ""}, "_id": {"$ne": user_id}}
        if await self._users.find_one(others, {"_id": 1}, session=transaction):
            raise TakenError("username")

    async def _release_within(self, transaction: Transaction, user_id: str, fields: Mapping[str, object]) -> None:
        """An address that these fields give as verified is taken from any account that has it unverified."""
        for name in ("phone", "email"):
            if fields.get(name) and fields.get(f"{name}_verified"):
                squatter = {name: fields[name], f"{name}_verified": {"$ne": True}, "_id": {"$ne": user_id}}
                await self._users.update_one(squatter, {"$set": {name: None}}, session=transaction)

    async def hold_within(self, transaction: Transaction, account: Account) -> bool:
        """False if its logins have all ended since it was read. A write, so that it conflicts with their ending."""
        unchanged = {"_id": account.id, "generation": account.generation}
        result = await self._users.update_one(unchanged, {"$inc": {"holds": 1}}, session=transaction)
        return bool(result.matched_count)

    async def update_account(self, user_id: str, changes: Mapping[str, object], *, jobs: Sequence[Job] = ()) -> None:
        async def writes(session: Transaction) -> None:
            await self._release_within(session, user_id, changes)
            await self._users.update_one({"_id": user_id, "deleted_at": None}, {"$set": changes}, session=session)
            if "term" in changes:
                await note_change(self._mongo, user_id, session)
            if "external_id" in changes:
                external = {"$set": {"external": bool(changes["external_id"])}}
                await self._profiles.update_one({"_id": user_id}, external, session=session)

        await self._transact(writes, jobs)

    async def blank_within(self, transaction: Transaction, account: Account, digest: str | None, now: datetime) -> None:
        """Leaves the id, and the counters that its relationships and posts are yet to be taken off."""
        user_id = account.id
        blank = Account(
            user_id, f" {user_id}", now, generation=-1, banned=account.banned, deleted_at=now, departed_as=digest
        )
        # The logins first: their devices may keep writing to them, and a conflict is likelier the later it is met.
        for collection in (self._logins, self._mongo.db.user_devices, self._mongo.db.codes):
            await collection.delete_many({"user_id": user_id}, session=transaction)
        await self._users.replace_one({"_id": user_id}, to_document(blank), session=transaction)
        profile = Profile(user_id, "", "", deleted=True, visibility="deleted", name_terms=[], personalised=False)
        fields = to_document(profile)
        changes = {name: value for name, value in fields.items() if not name.endswith(("_count", "_id", "has_posted"))}
        await self._profiles.update_one({"_id": user_id}, {"$set": changes}, session=transaction)
        await note_change(self._mongo, user_id, transaction)

    async def profile(self, user_id: str) -> Profile | None:
        return next(iter(await find_all(self._profiles, {"_id": user_id}, Profile)), None)

    async def profiles(self, user_ids: Collection[str]) -> list[Profile]:
        return await find_all(self._profiles, {"_id": {"$in": list(user_ids)}}, Profile)

    async def cards(self, user_ids: Collection[str]) -> list[Card]:
        return await self._cards.values(set(user_ids))

    async def people(self, user_ids: Collection[str]) -> dict[str, Person]:
        return await find_named(self._profiles, user_ids, Person, projection=Person.__struct_encode_fields__)

    async def locales(self, user_ids: Collection[str]) -> dict[str, str | None]:
        """Of those who have not been deleted."""
        living = {"_id": {"$in": list(user_ids)}, "deleted": {"$ne": True}}
        return {
            row["_id"]: row.get("locale")
            for row in await find_documents(self._profiles, living, projection=("locale",))
        }

    async def not_personalised(self, user_ids: Collection[str]) -> set[str]:
        return set(await self._profiles.distinct("_id", {"_id": {"$in": list(user_ids)}, "personalised": False}))

    async def with_usernames(self, usernames: Collection[str], keys: Collection[str]) -> list[Account]:
        """Or with any of the keys."""
        either = [{"username": {"$in": list(usernames)}}, {"username_key": {"$in": list(keys), "$gt": ""}}]
        return await find_all(self._users, {"$or": either, "deleted_at": None}, Account)

    async def most_followed(self, after: tuple[int, str] | None, limit: int) -> list[tuple[int, str]]:
        """The followers and id of public accounts."""
        query: Document = {"visibility": "public"}
        if after:
            query |= {
                "followers_count": {"$lte": after[0]},
                "$nor": [{"followers_count": after[0], "_id": {"$gte": after[1]}}],
            }
        order = [("followers_count", -1), ("_id", -1)]
        found = await find_documents(self._profiles, query, projection=("followers_count",), sort=order, limit=limit)
        return [(profile["followers_count"], profile["_id"]) for profile in found]

    async def profiles_within(self, transaction: Transaction, user_ids: Collection[str]) -> dict[str, Profile]:
        return await find_named(self._profiles, user_ids, Profile, session=transaction)

    async def count_within(self, transaction: Transaction, steps: Mapping[str, Mapping[str, int]]) -> None:
        if writes := [UpdateOne({"_id": user_id}, {"$inc": own}) for user_id, own in steps.items() if own]:
            await self._profiles.bulk_write(writes, session=transaction)

    async def note_posting_within(self, transaction: Transaction, user_id: str, step: int) -> None:
        """Always a real write, so that the transaction conflicts with a change of the account's privacy."""
        update = {"$inc": {"posts_count": step, "post_writes": 1}, "$set": {"has_posted": True}}
        await self._profiles.update_one({"_id": user_id}, update, session=transaction)

    async def set_picture_within(self, transaction: Transaction, user_id: str, url: str | None) -> None:
        living = {"_id": user_id, "deleted": {"$ne": True}}
        await self._profiles.update_one(living, {"$set": {"profile_pic_url": url}}, session=transaction)
        await note_change(self._mongo, user_id, transaction)

    async def profiles_named(
        self, prefixes: Prefixes, keys: Collection[int], after_id: str, limit: int
    ) -> list[Profile]:
        query = {
            **(has_prefixes("name_terms", prefixes) if prefixes else {}),
            **has_keys(keys),
            "_id": {"$gt": after_id},
        }
        return await find_all(self._profiles, query, Profile, sort=BY_ID, limit=limit)

    async def update_profile(
        self,
        user_id: str,
        changes: Mapping[str, object],
        terms_of: Callable[[str, str], list[str]],
        jobs: Sequence[Job] = (),
        username_key: str | None = None,
    ) -> Profile:
        """A new username comes with its key."""
        if "custom" in changes:
            changes = {**changes, "filter_keys": stored_keys(cast("str | None", changes["custom"]))}

        async def writes(session: Transaction) -> Profile:
            if "username" in changes:
                await self._require_free_within(session, user_id, username_key)
                renamed = {"$set": {"username": changes["username"], "username_key": username_key, "namesake": None}}
                await self._users.update_one({"_id": user_id}, renamed, session=session)
            document = await update_and_read(self._profiles, {"_id": user_id}, {"$set": changes}, session=session)
            if (profile := msgspec.convert(document, Profile)).deleted:
                raise DeletedError
            if (terms := terms_of(profile.username, profile.display_name)) != profile.name_terms:
                await self._profiles.update_one({"_id": user_id}, {"$set": {"name_terms": terms}}, session=session)
            await note_change(self._mongo, user_id, session)
            return profile

        return await self._transact(writes, jobs)

    async def take_claims(
        self, account: Account, changes: Mapping[str, str], terms_of: Callable[[str, str], list[str]]
    ) -> None:
        """Stores its `claimed` fields with the profile's changes, unless a newer token has come meanwhile."""

        async def writes(session: Transaction) -> None:
            not_newer = {"_id": account.id, "deleted_at": None, "claimed_at": {"$not": {"$gt": account.claimed_at}}}
            claimed = {"$set": {"claimed": account.claimed, "claimed_at": account.claimed_at}}
            if not (await self._users.update_one(not_newer, claimed, session=session)).matched_count:
                return
            profile = (await self.profiles_within(session, [account.id]))[account.id]
            fields: Document = dict(changes)
            if (profile.profile_pic_url or "").startswith("/"):  # one that they have uploaded here stays
                fields.pop("profile_pic_url", None)
            fields["name_terms"] = terms_of(profile.username, changes.get("display_name", profile.display_name))
            await self._profiles.update_one({"_id": account.id}, {"$set": fields}, session=session)
            await note_change(self._mongo, account.id, session)

        await self._mongo.transact(writes)

    async def end_logins(self, account: Account, *, keep_login_id: str | None = None, **changes: object) -> bool:
        """End every login, even one being made now. False if the generation moved since `account` was read."""
        change: Document = {"generation": account.generation + 1, **changes}

        async def writes(session: Transaction) -> bool:
            unchanged = {"_id": account.id, "generation": account.generation}
            if not (await self._users.update_one(unchanged, {"$set": change}, session=session)).matched_count:
                return False
            await self._logins.delete_many({"user_id": account.id, "_id": {"$ne": keep_login_id}}, session=session)
            devices = {"user_id": account.id, "login_id": {"$ne": keep_login_id}}
            await self._mongo.db.user_devices.delete_many(devices, session=session)
            kept = {"$set": {"generation": change["generation"]}}
            await self._logins.update_one({"_id": keep_login_id}, kept, session=session)
            await note_change(self._mongo, account.id, session)
            return True

        return await self._mongo.transact(writes)

    async def active_among(self, user_ids: Collection[str]) -> set[str]:
        """Those who are not banned, suspended or deleted."""
        accounts, now = await self.find_many("_id", user_ids), clock.now()
        return {each.id for each in accounts if not each.banned and not each.suspension_end(now)}

    async def _transact(self, writes: Callable[[Transaction], Awaitable[T]], jobs: Sequence[Job]) -> T:
        async def with_jobs(session: Transaction) -> T:
            result = await writes(session)
            await JobStore(self._mongo).add_all_within(session, jobs)
            return result

        try:
            return await self._mongo.transact(with_jobs)
        except DuplicateKeyError as error:
            raise TakenError(next(iter((error.details or {})["keyPattern"])).removesuffix("_key")) from None
