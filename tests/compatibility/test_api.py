"""Programs written against each earlier version go on working."""

import functools
import operator
import re

import msgspec
import pytest

from clients.generator.contract import read_contract
from domain.core.dispatch import fingerprinted
from domain.core.operations import Creation
from tests.compatibility.breaks import breaks, input_fields
from tests.compatibility.names import public_names
from tests.compatibility.snapshots import Snapshot, committed

each_snapshot = pytest.mark.parametrize("snapshot", committed(), ids=lambda snapshot: snapshot.name)

# Each is in the changelog. None changes what the server takes from, or answers to, an older program.
ANNOUNCED = re.compile(
    "admin.notification.send 201.notification_id: may now be null"
    "|admin.import application/jsonl: is gone"
    "|.*visibility: .*close-friends"
)


@each_snapshot
async def test_the_published_documents_are_still_honoured(snapshot, api):
    for name in ("openapi", "asyncapi"):
        _, present = await api.raw("GET", f"/api/v1/{name}.json")
        assert [each for each in breaks(snapshot.read(name), present) if not ANNOUNCED.fullmatch(each)] == []


@each_snapshot
def test_no_setting_flag_or_export_is_gone(snapshot):
    present = public_names()
    assert [name for kind, names in snapshot.read("names").items() for name in names if name not in present[kind]] == []


def test_a_field_added_to_a_creation_leaves_the_fingerprints_of_stored_retry_keys_alone():
    class Before(Creation, kw_only=True):
        text: str

    class After(Before, kw_only=True):
        note: str | None = None
        tags: list[str] = []
        is_open: bool = True

    assert fingerprinted(After(text="a")) == fingerprinted(Before(text="a"))
    others = After(text="b"), After(text="a", note=""), After(text="a", tags=["x"]), After(text="a", is_open=False)
    assert len(set(map(fingerprinted, [Before(text="a"), *others]))) == 5


def test_nor_does_one_added_to_a_part_of_it():
    before = msgspec.defstruct("Tag", [("name", str)])
    after = msgspec.defstruct("Tag", [("name", str), ("colour", str | None, None)])

    class Tagged(Creation, kw_only=True):
        tags: list

    assert fingerprinted(Tagged(tags=[after("a")])) == fingerprinted(Tagged(tags=[before("a")]))
    assert fingerprinted(Tagged(tags=[after("a", "red")])) != fingerprinted(Tagged(tags=[before("a")]))


@each_snapshot
def test_a_strangers_creation_has_gained_no_field(snapshot):
    """Its whole request names its retry key. To add one, keep it out of that name in `Dispatcher.create_once`."""
    released = input_fields(snapshot.read("openapi"))
    open_to_all = [each for each in read_contract().operations if each.access == "anyone" and each.name in released]
    creations = {each.name: each.request_type for each in open_to_all if issubclass(each.request_type, Creation)}
    assert "auth.register" in creations
    for name, request in creations.items():
        assert set(request.__struct_fields__) == released[name] - {"Idempotency-Key"}, name


GONE = object()
SEND = ("paths", "/api/v1/chats/{chat_id}/messages", "post")
LIST = ("paths", "/api/v1/chats/{chat_id}/messages", "get")
BODY = (*SEND, "requestBody", "content", "application/json", "schema")
MESSAGE = ("components", "schemas", "Message")
CHAT_TYPE = ("components", "schemas", "Chat", "properties", "chat_type")
NULL, TEXT = {"type": "null"}, {"type": "string"}


def breaks_of(name, path, value):
    old, new = (Snapshot("format-7").read(name) for _ in range(2))
    holder = functools.reduce(operator.getitem, path[:-1], new)
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value(holder[path[-1]]) if callable(value) else value
    return breaks(old, new)


@pytest.mark.parametrize(
    ("name", "path", "value", "found"),
    [
        ("openapi", SEND, GONE, "message.send: is gone"),
        (
            "openapi",
            SEND[:2],
            lambda route: {"put": route["post"], "get": route["get"]},
            "has lost POST /api/v1/chats/",
        ),
        ("openapi", (*SEND, "x-socket"), False, "has lost its socket event"),
        ("openapi", (*SEND, "security"), [{"adminKey": []}], "has lost access"),
        ("openapi", (*SEND, "responses", "201"), GONE, "message.send 201: is gone"),
        ("openapi", (*LIST, "parameters", -1), GONE, "is gone"),
        ("openapi", (*LIST, "parameters", -1, "required"), True, "is now required"),
        ("openapi", (*BODY, "properties", "text"), GONE, "text: is gone"),
        ("openapi", (*BODY, "required"), ["text"], "text: is now required"),
        ("openapi", (*BODY, "properties", "text", "anyOf"), [TEXT], "text: no longer takes null"),
        ("openapi", (*BODY, "properties", "text", "anyOf"), [NULL, TEXT | {"maxLength": 9}], "has a new maxLength"),
        ("openapi", (*BODY, "properties", "text", "anyOf"), [NULL, {"enum": ["hi"]}], "has lost any text"),
        ("openapi", (*BODY, "properties", "text", "default"), "hi", "its default has changed"),
        ("openapi", (*MESSAGE, "properties", "text"), GONE, "text: is gone"),
        ("openapi", (*MESSAGE, "properties", "seq"), TEXT, "seq: may now be string"),
        ("openapi", (*MESSAGE, "properties", "seq"), lambda seq: {"anyOf": [seq, NULL]}, "seq: may now be null"),
        ("openapi", (*MESSAGE, "properties", "attachments", "items"), TEXT, "attachments[]: may now be string"),
        ("openapi", (*MESSAGE, "required"), [], "seq: may now be left out"),
        ("openapi", (*CHAT_TYPE, "enum"), ["group"], "chat_type: has lost private"),
        ("openapi", ("x-socket-events", "resync"), GONE, "event resync: is gone"),
        ("openapi", ("x-socket-operations", "call.start"), GONE, "socket call.start: is gone"),
        ("asyncapi", ("operations", "chat.entry.event"), GONE, "chat.entry.event: is gone"),
        ("asyncapi", ("channels", "socket", "messages", "sync.request", "name"), "catch_up", "sync: has lost sync"),
        ("asyncapi", (*MESSAGE, "properties", "text"), GONE, "text: is gone"),
        ("asyncapi", ("components", "schemas", "React", "properties", "emoji", "maxLength"), 8, "has a new maxLength"),
    ],
)
def test_a_break_is_found(name, path, value, found):
    assert any(found in line for line in breaks_of(name, path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ((*BODY, "properties", "mood"), TEXT),
        ((*BODY, "properties", "text"), {"default": None}),
        ((*MESSAGE, "properties", "mood"), TEXT),
        ((*MESSAGE, "properties", "text"), TEXT),
        ((*CHAT_TYPE, "enum"), ["channel", "group", "private"]),
        ((*SEND, "security"), [{}, {"token": []}]),
    ],
)
def test_an_addition_is_no_break(path, value):
    assert breaks_of("openapi", path, value) == []
