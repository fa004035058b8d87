"""`chat_alerts`: one row for each chat whose members have yet to be notified, however many messages it has had."""

from collections.abc import Collection

import msgspec

from storage.bulk import upsert_each
from storage.commands import delete_all, update_all
from storage.leases import Leases, still_held
from storage.mongo import LONG_AGO, Document, Mongo, from_now, to_document


class ChatAlert(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")  # the chat's
    seq: int = 0  # the newest entry that it covers
    first_seq: int = 0  # and the oldest
    sent: dict[str, int] = {}  # the newest message of each of the latest senders
    plain: dict[str, int] = {}  # the same, among messages that mention nobody
    mentioned: dict[str, int] = {}  # the newest message, or edit, that mentions each person
    deleted: dict[str, int] = {}  # the newest entry that takes messages or mentions away; as `target`, their newest
    taken_seq: int = 0  # `seq` when it was leased
    done_seq: int = 0
    lease: str = ""


def _highest(field: str) -> Document:
    """Each key's higher value, of the stored map and the new one."""
    pairs = {"$concatArrays": [{"$objectToArray": f"${field}"}, {"$objectToArray": f"$$new.{field}"}]}
    return {"$arrayToObject": {"$sortArray": {"input": pairs, "sortBy": {"v": 1}}}}  # of a repeated key, the last wins


_JOINED = {
    "$mergeObjects": [
        "$$ROOT",
        {
            "seq": {"$max": ["$seq", "$$new.seq"]},
            **{field: _highest(field) for field in ("sent", "plain", "mentioned", "deleted")},
        },
    ]
}


def _not_taken(field: str) -> Document:
    later = {"$filter": {"input": {"$objectToArray": f"${field}"}, "cond": {"$gt": ["$$this.v", "$taken_seq"]}}}
    return {"$arrayToObject": later}


class ChatAlertStore:
    def __init__(self, mongo: Mongo) -> None:
        self._alerts = mongo.db.chat_alerts
        self.leases = Leases(self._alerts, ChatAlert, {}, on_taking={"taken_seq": "$seq"})

    async def add(self, alerts: Collection[ChatAlert]) -> None:
        documents = {alert.id: {**to_document(alert), "run_at": LONG_AGO} for alert in alerts}
        await upsert_each(self._alerts, documents, _JOINED)

    async def finish(self, alerts: Collection[ChatAlert], rest_seconds: float, *, keep: bool) -> None:
        """What has come since runs after the rest. With `keep`, so does what comes during it."""
        if not keep:
            unchanged = {**still_held(alerts), "$expr": {"$eq": ["$seq", "$taken_seq"]}}
            if await delete_all(self._alerts, unchanged) == len(alerts):
                return
        resting = {
            "done_seq": "$taken_seq",
            "sent": _not_taken("sent"),
            "plain": _not_taken("plain"),
            "mentioned": _not_taken("mentioned"),
            "lease": "",
            "run_at": from_now(rest_seconds),
        }
        await update_all(self._alerts, still_held(alerts), [{"$set": resting}])
