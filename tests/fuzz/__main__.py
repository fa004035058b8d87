"""`python -m tests.fuzz FOLDER RUNS SEED [TARGET...]` runs atheris. It never returns, so each target gets a fork."""

import os
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["server", "gateway", "signaling", "domain"]):
    from tests.fuzz.targets import TARGETS


def fuzz(name, folder, runs, seed):
    function, examples, _ = TARGETS[name]
    corpus = folder / name
    corpus.mkdir(exist_ok=True)
    for number, example in enumerate(examples):
        (corpus / str(number)).write_bytes(example)
    flags = f"-runs={runs}", f"-seed={seed}", "-max_len=1024", "-timeout=10", f"-artifact_prefix={folder}/{name}-"
    atheris.Setup(
        [sys.argv[0], str(corpus), *flags, "-verbosity=0", "-print_funcs=0", "-print_final_stats=1"], function
    )
    atheris.Fuzz()


if __name__ == "__main__":
    folder, runs, seed, *names = sys.argv[1:]
    failed = []
    for name in names or TARGETS:
        print(f"\nTarget: {name}", file=sys.stderr, flush=True)
        if not (child := os.fork()):
            fuzz(name, Path(folder), runs, seed)
        failed += [name] if os.waitpid(child, 0)[1] else []
    sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)
