import argparse
import sys
from pathlib import Path

from clients.generator import python, typescript
from clients.generator.contract import read_contract

CLIENTS = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(prog="generate-types")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    check = parser.parse_args().check
    contract = read_contract()
    wanted = {
        CLIENTS / "sdk/src/generated/types.ts": typescript.types(contract),
        CLIENTS / "sdk/src/generated/routes.ts": typescript.routes(contract),
        CLIENTS / "python/hubbub_client/types.py": python.types(contract),
        CLIENTS / "python/hubbub_client/operations.py": python.operations(contract),
    }
    stale = [path for path, text in wanted.items() if not path.exists() or path.read_text() != text]
    if check and stale:
        sys.exit(f"Stale: {', '.join(path.name for path in stale)}. Run scripts/generate-types.")
    for path in stale:
        path.write_text(wanted[path])


if __name__ == "__main__":
    main()
