"""Each workload runs on a deployment of its own."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from benchmarks import media
from benchmarks.broadcasting import broadcast
from benchmarks.calling import calls
from benchmarks.client import Client
from benchmarks.conversations import conversations
from benchmarks.crowds import crowds
from benchmarks.deployment import a_few_at_a_time, deployed
from benchmarks.importing import importing
from benchmarks.long_history import long_history
from benchmarks.mix import mix, soak
from benchmarks.operations.timing import operations
from benchmarks.pacing import Figures, in_turn
from benchmarks.pushing import most_pushes, pushes_beside_chat
from benchmarks.reconnecting import reconnect
from benchmarks.shards import private_on_shards
from benchmarks.social import explore, feed, social
from benchmarks.traffic import Traffic, flat_out_alone, rooms_of


async def _two_nodes(seconds: float, *, chats: int, members: int) -> Figures:
    async with deployed(nodes=2) as deployment:
        traffic = Traffic(deployment)
        sending = [
            (room, member) for room in await rooms_of(deployment, traffic, chats, members) for member in range(members)
        ]
        return await traffic.measure(partial(traffic.open_loop, sending, rate=1000), seconds, members)


async def _memory(seconds: float) -> Figures:
    async with deployed() as deployment:
        traffic, (node,) = Traffic(deployment), deployment.nodes
        await rooms_of(deployment, traffic, 20, 2)
        before = node.memory_info().rss
        rooms = await rooms_of(deployment, traffic, 1000, 2)
        await asyncio.sleep(seconds)
        connections = sum(client.open for room in rooms for client in room.clients)
        return {
            "connections": connections,
            "kib_per_connection": round((node.memory_info().rss - before) / 1024 / connections, 1),
        }


async def _many_chats(seconds: float) -> Figures:
    async with deployed() as deployment:
        reader, *peers = await deployment.accounts(1001)
        chats = await a_few_at_a_time(deployment.chat([peer, reader]) for peer in peers)
        for number in range(3):
            body = {"client_id": str(number), "text": "x" * 100}
            sends = (
                deployment.request("POST", f"/chats/{chat}/messages", peer.token, body)
                for chat, peer in zip(chats, peers, strict=True)
            )
            await a_few_at_a_time(sends)
        client = await Client(reader.token, lambda packet: None).connect(deployment.ports[0])

        async def list_chats(limit: int) -> None:
            if (await client.call("chat.list", limit=limit))["unread_total"] != 3000:
                raise RuntimeError("the unread total is wrong")

        async def sync_every_page(behind: int) -> None:
            positions = dict.fromkeys(chats, 4) | dict.fromkeys(chats[:behind], 3)
            page, items = {"has_more": True, "next_cursor": None}, []
            while page["has_more"]:
                page = await client.call("sync", chats=positions, cursor=page["next_cursor"])
                items += page["chats"]
            if (len(items), sum(len(item["entries"]) for item in items)) != (1000, behind):
                raise RuntimeError("sync left something out")

        reads = {
            "chat_list_of_20": partial(list_chats, 20),
            "chat_list_of_200": partial(list_chats, 200),
            "sync_50_chats_behind": partial(sync_every_page, 50),
            "sync_all_chats_behind": partial(sync_every_page, 1000),
        }
        return await in_turn(reads, seconds)


WORKLOADS: dict[str, Callable[[float], Awaitable[Figures]]] = {
    "conversations": conversations,
    "private": partial(flat_out_alone, chats=200, members=2, senders=1),
    "private-prose": partial(flat_out_alone, chats=200, members=2, senders=1, prose=True),
    "private-on-shards": private_on_shards,
    "group": partial(flat_out_alone, chats=1, members=200, senders=10),
    "idle": partial(flat_out_alone, chats=1, members=2, senders=1, pause=0.02),
    "memory": _memory,
    "two-nodes-one-chat": partial(_two_nodes, chats=1, members=10),
    "two-nodes-100-chats": partial(_two_nodes, chats=100, members=2),
    "many-chats": _many_chats,
    "large-group": partial(flat_out_alone, chats=1, members=5000, senders=1, pause=0.2),
    "push-fcm": partial(pushes_beside_chat, provider="fcm", recipients=10),
    "push-apns": partial(pushes_beside_chat, provider="apns", recipients=10),
    "push-web": partial(pushes_beside_chat, provider="web", recipients=10),
    "push-fcm-private": most_pushes,
    "broadcast": broadcast,
    "calls": partial(calls, nodes=1),
    "calls-two-nodes": partial(calls, nodes=2),
    "mix": mix,
    "soak": soak,
    "reconnect": reconnect,
    "long-history": long_history,
    "import": importing,
    "social": partial(social, follows=1_000_000),
    "social-large": partial(social, follows=5_000_000),
    "feed": feed,
    "explore": explore,
    "operations": operations,
    "crowds": partial(crowds, nodes=1),
    "crowds-two-nodes": partial(crowds, nodes=2),
    "photo": media.photo,
    "clip": media.clip,
    "tray": media.tray,
}
