"""Gives chats from before format 8 what folding their logs would give, and queues the work that they are owed."""

from pymongo import UpdateMany

from storage.bulk import MERGED, update_each
from storage.chat.jobs import REVIEW_CHATS, erasure_of
from storage.chat.records import ANY_ENTRY, IS_MEMBER, Entry, MembersEntry, Membership, entry_id
from storage.commands import find_all, in_pages
from storage.jobs import Job, JobStore
from storage.mongo import LONG_AGO, Document, Mongo


async def upgrade(mongo: Mongo) -> None:
    await _fill_member_states(mongo)
    await _copy_sent_counts(mongo)
    await _place_invites(mongo)
    await _queue_jobs(mongo)


def _writes(entry: Entry) -> list[UpdateMany]:
    def change(user_id: str, condition: Document, update: Document) -> UpdateMany:
        return UpdateMany({"chat_id": entry.chat_id, "user_id": user_id, **condition}, update)

    seq, actor_id = entry.seq, entry.sender_id
    if not isinstance(entry, MembersEntry):  # it accepts a request
        return [change(actor_id, {}, {"$set": {"chosen": True}, "$max": {"projected_seq": seq}})]
    since_joining = {"first_seq": {"$gt": 0, "$lte": seq}}
    writes = [change(user_id, since_joining, {"$max": {"role_seq": seq}}) for user_id in entry.roles or ()]
    writes += [change(each, {}, {"$max": {"removed_seq": seq}}) for each in entry.removed or () if each != actor_id]
    if actor_id in (entry.added or ()) and not entry.imported:
        writes.append(change(actor_id, {"first_seq": seq}, {"$set": {"chosen": True}}))
    return writes


async def _fill_member_states(mongo: Mongo) -> None:
    """Entries that are not projected yet are left to the projection."""
    query = {"$or": [{"kind": "members"}, {"head.requested_of": {"$type": "null"}}]}
    async for entries in in_pages(mongo.db.messages, query, ANY_ENTRY):
        chats = {"_id": {"$in": list({entry.chat_id for entry in entries})}}
        heads = await find_all(mongo.db.chats, chats, Document, projection=("projected_seq",))
        projected = {head["_id"]: head["projected_seq"] for head in heads}
        if writes := [each for entry in entries if entry.seq <= projected[entry.chat_id] for each in _writes(entry)]:
            await mongo.db.chat_members.bulk_write(writes, ordered=False)


async def _copy_sent_counts(mongo: Mongo) -> None:
    async for chats in in_pages(mongo.db.chats, {"chat_type": "private"}, Document, projection=("_id",)):
        senders = {"chat_id": {"$in": [chat["_id"] for chat in chats]}, "sent_count": {"$gt": 0}, **IS_MEMBER}
        changes: dict[str, Document] = {}
        for row in await find_all(mongo.db.chat_members, senders, Membership):
            changes.setdefault(row.chat_id, {"sent": {}})["sent"][row.user_id] = [row.sent_count, row.last_sent_seq]
        await update_each(mongo.db.chats, changes, MERGED)


async def _place_invites(mongo: Mongo) -> None:
    async for invites in in_pages(mongo.db.chat_invites, {"seq": {"$exists": False}}, Document):
        for invite in invites:
            chat_id = invite["chat_id"]
            span = {"$gt": entry_id(chat_id, 0), "$lt": f"{chat_id}."}
            earlier = {"chat_id": chat_id, "_id": span, "created_at": {"$lte": invite["created_at"]}}
            last = await mongo.db.messages.find_one(earlier, {"seq": 1}, hint="_id_", sort=[("_id", -1)])
            await mongo.db.chat_invites.update_one(
                {"_id": invite["_id"]}, {"$set": {"seq": last["seq"] if last else 0}}
            )


async def _queue_jobs(mongo: Mongo) -> None:
    def review(user_id: str) -> Job:
        return Job(f"{REVIEW_CHATS}:{user_id}", REVIEW_CHATS, {"user_id": user_id}, LONG_AGO)

    jobs = JobStore(mongo)
    narrowed = {"$or": [{"messages_from": {"$in": ["requests", "followed"]}}, {"visibility": "friends-only"}]}
    async for profiles in in_pages(mongo.db.profiles, narrowed, Document, projection=("_id",)):
        await jobs.add([review(profile["_id"]) for profile in profiles])
    async for chats in in_pages(mongo.db.chats, {"requested_of": {"$gt": ""}}, Document, projection=("requested_of",)):
        await jobs.add([review(chat["requested_of"]) for chat in chats])
    emptied = {"chat_type": "group", "member_count": 0, "projected_seq": {"$gt": 0}}
    async for chats in in_pages(mongo.db.chats, emptied, Document, projection=("projected_seq",)):
        await jobs.add([erasure_of(chat["_id"], chat["projected_seq"], LONG_AGO) for chat in chats])
