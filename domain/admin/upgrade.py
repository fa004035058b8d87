"""Format 9: derives again all that is stored about people's text, by the rules of `domain/core/text/`.

It is apart from the other migrations because storage does not know those rules.
"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from domain.chat.mentions import MAX_MENTIONS
from domain.chat.search import terms_row
from domain.core.text.entities import parse
from domain.core.text.folding import skeleton
from domain.graph.mentions import MAX_NAMES, Mentions
from domain.identity import identifiers
from domain.identity.lookup import meant_by
from domain.identity.users import name_terms
from domain.posts.post_writer import file_under_topics
from domain.posts.topics import new_location
from storage import migrations
from storage.admin.stored_text import StoredText
from storage.chat.records import MessageEntry
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore
from storage.identity.names import NameStore
from storage.mongo import Mongo, Transaction
from storage.posts.posts import PostStore
from storage.posts.topics import TopicStore
from storage.schema import Migration
from storage.text_spans import TextSpan

_Naming = tuple[str | None, Sequence[str] | None]  # a text, and whom it mentions


async def migrate(mongo: Mongo) -> list[int]:
    """Apply what is pending, and return the formats reached."""
    return await migrations.migrate(mongo, [Migration(9, upgrade=step) for step in (_people, _messages, _posts)])


async def _spans(mongo: Mongo, texts: Sequence[_Naming], most_names: int) -> list[list[TextSpan]]:
    """A name means only someone who was mentioned then. It may be another's by now."""
    user_ids = {user_id for _, mention_ids in texts for user_id in mention_ids or ()}
    accounts = {account.id: account for account in await AccountStore(mongo).find_many("_id", user_ids)}
    spans = []
    for text, mention_ids in texts:
        parsed = parse(text, most_names)
        meant = meant_by(parsed.names, [accounts[user_id] for user_id in mention_ids or () if user_id in accounts])
        spans.append(parsed.resolved({name: account.id for name, account in meant.items()}))
    return spans


async def _people(mongo: Mongo) -> None:
    stored, names = StoredText(mongo), NameStore(mongo)
    mentions = Mentions(AccountStore(mongo), RelationshipStore(mongo))
    async for accounts in stored.accounts_without_key():
        for account in accounts:
            if account.email and (email := identifiers.one_form("email", account.email)) != account.email:
                await stored.respell_email(account, email)
        await names.set_keys((account, skeleton(account.username)) for account in accounts)
    async for profiles in stored.profiles():
        await names.set_terms((each, name_terms(each.username, each.display_name)) for each in profiles)
        await stored.set_bio_spans(profiles, [await mentions.spans_in(each.id, each.bio) for each in profiles])


async def _messages(mongo: Mongo) -> None:
    stored = StoredText(mongo)
    async for entries in stored.messages_and_edits():
        await stored.set_entry_spans(
            entries, await _spans(mongo, [(e.text, e.mention_ids) for e in entries], MAX_MENTIONS)
        )
        await stored.set_terms([terms_row(entry) for entry in entries if isinstance(entry, MessageEntry)])


async def _posts(mongo: Mongo) -> None:
    stored = StoredText(mongo)
    async for post_ids in stored.post_ids():
        await mongo.transact(partial(_refile, mongo, post_ids))
    async for comments in stored.comments():
        await stored.set_comment_spans(
            comments, await _spans(mongo, [(c.text, c.mention_ids) for c in comments], MAX_NAMES)
        )
    async for places in stored.locations():
        await stored.set_locations(places, [new_location(p.name, p.latitude, p.longitude, p.address) for p in places])


async def _refile(mongo: Mongo, post_ids: list[str], transaction: Transaction) -> None:
    before = list((await PostStore(mongo).named(post_ids, transaction)).values())
    spans = await _spans(mongo, [(post.caption, post.mention_ids) for post in before], MAX_NAMES)
    after = [replace(post, spans=own) for post, own in zip(before, spans, strict=True)]
    for post in after:
        file_under_topics(post)
    await StoredText(mongo).set_posts_within(transaction, after)
    await TopicStore(mongo).count_within(transaction, before, after)
