"""Requests that share a command."""

import asyncio

import pytest
from pymongo.errors import AutoReconnect

from storage.batching import Batcher, batched


class Commands:
    """Each runs until the test ends it."""

    def __init__(self):
        self.started = asyncio.Queue()
        self.shared = batched(self._run)

    async def _run(self, keys):
        self.started.put_nowait((set(keys), outcome := asyncio.get_running_loop().create_future()))
        return await outcome

    def ask(self, *keys):
        return asyncio.create_task(self.shared.values(keys))

    async def next(self):
        return await asyncio.wait_for(self.started.get(), 5)


async def test_callers_get_their_own_values_from_a_command_that_began_after_they_asked():
    commands = Commands()
    first = commands.ask("a")
    _, running = await commands.next()
    second, third, cancelled = commands.ask("b", "missing", "a"), commands.ask("c"), commands.ask("d")
    await asyncio.sleep(0)
    cancelled.cancel()
    running.set_result({"a": "old"})
    keys, running = await commands.next()
    assert keys == {"a", "b", "c", "d", "missing"}
    running.set_result({"a": "new", "b": 2, "c": 3, "d": 4})
    assert await asyncio.gather(first, second, third) == [["old"], [2, "new"], [3]]


@pytest.mark.parametrize(("error", "is_shared"), [(AutoReconnect(), True), (ValueError(), False)])
async def test_only_an_outage_fails_those_waiting_behind(error, is_shared):
    commands = Commands()
    first = commands.ask("a")
    _, running = await commands.next()
    second = commands.ask("b")
    await asyncio.sleep(0)
    running.set_exception(error)
    if not is_shared:
        (await commands.next())[1].set_result({"b": 2})
    assert await asyncio.gather(first, second, return_exceptions=True) == [error, error if is_shared else [2]]


async def test_a_large_request_holds_up_no_other():
    commands = Commands()
    large = commands.ask(*range(5000))
    _, slow = await commands.next()
    small = commands.ask("a")
    (await commands.next())[1].set_result({"a": 1})
    assert await small == [1]
    slow.set_result({7: "seven"})
    assert await large == ["seven"]


async def test_a_caller_that_comes_alone_does_not_wait_for_the_gather_window_and_those_behind_it_share_it():
    batches = []

    async def note(keys):
        batches.append(keys)

    batcher = Batcher(note, gather_seconds=0.2)
    started = asyncio.get_running_loop().time()
    await batcher.ask("a")
    assert batches == [{"a"}]
    second = batcher.ask("b")
    await asyncio.sleep(0)
    await asyncio.gather(second, batcher.ask("c"))
    assert batches == [{"a"}, {"b", "c"}] and asyncio.get_running_loop().time() - started > 0.19
