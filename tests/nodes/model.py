"""Random operations and disconnects on two nodes. For a long run: MODEL_STEPS=3000 MODEL_SEEDS=1,2,3."""

import asyncio
import collections
import os
import random

from tests.support.clients import RefusedError, unique
from tests.support.reference import ReferenceClient

STEPS = int(os.environ.get("MODEL_STEPS", 120))
SEEDS = [int(seed) for seed in os.environ.get("MODEL_SEEDS", "1,2").split(",")]


class Actor:
    """One person acting on what their client holds, which may be out of date, through either node."""

    def __init__(self, client, everyone, nodes, seed, done):
        self.client, self.everyone, self.nodes, self.random, self.done = (
            client,
            everyone,
            nodes,
            random.Random(seed),
            done,
        )
        self.acknowledged = []

    async def run(self):
        actions = {
            self.send: 30,
            self.reply: 8,
            self.retry: 3,
            self.edit: 8,
            self.delete: 8,
            self.react: 10,
            self.read: 8,
            self.pin: 2,
            self.add: 6,
            self.remove: 3,
            self.promote: 2,
            self.rename: 1,
            self.own_state: 2,
            self.create: 1,
            self.reconnect: 5,
            self.disconnect: 2,
        }
        for action in self.random.choices(list(actions), list(actions.values()), k=STEPS):
            copies = sorted(self.client.copies.items()) or [(None, None)]
            self.chat, self.copy = self.random.choice(copies)
            self.via = self.random.choice(
                [self.client.api.via(node) for node in self.nodes] + [self.client.socket] * bool(self.client.socket)
            )
            try:
                await (action if self.chat else self.create)()
                self.done[action.__name__] += 1
            except RefusedError as refused:
                assert refused.code in ("not_found", "forbidden", "conflict", "invalid")

    def message(self, own=False):
        texts = [message for message in self.copy.messages.values() if message["message_type"] == "text"]
        recent = [message for message in texts if not own or message["sender"]["user_id"] == self.client.api.id][-6:]
        return self.random.choice(recent) if recent else {"chat_id": self.chat, "message_id": "none"}

    def someone(self):
        return self.random.choice(self.everyone).id

    async def send(self, **fields):
        self.acknowledged.append(await self.via.send(self.chat, unique(), mention_ids=[self.someone()], **fields))

    async def reply(self):
        await self.send(reply_to_id=self.message()["message_id"])

    async def retry(self):
        for first in self.random.sample(self.acknowledged, min(1, len(self.acknowledged))):
            assert (await self.via.send(first["chat_id"], client_id=first["client_id"]))["seq"] == first["seq"]

    async def edit(self):
        fields = self.random.choice([{}, {"mention_ids": [self.someone(), self.someone()]}])
        await self.via.on(self.message(own=True), "message.edit", text=unique(), **fields)

    async def delete(self):
        await self.via.on(self.message(own=self.random.random() < 0.7), "message.delete")

    async def react(self):
        emoji = self.random.choice(["👍", "🎉", None])
        await (
            self.via.on(self.message(), "message.react", emoji=emoji)
            if emoji
            else self.via.on(self.message(), "message.unreact")
        )

    async def read(self):
        await self.via.call("chat.read", chat_id=self.chat, seq=max(0, self.copy.position - self.random.randrange(6)))

    async def pin(self):
        await self.via.on(self.message(), self.random.choice(["message.pin", "message.pin", "message.unpin"]))

    async def add(self):
        await self.via.call("chat.member.add", chat_id=self.chat, user_ids=[self.someone(), self.someone()])

    async def remove(self):
        await self.via.call("chat.member.remove", chat_id=self.chat, user_id=self.someone())

    async def promote(self):
        await self.via.call("chat.member.update", chat_id=self.chat, user_id=self.someone(), role="admin")

    async def rename(self):
        await self.via.call("chat.update", chat_id=self.chat, title=unique())

    async def own_state(self):
        await self.via.call("chat.state.update", chat_id=self.chat, draft=unique(), archived=self.random.random() < 0.3)

    async def create(self):
        await self.via.call(
            "chat.create", chat_type=self.random.choice(["group", "private"]), member_ids=[self.someone()]
        )

    async def reconnect(self):
        await self.client.connect(self.random.choice(self.nodes))

    async def disconnect(self):
        await self.client.disconnect()


async def check_model(api, nodes, seed):
    """Every client folds to a fresh read, and all saw one order."""
    order, done = {}, collections.Counter()
    users = [user.via(checked=False) for user in await api.new_users(6)]
    for founder in users[:2]:
        chat = await founder.group(*users[:5])
        for admin in users[2:4]:
            await founder.call("chat.member.update", chat_id=chat, user_id=admin.id, role="admin")
    clients = [await ReferenceClient(user, order).connect(nodes[at % 2]) for at, user in enumerate(users)]
    watchers = [await ReferenceClient(user, order).connect(nodes[at % 2]) for at, user in enumerate(users, 1)]
    actors = [Actor(client, users, nodes, f"{seed} {at}", done) for at, client in enumerate(clients)]
    await asyncio.gather(*(actor.run() for actor in actors))

    for client in clients:
        if not client.socket:
            await client.connect()
    for client in clients + watchers:
        await client.assert_equals_fresh_read()
    for message in (message for actor in actors for message in actor.acknowledged):
        assert order[message["chat_id"], message["seq"]] == ("message", message["client_id"])
    assert all(done[name] for name in ("send", "reply", "edit", "delete", "react", "read", "add", "reconnect"))
