"""A report's copy outlives what it shows, is for moderators alone, and goes with the report's retention."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from harness.waiting import until
from storage.mongo import Mongo
from tests.media.helpers import blobs_of, folder_of, let_a_day_pass, photo_id
from tests.upkeep.helpers import succeeds, upload_file


@pytest.fixture
def api(world, own_server):
    return world.api(own_server)


@pytest.fixture
async def moderator(api):
    await api.admin.to(user := await api.new_user(), "admin.user.update", role="moderator")
    return user


async def reported(reporter, sender):
    """A message with a file, the file's bytes, and the report's id."""
    upload, content = await upload_file(sender)
    message = await sender.send(await sender.private(reporter), "Bad words", attachment_ids=[upload["media_id"]])
    about = {"target_type": "message", "target_id": message["message_id"]}
    receipt = await reporter.call("report.create", **about, reason="harassment", details="It scared me")
    return message, content, receipt["report_id"]


async def shown(moderator, report_id, status="open"):
    reports = await moderator.pages("moderation.report.list", "reports", status=status)
    return next(report for report in reports if report["report_id"] == report_id)


async def deleted(sender, message):
    await sender.on(message, "message.delete")
    await until(lambda: not sender.server.db.attachments.find_one(message["attachments"][0]["media_id"]))


async def erased(user):
    await user.call("user.delete")
    await until(lambda: not user.server.db.jobs.find_one({"kind": "account.erase", "payload.user_id": user.id}), 40)


async def test_a_deleted_file_is_kept_for_moderators_until_retention_ends(api, ann, eve, moderator):
    node, (message, content, report_id) = api.server, await reported(ann, eve)
    folder = folder_of(node, message["attachments"][0]["media_id"])
    await deleted(eve, message)
    (copy,) = (await shown(moderator, report_id))["media"]
    assert await moderator.fetch(copy["url"]) == (200, content)
    listed = await eve.call("media.list")
    assert (listed["uploads"], listed["used_bytes"]) == ([], 0)
    await api.admin.to(eve, "admin.user.update", role="moderator")
    assert [await each.gets(copy["url"]) for each in (api, ann, eve)] == [False] * 3

    def next_review():
        return node.db.attachments.find_one(copy["media_id"])["review_at"]

    let_a_day_pass(node, copy["media_id"])
    await until(lambda: next_review() > datetime.now(UTC) + timedelta(days=29))
    await api.admin.call("moderation.report.resolve", report_id=report_id, action="remove")
    let_a_day_pass(node, copy["media_id"])
    await until(lambda: next_review() == node.db.reports.find_one(report_id)["expires_at"])
    assert await moderator.fetch(copy["url"]) == (200, content)

    node.db.reports.update_one({"_id": report_id}, {"$set": {"expires_at": datetime.now(UTC) - timedelta(seconds=1)}})
    assert not await moderator.gets(copy["url"])
    let_a_day_pass(node, copy["media_id"])
    await until(lambda: not blobs_of(node, folder) and not node.db.attachments.find_one({"folder": folder}))


async def test_deleting_the_account_erases_only_the_copies_that_were_dismissed(api, ann, eve, moderator):
    await eve.call("user.avatar.put", media_id=await photo_id(eve))
    of_profile = await ann.call("report.create", target_type="user", target_id=eve.id, reason="sexual")
    (_, content, open_id), (_, _, handled_id), (harmless, _, dismissed_id) = [
        await reported(ann, eve) for _ in range(3)
    ]
    await moderator.call("moderation.report.resolve", report_id=handled_id, action="handled")
    await moderator.call("moderation.report.resolve", report_id=dismissed_id, action="dismiss")
    folder = folder_of(api.server, harmless["attachments"][0]["media_id"])
    await erased(eve)

    report = await shown(moderator, open_id)
    assert (report["text"], report["details"], report["subject"]["deleted"]) == ("Bad words", "It scared me", True)
    assert await moderator.fetch(report["media"][0]["url"]) == (200, content)
    assert await moderator.gets((await shown(moderator, of_profile["report_id"]))["media"][0]["thumbnail_url"])
    assert await moderator.gets((await shown(moderator, handled_id, "handled"))["media"][0]["url"])
    dismissed = await shown(moderator, dismissed_id, "dismissed")
    assert (dismissed["text"], dismissed["media"], dismissed["details"]) == (None, [], "It scared me")
    await until(lambda: not blobs_of(api.server, folder))
    assert "No faults" in await succeeds("check", "--hashes", **api.server.variables)
    await moderator.call("moderation.report.resolve", report_id=open_id, action="remove")
    await api.admin.to(moderator, "admin.user.update", role=None)
    assert not await moderator.gets(report["media"][0]["url"])


async def test_an_open_report_of_format_7_gets_its_copy_once(api, ann, eve, moderator):
    from storage.admin.upgrade import upgrade

    db, (message, content, report_id) = api.server.db, await reported(ann, eve)
    original = db.attachments.find_one(message["attachments"][0]["media_id"])["facts"]
    db.attachments.delete_many({"report_id": report_id})
    db.reports.update_one({"_id": report_id}, {"$set": {"media": [original | {"id": "erased"}, original]}})
    mongo = await Mongo.connect(api.server.variables["HUBBUB_MONGO_URL"])
    try:
        await asyncio.gather(upgrade(mongo), upgrade(mongo))
        await upgrade(mongo)
    finally:
        await mongo.close()
    await deleted(eve, message)
    (copy,) = (await shown(moderator, report_id))["media"]
    assert await moderator.fetch(copy["url"]) == (200, content)
    assert db.attachments.count_documents({"report_id": report_id}) == 1
