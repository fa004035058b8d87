"""Keeps email addresses and phone numbers out of the display names that other systems supply."""

import re
import unicodedata

from storage.commands import find_all, in_pages, update_rows
from storage.identity.accounts import Profile
from storage.mongo import Document, Mongo

_ADDRESS = re.compile(r"\S@[\w-]+\.\w|\+(?:[ ().-]*\d){7}|^(?:[ ().-]*\d){7,}$")


def holds_an_address(name: str) -> bool:
    return bool(_ADDRESS.search(unicodedata.normalize("NFKC", name)))


def _named_by_username(profile: Profile) -> tuple[Document, Document]:
    """Format 9 gives it its search terms."""
    unchanged = {"_id": profile.id, "username": profile.username, "display_name": profile.display_name}
    return unchanged, {"$set": {"display_name": profile.username, "name_terms": []}}


async def upgrade(mongo: Mongo) -> None:
    """An account with an `external_id` may have been named by its address. It shows its username instead."""
    async for users in in_pages(mongo.db.users, {"external_id": {"$gt": ""}}, Document, projection=("_id",)):
        profiles = await find_all(mongo.db.profiles, {"_id": {"$in": [user["_id"] for user in users]}}, Profile)
        if changes := [_named_by_username(each) for each in profiles if holds_an_address(each.display_name)]:
            await update_rows(mongo.db.profiles, changes)
