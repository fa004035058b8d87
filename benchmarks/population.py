"""People made by `hubbub seed`."""

import subprocess
import sys
from pathlib import Path

import msgspec

from benchmarks.deployment import HUBBUB, Account, Deployment
from domain.identity.sessions import new_login
from storage.identity.accounts import Account as StoredAccount
from storage.mongo import to_document


def seed(size: dict[str, int], folder: Path) -> None:
    if not (folder / "mongodb").exists():
        sizes = [f"--{name}={count}" for name, count in size.items()]
        subprocess.run([HUBBUB, "seed", "--data-dir", folder, *sizes], check=True, stdout=sys.stderr)


def sign_in(deployment: Deployment, numbers: list[int]) -> list[Account]:
    """Straight into MongoDB: thousands of password checks would take minutes, and trip the limit on sign-ins."""
    with deployment.database() as db:
        stored = msgspec.convert(
            list(db.users.find({"username": {"$in": [f"user{n}" for n in numbers]}})), list[StoredAccount]
        )
        logins = [new_login(account, None) for account in stored]
        db.logins.insert_many([to_document(login) for login, _ in logins])
    return [Account(login.user_id, token) for login, token in logins]


def sign_in_public(deployment: Deployment, count: int) -> list[Account]:
    """People whom anyone may bring into a chat."""
    with deployment.database() as db:
        names = [row["username"] for row in db.profiles.find({"visibility": "public"}, sort=[("_id", 1)], limit=count)]
    if len(names) < count:
        raise RuntimeError(f"only {len(names)} accounts are public")
    return sign_in(deployment, [int(name.removeprefix("user")) for name in names])
