"""Feed requests that arrive together wait for one another, and for nobody else."""

import asyncio

from domain.feed.feeds import Feeds


async def test_a_slow_read_holds_up_only_those_that_began_with_it():
    feeds = object.__new__(Feeds)
    feeds.__post_init__()
    slow = asyncio.get_running_loop().create_future()
    first, beside = (asyncio.create_task(feeds._together(read)) for read in (slow, asyncio.sleep(0, "beside")))
    for _ in range(5):
        await asyncio.sleep(0)
    assert await asyncio.wait_for(feeds._together(asyncio.sleep(0, "later")), 5) == "later" and not beside.done()
    slow.set_result("slow")
    assert await asyncio.gather(first, beside) == ["slow", "beside"]
