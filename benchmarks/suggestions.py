"""How many held-out follows the suggestions find, on a real graph: `python -m benchmarks.suggestions EDGES.csv`."""

import csv
import json
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import uvloop

from benchmarks.deployment import a_few_at_a_time, deployed
from domain.identity.sessions import new_login
from storage.graph.relationships import Relationship, relationship_document
from storage.identity.accounts import Account, Profile
from storage.mongo import to_document

_HELD_OUT_SHARE = 0.1
_PEOPLE_ASKED = 2000
_TOP = 20


async def _evaluate(edges: list[tuple[str, str]]) -> dict[str, object]:
    choose, now = random.Random(1), datetime.now(UTC)
    kept: dict[str, set[str]] = defaultdict(set)
    held_out: dict[str, set[str]] = defaultdict(set)
    for one, other in edges:
        side = held_out if choose.random() < _HELD_OUT_SHARE else kept
        side[one].add(other)
        side[other].add(one)
    accounts = {user_id: Account(user_id, f"user{user_id}", now) for edge in edges for user_id in edge}
    asked = choose.sample(sorted(held_out), min(_PEOPLE_ASKED, len(held_out)))
    logins = [new_login(accounts[user_id], None) for user_id in asked]

    def profile(account: Account) -> Profile:
        counts = dict.fromkeys(("followers_count", "following_count", "friends_count"), len(kept[account.id]))
        return Profile(account.id, account.username, account.username, visibility="public", name_terms=[], **counts)

    def tie(user_id: str, other_id: str) -> Relationship:
        since = now - timedelta(seconds=choose.randrange(10**7))  # the data has no times
        return Relationship(user_id, other_id, following=since, follower=since, friend=since)

    async with deployed() as deployment:
        with deployment.database() as db:
            db.users.insert_many(map(to_document, accounts.values()))
            db.profiles.insert_many(to_document(profile(account)) for account in accounts.values())
            db.logins.insert_many(to_document(login) for login, _ in logins)
            db.ties.insert_many(
                relationship_document(tie(user_id, other_id))
                for user_id in accounts
                for other_id in sorted(kept[user_id])
            )
        requests = (deployment.request("GET", f"/users/suggestions?limit={_TOP}", token) for _, token in logins)
        pages = await a_few_at_a_time(requests, at_once=4)
    by_followers = sorted(accounts, key=lambda user_id: -len(kept[user_id]))
    methods = {
        "suggestions": [[user["user_id"] for user in page["users"]] for page in pages],
        "most_followed": [
            [other for other in by_followers[:2000] if other != one and other not in kept[one]][:_TOP] for one in asked
        ],
    }
    recalls = {
        f"{name}_recall_at_{_TOP}": round(
            sum(len(held_out[one].intersection(top)) / len(held_out[one]) for one, top in zip(asked, tops, strict=True))
            / len(asked),
            3,
        )
        for name, tops in methods.items()
    }
    return {"users": len(accounts), "edges": len(edges), "people_asked": len(asked), **recalls}


@click.command()
@click.argument("edges", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(edges: Path) -> None:
    """EDGES is a CSV file with a header, and on each line two people who follow each other."""
    with edges.open(newline="", encoding="utf-8-sig") as file:
        rows = [(row[0].strip(), row[1].strip()) for row in csv.reader(file) if row]
    click.echo(json.dumps(uvloop.run(_evaluate(rows[1:]))))


if __name__ == "__main__":
    main()
