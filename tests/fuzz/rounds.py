"""How long the fuzzers run, and from which seed. The defaults are the short round of CI."""

import os

from hypothesis import HealthCheck, Phase, given, seed, settings

SEED = int(os.environ.get("FUZZ_SEED", "1"))
SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
ONLY = os.environ.get("FUZZ_ONLY", "")  # a pattern for the start of operations' names


def drawn(strategy, count, salt=""):
    """Up to this many values. They are not shrunk: a server's state cannot be wound back."""
    values = []

    @seed(f"{SEED} {salt}")
    @settings(
        max_examples=count + 1,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(value):
        values.append(value)

    collect()
    return values[-count:]  # the first is always the simplest
