import asyncio
import itertools
import os

from harness.servers import run_hubbub
from tests.stories.helpers import tell

_ROUND_SECONDS = 0.2  # at least, so that a slow machine does not end up with more to read
POLL = [{"type": "poll", "question": "Tea?", "options": ["Yes", "No"]}]


async def hubbub(*arguments, **variables):
    """Off the event loop, so that a test's clients go on meanwhile."""
    return await asyncio.to_thread(run_hubbub, *arguments, **variables)


async def succeeds(*arguments, **variables):
    result = await hubbub(*arguments, **variables)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


async def refused(*arguments, **variables):
    result = await hubbub(*arguments, **variables)
    assert result.returncode == 1 and result.stderr.count("\n") == 1, result.stderr
    return result.stderr


async def upload_file(user, size=3000):
    content = os.urandom(size)
    return await user.upload(content, as_file="true"), content


async def poll(author, voter):
    story_id = (await tell(author, stickers=POLL))["story_id"]
    await voter.call("story.vote", story_id=story_id, option=1)
    return story_id


class Churn:
    """Keeps making every kind of change that a check compares, and erasing files."""

    def __init__(self, ann, bob, eve, chat):
        self.rounds, self._stopping = 0, False
        self._ann, self._bob, self._eve = (user.via(checked=False) for user in (ann, bob, eve))
        self._chat = chat
        self._work = asyncio.gather(*map(self._repeat, (self._chatting, self._posting, self._uploading)))
        ann.world.sockets.append(self)

    async def close(self):
        self._stopping = True
        await asyncio.wait_for(self._work, 60)

    async def _repeat(self, step):
        for number in itertools.takewhile(lambda _: not self._stopping, range(1000)):
            await asyncio.gather(step(number), asyncio.sleep(_ROUND_SECONDS))

    async def _chatting(self, number):
        ann, bob, chat = self._ann, self._bob, self._chat
        message = await ann.send(chat, f"draft {number}")
        await bob.on(message, "message.react", emoji="👍")
        await ann.on(message, "message.edit", text=f"final {number}")
        await bob.call("chat.read", chat_id=chat, seq=message["seq"])
        if number % 2:
            await ann.on(message, "message.delete")
            await ann.call("chat.member.remove", chat_id=chat, user_id=self._eve.id)
        else:
            await ann.call("chat.member.add", chat_id=chat, user_ids=[self._eve.id])
        self.rounds += 1

    async def _posting(self, number):
        ann, bob = self._ann, self._bob
        await bob.to(ann, "user.unfollow" if number % 2 else "user.follow")
        post_id = await ann.post(f"#tea{number % 3}")
        await bob.call("post.like", post_id=post_id)
        comment = await bob.call("comment.create", post_id=post_id, text="Yes")
        if number % 2:
            await bob.call("comment.delete", post_id=post_id, comment_id=comment["comment_id"])
            await ann.call("post.delete", post_id=post_id)

    async def _uploading(self, number):
        upload, _ = await upload_file(self._eve)
        if number % 3:
            await self._eve.call("media.delete", media_id=upload["media_id"])
