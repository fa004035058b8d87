"""What the first release stored for text that is now read otherwise."""

from bson import json_util
from pymongo import MongoClient

from tests.compatibility.snapshots import Snapshot
from tests.support.clients import code_of
from tests.text.helpers import shown
from tests.text.record_upgrade import EMAILS, FILE, PASSWORD, TEXTS, results
from tests.upkeep.helpers import succeeds


async def test_old_text_is_read_by_the_new_rules_and_loses_nothing(variables, launch, world):
    recorded = json_util.loads(FILE.read_text(encoding="utf-8"))
    ids = recorded["ids"]
    with MongoClient(variables["HUBBUB_MONGO_URL"]) as mongo:
        db = mongo.get_default_database()
        for name, rows in recorded["rows"].items():
            if rows:
                db[name].insert_many(rows)
        Snapshot("format-7").load_indexes(db)
        await succeeds("migrate", **variables)
        db.meta.update_one({"_id": "deployment"}, {"$set": {"version": 8}})  # as if it had been cut off at its end
    api = world.api(node := launch())

    async def sign_in(login):
        return api.signed_in(await api.call("auth.login", login=login, password=PASSWORD))

    for login, name in ({name: name for name in ids} | {email: name for name, email in EMAILS.items()}).items():
        assert (await sign_in(login)).id == ids[name], login
    assert [(await sign_in(login)).id for login in ("olaf", "b@bücher.example")] == [ids["Ölaf"], ids["coco"]]
    assert await code_of(sign_in("jöse")) == "unauthenticated"
    ann, dotted, jose = [await sign_in(name) for name in ("ann", "ann.", "jose")]
    assert (await dotted.call("user.update", username="ann.", city="Here"))["username"] == "ann."
    await jose.call("user.update", username="pepe")
    for fields in ({"username": "jose"}, {"username": "new", "email": "b@bücher.example"}):
        assert await code_of(api.call("auth.register", password=PASSWORD, **fields)) == "conflict"

    assert sum(map(len, recorded["found"].values())) == 400
    for subject, queries in recorded["found"].items():
        for query, found in queries.items():
            if query not in ("🇪", "\u20e3", "\ufe0f\u20e3"):  # half a flag, and half a keycap
                assert set(found) - {ids["jose"]} <= set(await results(ann, subject, query)), (subject, query)
    for query in ("علی 123", "minutes", "‼️"):
        assert len(await results(ann, "message", query)) == 1
    for tag, count in (("català", 2), ("izmir", 1), ("two", 1), ("col·legi", 1), ("すご〜い", 1), ("top", 0)):
        assert (
            len(await results(ann, "hashtag", tag)) == (await ann.call("hashtag.get", tag=tag))["post_count"] == count
        )
    for name, location_id in recorded["places"].items():
        assert (await ann.call("location.create", name=name))["location_id"] == location_id

    rest = [("@JOSÉ", ids["josé"]), ("https://a.example/#top", "https://a.example/#top"), ("#Català", "català")]
    *_, post = await ann.pages("post.list", "posts", user_id="me")
    (comment,) = await ann.pages("comment.list", "comments", post_id=post["post_id"])
    assert shown(TEXTS[0], post["entities"]) == shown(TEXTS[0], comment["entities"]) == [("@ann.", dotted.id), *rest]
    assert shown(TEXTS[0], (await ann.history(recorded["chat_id"]))[0]["entities"]) == rest
    assert shown(TEXTS[0], (await ann.to(ann, "user.get"))["bio_entities"]) == [("@ann", ann.id), *rest]
    assert [each["user_id"] for each in (await jose.call("post.create", caption="Thanks @ann."))["mentions"]] == [
        ann.id
    ]
    for name in ("attachments", "media_usage"):  # the file itself was not recorded
        node.db[name].delete_many({})
    await succeeds("check", **node.variables)
