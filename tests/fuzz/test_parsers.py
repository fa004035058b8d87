import importlib.util
import os
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzz.rounds import SCALE, SEED
from tests.fuzz.targets import TARGETS

RUNS = 2000 * SCALE
CPU_SECONDS = 1


def test_atheris_breaks_no_parser(tmp_path):
    if not importlib.util.find_spec("atheris") and not os.environ.get("CI"):
        pytest.skip("needs atheris, which is built for x86-64 Linux")
    command = [sys.executable, "-m", "tests.fuzz", tmp_path, str(RUNS), str(SEED)]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=120 * SCALE)
    output = (result.stdout + result.stderr).decode(errors="replace")
    assert result.returncode == 0, output
    runs = [int(count) for count in re.findall(r"number_of_executed_units: (\d+)", output)]
    print(sum(runs), "inputs")
    assert len(runs) == len(TARGETS) and min(runs) >= RUNS


def _stretched(chance, example, length):
    """With two short stretches repeated, which is what makes a pattern backtrack."""
    for at in sorted(chance.choices(range(len(example)), k=2), reverse=True):
        stretch = chance.choice([example[at : at + chance.choice([1, chance.randint(2, 12)])], b" "])
        example = example[:at] + stretch * (length // 2 // len(stretch)) + chance.choice([example[at:], b"x"])
    return example


@pytest.mark.parametrize("name", TARGETS)
def test_a_long_repetitive_input_takes_little_time(name):
    function, examples, longest = TARGETS[name]
    chance = random.Random(SEED)

    def give_up(*_):
        pytest.fail(f"over {CPU_SECONDS} s for {data[:100]} ... {data[longest // 2 :][:100]} ... {data[-60:]}")

    previous = signal.signal(signal.SIGVTALRM, give_up)
    try:
        for _ in range(10 * SCALE):
            data = _stretched(chance, chance.choice(examples), longest)
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            function(data)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
