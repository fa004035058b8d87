"""Logs the push failures that only the operator can fix, without flooding the log."""

import logging
from collections import deque

from cachetools import TTLCache

from domain.notifications.push import Outcome

log = logging.getLogger(__name__)

_REPEAT_SECONDS = 60
_MOST_REASONS = 1000
# One refused token is that device's matter. Half of these, from several devices, is the server's.
_RECENT_OUTCOMES = 20
_WIDESPREAD = "most tokens are refused; check the topic and each device's environment"


class Alarms:
    def __init__(self) -> None:
        self._logged: TTLCache[tuple[str, str], bool] = TTLCache(_MOST_REASONS, _REPEAT_SECONDS)
        self._refusals: dict[str, deque[bool]] = {}

    def note(self, provider: str, outcome: Outcome) -> None:
        recent = self._refusals.setdefault(provider, deque(maxlen=_RECENT_OUTCOMES))
        recent.append(outcome.result == "refused")
        if recent[-1] and sum(recent) >= _RECENT_OUTCOMES / 2:
            self._log(logging.ERROR, provider, _WIDESPREAD)
        elif outcome.result not in ("sent", "dead"):
            self._log(logging.ERROR if outcome.alarm else logging.WARNING, provider, outcome.reason)

    def _log(self, level: int, provider: str, reason: str) -> None:
        if (provider, reason) not in self._logged:
            self._logged[provider, reason] = True
            log.log(level, "A push was not accepted", extra={"provider": provider, "reason": reason})
