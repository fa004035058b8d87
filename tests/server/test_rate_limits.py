import asyncio
import time

from harness.servers import free_port
from tests.support.clients import RefusedError, code_of, refusal

PASSWORD = "correct horse"


async def test_sends_are_limited_per_person_across_transports(world, launch):
    ann, bob = await world.api(launch(HUBBUB_RATE_LIMITS="on")).new_users(2)
    chat = await ann.private(bob)
    await ann.send(chat)
    assert (ann.headers["X-RateLimit-Limit"], ann.headers["X-RateLimit-Remaining"]) == ("1200", "1199")
    assert time.time() - 1 < int(ann.headers["X-RateLimit-Reset"]) < time.time() + 61
    socket = await ann.via(checked=False).connect()
    outcomes = await asyncio.gather(*(socket.send(chat) for _ in range(2000)), return_exceptions=True)
    refused = [outcome.error for outcome in outcomes if isinstance(outcome, RefusedError)]
    assert 0 < len(refused) <= 801 and (refused[0]["code"], refused[0]["retry_after"]) == ("rate_limited", 1)
    assert len(await bob.via(checked=False).texts(chat)) == 2001 - len(refused)
    await bob.send(chat)


async def guess(api, login, password="wrong", address=None):
    headers = {"X-Forwarded-For": address} if address else None
    return await api.call("auth.login", headers, login=login, password=password)


async def test_guesses_are_throttled_across_nodes_and_spellings(world, launch):
    settings = {"HUBBUB_RATE_LIMITS": "on", "HUBBUB_TRUSTED_PROXIES": "127.0.0.0/8"}
    nodes = [world.api(launch(**settings)) for _ in range(2)]
    await nodes[0].call("auth.register", username="ann", email="ann@example.com", password=PASSWORD)
    for _ in range(12):
        await guess(nodes[0], "ann", PASSWORD, "192.0.2.1")  # successes do not count
    guesses = [
        guess(node, login, address=f"198.51.100.{n}, 192.0.2.1")
        for n in range(4)
        for node in nodes
        for login in ("ANN", "ann@example.com")
    ]
    assert sorted(await asyncio.gather(*map(code_of, guesses))) == ["rate_limited"] * 6 + ["unauthenticated"] * 10

    error = await refusal(guess(nodes[1], "ann", PASSWORD, "192.0.2.1"))
    assert int(nodes[1].headers["Retry-After"]) == error["retry_after"] > 800
    assert (nodes[1].headers["X-RateLimit-Limit"], nodes[1].headers["X-RateLimit-Remaining"]) == ("10", "0")
    assert (await guess(nodes[1], "ann", PASSWORD, "192.0.2.2"))["token"]


async def test_guesses_are_throttled_without_redis_and_despite_forged_addresses(world, launch):
    server = launch(HUBBUB_RATE_LIMITS="on", HUBBUB_REDIS_URL=f"redis://127.0.0.1:{free_port()}")
    api = world.api(server)
    assert await api.raw("GET", "/readyz") == (200, {"status": "ready", "redis": "down"})
    codes = [await code_of(guess(api, "nobody", address=f"192.0.2.{n}")) for n in range(11)]
    assert codes == ["unauthenticated"] * 10 + ["rate_limited"]


async def test_a_long_text_counts_as_many_messages(world, launch):
    ann = await world.api(launch(HUBBUB_RATE_LIMITS="on")).new_user()
    chat, socket = await ann.group(), await ann.via(checked=False).connect()
    outcomes = await asyncio.gather(*(socket.send(chat, "x" * 16_000) for _ in range(150)), return_exceptions=True)
    stored = [isinstance(outcome, dict) for outcome in outcomes]
    assert 70 <= sum(stored) < 100 and all(stored[:70])
