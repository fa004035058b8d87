"""The same reads over 5 million stored messages and over a tenth of that, side by side.

Both have the same people and chats, and a year of messages. So every chat is ten times as long, and each word ten
times as frequent, while a read asks for the same amount.
"""

import contextlib
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import msgspec
from pymongo import IndexModel

from benchmarks.client import Client
from benchmarks.deployment import Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, in_turn
from benchmarks.population import sign_in
from benchmarks.traffic import made_up_prose
from domain.chat.kinds import fold
from domain.core.text.search import terms_of
from storage.chat.records import Head, MessageEntry, entry_id
from storage.chat.search import MessageTerms
from storage.mongo import to_document

_SIZES = 500_000, 5_000_000
_CHATS, _READERS_CHATS = 1000, 100
_RARE_WORD, _RARE_USES = "zyzzyva", 10
_WORDS = 8
_ROWS_PER_COMMAND = 10_000


def _short_prose() -> list[list[str]]:
    return [text.split()[:_WORDS] for text in made_up_prose()]


def _messages(head: Head, count: int, texts: list[str], rare: bool, sent: dict[str, Any]) -> Iterator[MessageEntry]:
    """Folds them into `head` and `sent`."""
    choose, step = random.Random(count), timedelta(days=365) / count
    at = datetime.now(UTC) - timedelta(days=365)
    for number in range(count):
        sender_id, seq, at = choose.choice(head.peer_ids or ()), head.seq + 1, at + step
        entry = MessageEntry(entry_id(head.id, seq), head.id, seq, sender_id, str(seq), at, head.ordinal + 1, 0)
        entry.text = _RARE_WORD if rare and number == count // 2 else choose.choice(texts)
        entry.sender_ordinal, entry.previous_seq = sent[sender_id]["sent_count"] + 1, head.last_message_seq
        sent[sender_id] = {"sent_count": entry.sender_ordinal, "last_sent_seq": seq}
        fold(head, entry)
        yield entry


@contextlib.contextmanager
def _indexes_built_last(collection: Any) -> Iterator[None]:
    """Several times faster than keeping them up."""
    indexes = [dict(index) for index in collection.list_indexes() if index["name"] != "_id_"]
    collection.drop_indexes()
    yield
    collection.create_indexes([IndexModel(list(index.pop("key").items()), **index) for index in indexes])


def _store_history(db: Any, chat_ids: list[str], total: int) -> None:
    """Straight into MongoDB, as the log and its projections would leave it. The nth chat has 1/n of the first's."""
    texts = [" ".join(words) for words in _short_prose()]
    terms = {text: terms_of(text) for text in [*texts, _RARE_WORD]}
    weights = [1 / rank for rank in range(1, len(chat_ids) + 1)]
    counts = [int(total * weight / sum(weights)) for weight in weights]
    counts[0] += total - sum(counts)

    def store(entries: list[MessageEntry]) -> None:
        db.messages.insert_many(map(to_document, entries))
        rows = (MessageTerms(each.id, each.chat_id, each.created_at, terms[each.text or ""]) for each in entries)
        db.message_terms.insert_many(map(to_document, rows))

    with _indexes_built_last(db.messages), _indexes_built_last(db.message_terms), ThreadPoolExecutor(1) as storing:
        stored = storing.submit(lambda: None)
        for rank, (chat_id, count) in enumerate(zip(chat_ids, counts, strict=True)):
            head = msgspec.convert(db.chats.find_one({"_id": chat_id}), Head)
            sent = {user_id: {"sent_count": 0} for user_id in head.peer_ids or ()}
            entries = _messages(head, count, texts, rank % 100 == 0, sent)
            while some := [entry for _, entry in zip(range(_ROWS_PER_COMMAND), entries, strict=False)]:
                stored.result()
                stored = storing.submit(store, some)
            db.chats.replace_one({"_id": chat_id}, to_document(head))
            for user_id, fields in sent.items():
                standing = {**fields, "projected_seq": head.seq}
                db.chat_members.update_one({"chat_id": chat_id, "user_id": user_id}, {"$set": standing})
        stored.result()


async def _fill(deployment: Deployment, total: int) -> None:
    """The reader is in every tenth chat, the longest included, and has read none."""
    reader, other, *peers = await deployment.accounts(2 + _CHATS)
    pairs = ([peer, other if rank % (_CHATS // _READERS_CHATS) else reader] for rank, peer in enumerate(peers))
    chat_ids = await a_few_at_a_time(map(deployment.chat, pairs))
    with deployment.database() as db:
        _store_history(db, chat_ids, total)


async def _reads(deployment: Deployment, total: int) -> dict[str, Callable[[], Awaitable[None]]]:
    with deployment.database() as db:
        if db.messages.estimated_document_count() != total + _CHATS:
            raise RuntimeError("the data set is incomplete")
    client = await Client(sign_in(deployment, [0])[0].token, lambda packet: None).connect(deployment.ports[0])
    heads = {chat["chat_id"]: chat["head_seq"] for chat in (await client.call("chat.list", limit=200))["chats"]}
    longest, words = max(heads, key=heads.__getitem__), _by_frequency()

    def read(operation: str, field: str, expected: int, **fields: object) -> Callable[[], Awaitable[None]]:
        async def run() -> None:
            if (found := len((await client.call(operation, **fields))[field])) != expected:
                raise RuntimeError(f"{operation} {fields} gave {found} {field}")

        return run

    async def history_anywhere() -> None:
        await history(before_seq=choose.randint(100, heads[longest]))()

    async def sync() -> None:
        chats = (await client.call("sync", chats={chat_id: seq - 3 for chat_id, seq in heads.items()}))["chats"]
        if [len(chat["entries"]) for chat in chats] != [3] * _READERS_CHATS:
            raise RuntimeError("sync left something out")

    async def search_any_usual_word() -> None:
        await search(20, query=choose.choice(words[500:1500]))()

    choose = random.Random(1)
    history = partial(read, "message.list", "messages", 50, chat_id=longest, limit=50)
    search = partial(read, "message.search", "messages", limit=20)
    return {
        "newest_history": history(),
        "history_anywhere": history_anywhere,
        "chat_list": read("chat.list", "chats", 20, limit=20),
        "sync": sync,
        "search_rare_word": search(_RARE_USES, query=_RARE_WORD),
        "search_usual_word": search_any_usual_word,
        "search_commonest_word": search(20, query=words[0]),
        "search_two_words": search(20, query=f"{words[10]} {words[30]}"),
        "search_two_words_never_together": search(0, query=_never_together(words)),
        "search_one_letter": search(20, query="e"),
        "search_in_one_chat": search(20, query=words[10], chat_id=longest),
    }


def _by_frequency() -> list[str]:
    counts = Counter(word for words in _short_prose() for word in words)
    return [word for word, _ in counts.most_common()]


def _never_together(words: list[str]) -> str:
    """Two frequent words that no message has both of, so that no page fills and all of one's hits are read."""
    texts = _short_prose()
    first = words[100]
    beside = {word for text in texts if any(each.startswith(first) for each in text) for word in text}
    return f"{first} {next(word for word in words if not any(each.startswith(word) for each in beside))}"


async def long_history(seconds: float) -> Figures:
    async with contextlib.AsyncExitStack() as stack:
        deployments = {total: await stack.enter_async_context(deployed(keep_as=f"history-{total}")) for total in _SIZES}
        for total, deployment in deployments.items():
            if not deployment.count_in_mongodb("users", {}):
                await _fill(deployment, total)
                await deployment.restart({})
        reads = {}
        for total, deployment in deployments.items():
            reads |= {f"{name} {total}": read for name, read in (await _reads(deployment, total)).items()}
        return await in_turn(dict(sorted(reads.items())), seconds)
