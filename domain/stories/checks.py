"""A poll's counts must match the votes."""

from dataclasses import dataclass

from domain.core.checks import Check, counter_check, list_checks
from storage.mongo import Mongo
from storage.snapshot_reads import Keys
from storage.stories.audit import count_votes


@dataclass
class StoryChecks:
    _mongo: Mongo

    @list_checks.handler
    def checks(self, hashes: bool) -> list[Check]:
        return [counter_check(self._mongo, "stories", "story", Keys(self._mongo, "stories"), count_votes)]
