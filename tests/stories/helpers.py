from datetime import UTC, datetime, timedelta

from tests.media.helpers import photo_id


async def tell(user, **fields):
    return await user.call("story.create", media_id=await photo_id(user), **fields)


async def story_ids(viewer, author, **fields):
    return [story["story_id"] for story in await viewer.pages("story.list", "stories", user_id=author.id, **fields)]


def expire(server, story):
    """As if its day had passed, with its job now due."""
    past = datetime.now(UTC) - timedelta(seconds=1)
    server.db.stories.update_one({"_id": story["story_id"]}, {"$set": {"expires_at": past}})
    server.db.jobs.update_many({"payload.story_id": story["story_id"]}, {"$set": {"run_at": past}})
