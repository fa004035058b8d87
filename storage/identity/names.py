"""Sets what is derived from people's names, unless the name has changed since it was read."""

from collections.abc import Iterable

from storage.commands import update_rows
from storage.identity.accounts import Account, Profile
from storage.mongo import Mongo


class NameStore:
    def __init__(self, mongo: Mongo) -> None:
        self._users = mongo.db.users
        self._profiles = mongo.db.profiles

    async def set_keys(self, keys: Iterable[tuple[Account, str]]) -> None:
        """They keep their names, whoever else has the same key."""
        changes = [
            ({"_id": account.id, "username": account.username}, {"$set": {"username_key": key, "namesake": account.id}})
            for account, key in keys
        ]
        await update_rows(self._users, changes)

    async def set_terms(self, terms: Iterable[tuple[Profile, list[str]]]) -> None:
        changes = [
            ({"_id": of.id, "username": of.username, "display_name": of.display_name}, {"$set": {"name_terms": own}})
            for of, own in terms
        ]
        await update_rows(self._profiles, changes)
