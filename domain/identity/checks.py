"""An account must be found by its names."""

from dataclasses import dataclass
from functools import partial

from domain.core.checks import Check, Fault, filter_check, list_checks
from domain.core.text.folding import skeleton
from domain.identity.users import name_terms
from storage.identity.accounts import AccountStore
from storage.identity.names import NameStore
from storage.mongo import Mongo
from storage.snapshot_reads import Keys


@dataclass
class IdentityChecks:
    _mongo: Mongo
    _accounts: AccountStore
    _names: NameStore

    @list_checks.handler
    def checks(self, hashes: bool) -> list[Check]:
        return [
            Check("names", Keys(self._mongo, "users"), self.name_faults),
            filter_check(self._mongo, "profiles", "profile"),
        ]

    async def name_faults(self, ids: list[str]) -> list[Fault]:
        faults = []
        for account in await self._accounts.find_many("_id", ids):
            if account.username_key != (key := skeleton(account.username)):
                mend = partial(self._names.set_keys, [(account, key)])
                faults.append(Fault(f"user {account.id}", "the key of its username is wrong", mend))
        for profile in await self._accounts.profiles(ids):
            if profile.name_terms != (terms := name_terms(profile.username, profile.display_name)):
                mend = partial(self._names.set_terms, [(profile, terms)])
                faults.append(Fault(f"profile {profile.id}", "its search terms are wrong", mend))
        return faults
