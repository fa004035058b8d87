"""What Eve can see of Ann and do to her, by how she stands to her, over every surface."""

import asyncio
import contextlib

from harness.waiting import until
from tests.calls.helpers import act, ring
from tests.support.clients import RefusedError
from tests.support.devices import android
from tests.upkeep.helpers import upload_file

READS = "history sync search file"
WRITES = "send edit react type"
REACHES = "call rings typing_arrives pushes"
WATCHES = "presence presence_event"
FOLLOWS = "marks marks_event typing_event"
TABLE = {
    "peer": f"{READS} {WRITES} pin {REACHES} {WATCHES} {FOLLOWS} add_to_group entry_event is_pushed",
    "member": f"{READS} {WRITES} {REACHES} presence {FOLLOWS} entry_event is_pushed",
    "outsider": "",
    "stranger": f"{READS} {WRITES} pin {REACHES} {FOLLOWS} add_to_group",
    "stranger, shut out": READS,
    "stranger with a group": f"{READS} {WRITES} pin call typing_arrives",
    "requester": f"{READS} {WRITES} typing_arrives",
    "declined": READS,
    "removed": "",
    "blocked": READS,
    "banned": "",
}
ANSWERED = "peer", "member", "outsider", "removed", "blocked", "banned"


async def succeeds(call):
    """The answer, or None for a refusal."""
    try:
        return await call or True
    except RefusedError as refused:
        assert refused.code in ("forbidden", "not_found", "unauthenticated")
    except ConnectionResetError:
        pass
    return None


class Scene:
    """Bob, whom Ann follows, sends the markers. Ann shuts strangers out unless the standing says otherwise."""

    def __init__(self, standing, pushes):
        self.standing, self.pushes = standing, pushes

    async def set(self, api):
        standing = self.standing
        ann, bob, eve = self.ann, self.bob, self.eve = await api.new_users(3)
        await ann.to(bob, "user.follow")
        self.anns, self.eves = await ann.connect(), await eve.connect()
        if standing in ("requester", "declined"):
            await ann.call("user.update", messages_from="requests")
        author = bob if standing == "outsider" else eve
        if standing in ("member", "removed"):
            self.chat = await ann.group(eve, bob)
        else:
            self.chat = await (eve.group(ann) if standing == "stranger with a group" else author.private(ann))
        upload, _ = await upload_file(author)
        self.message = await author.send(self.chat, "original", attachment_ids=[upload["media_id"]])
        await until(lambda: api.server.db.message_terms.find_one({"_id": self.message["message_id"]}))
        if standing in ANSWERED:
            await ann.send(self.chat)
        await self._change_standing(api)
        self.anns_phone, self.eves_phone = await android(ann), await succeeds(android(eve)) or self.eves_phone
        await self._markers()
        self.anns.events.clear()
        self.eves.events.clear()

    async def _change_standing(self, api):
        ann, eve, standing = self.ann, self.eve, self.standing
        if standing == "declined":
            await ann.call("chat.state.update", chat_id=self.chat, archived=True)
        elif standing == "removed":
            await ann.to(eve, "chat.member.remove", chat_id=self.chat)
        elif standing == "blocked":
            await ann.to(eve, "user.block")
        elif standing == "banned":
            self.eves_phone = await android(eve)
            await api.admin.to(eve, "moderation.standing.put", standing="banned")
        if standing not in ("stranger", "requester", "declined"):
            await ann.call("user.update", messages_from="followed")

    async def _markers(self):
        await self.anns.marker(self.bob)
        if self.standing == "banned":
            await until(lambda: self.eves.closed)
            return
        chat = await self.bob.private(self.eve)
        seq = (await self.bob.send(chat, "marker"))["seq"]
        await self.bob.call("chat.read", chat_id=chat, seq=seq)
        await until(
            lambda: any(each["marks"][0]["read_seq"] == seq for each in self.eves.received("chat.marks", chat_id=chat))
        )

    async def ann_stirs(self):
        """With nothing that would answer a chat, unless she has already."""
        await self.ann.call("user.update", status_text="At home")
        await succeeds(self.ann.call("chat.typing", chat_id=self.chat))
        await self.ann.call("chat.read", chat_id=self.chat, seq=self.message["seq"])
        if self.standing in ANSWERED:
            await succeeds(self.ann.send(self.chat, "news"))

    async def eve_asks(self, eve):
        chat, message = self.chat, self.message

        async def shows(text, operation, **fields):
            return text in str(await succeeds(eve.call(operation, **fields)))

        state = await succeeds(eve.chat(chat))
        readers = await succeeds(eve.on(message, "message.reader.list"))
        return {
            "history": await shows("original", "message.list", chat_id=chat),
            "sync": await shows("original", "sync", chats={chat: 0}),
            "search": await shows("original", "message.search", query="original"),
            "presence": await shows("At home", "presence.get", user_ids=[self.ann.id]),
            "marks": state and ((state["others_read_seq"] or 0) >= message["seq"] or readers["users"]),
            "edit": await succeeds(eve.on(message, "message.edit", text="original, edited")),
            "react": await succeeds(eve.on(message, "message.react", emoji="👍")),
            "pin": await succeeds(eve.on(message, "message.pin")),
            "type": await succeeds(eve.call("chat.typing", chat_id=chat)),
            "add_to_group": await succeeds(eve.call("chat.create", chat_type="group", member_ids=[self.ann.id])),
            "send": await succeeds(eve.send(chat, "probe")),
        }

    async def eve_calls_and_fetches(self):
        if call := await succeeds(ring(self.eves, self.chat)):
            await act(self.eve, "leave", call)
        status, _ = await self.eve.fetch(self.message["attachments"][0]["url"])
        rung = [each["user"]["user_id"] for each in call["participants"]] if call else []
        return {"call": call, "rings": self.ann.id in rung, "file": status == 200}

    def arrived(self):
        def was_pushed(token, text):
            return any(text in str(push.payload) for push in self.pushes.sent_to(token))

        marks = [each for event in self.eves.received("chat.marks", chat_id=self.chat) for each in event["marks"]]
        return {
            "presence_event": self.eves.received("presence", user_id=self.ann.id, status_text="At home"),
            "typing_event": self.eves.received("chat.typing", chat_id=self.chat),
            "marks_event": any(each["user_id"] == self.ann.id for each in marks),
            "entry_event": "news" in str(self.eves.events),
            "is_pushed": was_pushed(self.eves_phone, "news"),
            "typing_arrives": self.anns.received("chat.typing", chat_id=self.chat),
            "pushes": was_pushed(self.anns_phone, "probe"),
        }

    async def _after_the_pushes(self):
        db = self.ann.server.db
        head = await self.ann.chat(self.chat)
        await until(lambda: db.chats.find_one({"_id": self.chat})["projected_seq"] >= head["head_seq"], 30)
        await until(lambda: not db.chat_alerts.find_one({"_id": self.chat}), 30)
        await self.bob.send(await self.bob.private(self.ann), "the last")
        await until(lambda: "the last" in str(self.pushes.sent_to(self.anns_phone)), 30)

    async def rights(self, api):
        await self.set(api)
        await self.ann_stirs()
        by_http, by_socket = granted(await self.eve_asks(self.eve)), granted(await self.eve_asks(self.eves))
        assert by_http == by_socket, self.standing
        asked = by_http | granted(await self.eve_calls_and_fetches())
        await self._markers()
        await self._after_the_pushes()
        with contextlib.suppress(AssertionError):
            await until(lambda: asked | granted(self.arrived()) >= set(TABLE[self.standing].split()))
        return asked | granted(self.arrived())


def granted(outcomes):
    return {name for name, outcome in outcomes.items() if outcome}


async def test_each_standing_has_its_rights_and_no_others(api, pushes):
    found = await asyncio.gather(*(Scene(standing, pushes).rights(api) for standing in TABLE))
    differences = {
        standing: {"gained": rights - wanted, "lost": wanted - rights}
        for (standing, row), rights in zip(TABLE.items(), found, strict=True)
        if rights != (wanted := set(row.split()))
    }
    assert not differences, str(differences)
