from datetime import UTC, datetime, timedelta

from harness.waiting import until
from tests.media.helpers import PHOTO


async def test_what_was_still_being_processed_is_not_published_after_a_ban(world, launch):
    api = world.api(node := launch("--no-worker"))
    ann, eve = await api.new_users(2)
    for user in (ann, eve):
        await user.send_file(PHOTO, caption="Soon")
        await user.send_file(PHOTO, "story.create")
    await api.admin.to(eve, "moderation.standing.put", standing="banned")
    launch(command="worker")
    await until(lambda: not node.db.attachments.find_one({"status": "processing"}), 60)

    async def published_by(user):
        stories = (await ann.to(user, "story.list"))["stories"]
        return len(await ann.feed("post.list", user_id=user.id)), len(stories)

    assert (await published_by(ann), await published_by(eve)) == ((1, 1), (0, 0))
    await api.admin.to(eve, "moderation.standing.put", standing="active")
    listed = await api.signed_in(await api.admin.to(eve, "admin.user.login")).call("media.list")
    assert listed["used_bytes"] == 0 and ["banned" in each["failure"] for each in listed["uploads"]] == [True, True]


async def test_a_socket_is_told_why_its_login_has_ended(api, other_node):
    people = dict(zip(("banned", "suspended", "deleted", "revoked"), await api.new_users(4), strict=True))
    sockets = {reason: await person.via(other_node).connect() for reason, person in people.items()}
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    await api.admin.to(people["banned"], "moderation.standing.put", standing="banned")
    await api.admin.to(people["suspended"], "moderation.standing.put", standing="suspended", until=tomorrow)
    await api.admin.to(people["deleted"], "admin.user.delete")
    await people["revoked"].call("auth.logout")
    for reason, socket in sockets.items():
        assert await socket.expect("login.ended") == {"reason": reason}
