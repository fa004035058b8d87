"""A client that follows the protocol to the letter. What it folds from events must equal a fresh read."""

import asyncio
import contextlib

import aiohttp

from harness.waiting import until
from tests.support.clients import RefusedError

SHARED_FIELDS = ("title", "member_count", "admins_only", "disappear_seconds", "pinned_message_ids", "history", "custom")
OWN_FIELDS = ("pinned", "archived", "muted_until", "draft", "state_version")
MESSAGE_FIELDS = ("seq", "updated_seq", "message_type", "text", "reactions", "reply_to", "edited_at", "deleted_at")


class ChatCopy:
    def __init__(self, user_id, chat, history):
        self.user_id, self.chat, self.position, self.messages = user_id, chat, chat["head_seq"], {}
        for message in history:
            self.keep(message)

    def keep(self, message):
        held = self.messages.get(message["message_id"])
        if held is None or held["updated_seq"] < message["updated_seq"]:
            self.messages[message["message_id"]] = message

    def apply(self, entry):
        self.position = entry["seq"]
        self.chat |= {name: entry[name] for name in SHARED_FIELDS if name in entry}
        self.chat["role"] = entry.get("roles", {}).get(self.user_id, self.chat["role"])
        for message in filter(None, (entry.get("message"), entry.get("system"))):
            self.keep(message)
        if entry["kind"] in ("edit", "delete"):
            target = self.messages[entry["message"]["message_id"]]
            for message in self.messages.values():
                if message["reply_to"] and message["reply_to"]["message_id"] == target["message_id"]:
                    message["reply_to"]["text"] = target["text"]

    def adopt_own_state(self, chat):
        self.chat["read_seq"] = max(self.chat["read_seq"], chat["read_seq"])
        if chat["state_version"] >= self.chat["state_version"]:
            self.chat |= {name: chat[name] for name in OWN_FIELDS}

    def summary(self):
        """Counts and the preview are worked out from the messages, independently of the server."""
        messages = sorted(self.messages.values(), key=lambda message: message["seq"])
        existing = [message for message in messages if message["message_type"] == "text" and not message["deleted_at"]]
        unread = [m for m in existing if m["seq"] > self.chat["read_seq"] and m["sender"]["user_id"] != self.user_id]
        mentioning = [message for message in existing if self.user_id in message.get("mention_ids", ())]
        mentions = [message.get("mention_seqs", {}).get(self.user_id, message["seq"]) for message in mentioning]
        derived = {
            "head_seq": self.position,
            "unread_count": len(unread),
            "unread_mentions": sum(seq > self.chat["read_seq"] for seq in mentions),
            "last_message": existing[-1] if existing else None,
        }
        return summarise(self.chat | derived, messages)


def summarise(chat, messages):
    names = (
        *SHARED_FIELDS,
        *OWN_FIELDS,
        "role",
        "first_seq",
        "head_seq",
        "read_seq",
        "unread_count",
        "unread_mentions",
    )
    last = chat["last_message"]
    return {name: chat[name] for name in names} | {
        "last_message": last and (last["seq"], last["text"]),
        "messages": [{name: message[name] for name in MESSAGE_FIELDS} for message in messages],
    }


class ReferenceClient:
    def __init__(self, api, order=None):
        self.api = api
        self.copies = {}
        self.socket = None
        self.order = {} if order is None else order  # shared between clients: what stands at each seq
        self._events = asyncio.Queue()
        self._folder = asyncio.create_task(self._fold())
        api.world.sockets.append(self)

    async def connect(self, server=None):
        await self.disconnect()
        self.api = self.api.via(server)
        self.socket = await self.api.connect(lambda name, payload: self._events.put_nowait((name, payload)))
        self._events.put_nowait(("resync", {}))
        return self

    async def disconnect(self):
        if self.socket:
            socket, self.socket = self.socket, None
            await socket.close()
            assert_live_order(socket)

    async def close(self):
        await self.disconnect()
        self._folder.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._folder

    async def assert_equals_fresh_read(self, seconds=10):
        """Asks for nothing itself: whatever the client lacks must come from events."""
        chats = [
            chat for archived in (False, True) for chat in await self.api.pages("chat.list", "chats", archived=archived)
        ]
        fresh = {chat["chat_id"]: summarise(chat, await self.api.history(chat["chat_id"])) for chat in chats}
        with contextlib.suppress(AssertionError):
            await until(lambda: self._folder.done() or self._folded() == fresh, seconds)
        if self._folder.done():
            self._folder.result()
        assert self._folded() == fresh

    def _folded(self):
        return {chat_id: copy.summary() for chat_id, copy in self.copies.items()}

    async def _fold(self):
        while True:
            name, payload = await self._events.get()
            copy = self.copies.get(payload.get("chat_id"))
            if name == "chat.entry":
                self._note_order(payload)
            if name == "chat.entry" and copy and payload["seq"] <= copy.position + 1:
                self._apply(copy, payload)
            elif name in ("chat.entry", "resync"):
                await self._sync_until_done()
            elif name == "chat.state" and copy:
                copy.adopt_own_state(payload)

    def _apply(self, copy, entry):
        if entry["seq"] == copy.position + 1:
            copy.apply(entry)
            if self.api.id in [user["user_id"] for user in entry.get("removed", ())]:
                del self.copies[entry["chat_id"]]

    def _note_order(self, entry):
        if entry["kind"] != "skip":
            seen = entry["kind"], entry.get("message", {}).get("client_id")
            assert self.order.setdefault((entry["chat_id"], entry["seq"]), seen) == seen

    async def _sync_until_done(self):
        while True:
            try:
                if not await self._sync():
                    return
            except RefusedError as refused:
                assert refused.code in ("not_found", "unavailable")  # removed meanwhile, or an outage
            except aiohttp.ClientError:
                await asyncio.sleep(0.1)

    async def _sync(self):
        """One pass over every page. True if a chat has more."""
        positions = {chat_id: copy.position for chat_id, copy in self.copies.items()}
        more, page = False, {"has_more": True, "next_cursor": None}
        while page["has_more"]:
            page = await self.api.call("sync", chats=positions, cursor=page["next_cursor"])
            for chat_id in page["left_chat_ids"]:
                del self.copies[chat_id]
            for item in page["chats"]:
                chat_id = item["chat"]["chat_id"]
                if item["reset"] or chat_id not in positions:
                    self.copies[chat_id] = ChatCopy(self.api.id, item["chat"], await self.api.history(chat_id))
                    continue
                copy = self.copies[chat_id]
                for entry in item["entries"]:
                    assert entry["seq"] == copy.position + 1
                    self._note_order(entry)
                    copy.apply(entry)
                copy.adopt_own_state(item["chat"])
                more = more or item["has_more"]
        return more


def assert_live_order(socket):
    """On one connection a chat's entries rise by one, except across a time when its user was not in it."""
    last = {}
    for entry in socket.received("chat.entry"):
        previous = last.get(entry["chat_id"])
        if previous and socket.api.id in [user["user_id"] for user in previous.get("removed", ())]:
            assert entry["seq"] > previous["seq"]
        elif previous:
            assert entry["seq"] == previous["seq"] + 1
        last[entry["chat_id"]] = entry
