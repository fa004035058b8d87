"""Inputs that schemathesis generates from the OpenAPI document, mixed with real ids and awkward values."""

import copy
from typing import Any, NamedTuple
from urllib.parse import unquote

import schemathesis
from schemathesis import GenerationMode
from schemathesis.core import NotSet

from tests.fuzz.rounds import SCALE, drawn
from tests.fuzz.scenes import FILES, PASSWORD

FORM = "multipart/form-data"
_SOCKET_ONLY = "/socket-only/"
_SAME_AS = {
    **dict.fromkeys(("to_user_id", "actor_id", "user_ids", "member_ids", "mention_ids", "ring_ids"), "user_id"),
    **dict.fromkeys(("from_chat_id", "group_id"), "chat_id"),
    "mentions": "user_id",
    "login": "username",
    "reply_to_id": "message_id",
    "parent_comment_id": "comment_id",
    "attachment_ids": "media_id",
    "story_ids": "story_id",
    "notification_ids": "notification_id",
    "entity_id": "post_id",
}
# What the schema calls a string, but the server reads further.
_PLAUSIBLE = {
    **{name: [PASSWORD] for name in ("password", "current_password")},
    **{name: ["zq7", "confidential", "open", "#open", "語"] for name in ("query", "tag", "hashtags", "topic_id")},
    **{name: ["+14155550123", "020 7946 0958", "00٤٤2079460958"] for name in ("phone", "phones")},
    **{name: ["22:00", "7 am", "24:00"] for name in ("start", "end")},
    **{name: ["ab" * 32] for name in ("sha256", "apns_token", "voip_token", "fcm_token")},
    **{name: [0, 1, 2, 3] for name in ("seq", "read_seq", "before_seq", "after_seq", "option", "sticker")},
    "email": ["someone@example.com", "A <a@b.example>"],
    "region": ["GB", "us"],
    "emoji": ["👍", "❤", "🇩🇪"],
    "time_zone": ["Europe/Berlin", "Pacific/Kiritimati"],
    "limit": [1, 2],
}
# Optional in the schema, but the operation does little without them.
_USUAL = {
    "message.send": {"client_id": "", "text": "open"},
    "message.forward": {"client_id": ""},
    "message.search": {"query": ""},
    "story.reply": {"client_id": ""},
    "story.create": {"media_id": ""},
    "post.create": {"caption": "open"},
    "chat.create": {"title": "open", "member_ids": [""]},
    "device.put": {"fcm_token": ""},
    "call.signal": {"description": {"type": "offer", "sdp": "v=0"}},
    "notification.ack": {"notification_ids": [""]},
    "notification.read": {"notification_ids": [""]},
    "admin.notification.send": {"text": "open"},
    "auth.register": {"username": ""},
    "admin.user.create": {"username": ""},
    "user.lookup": {"username": ""},
}
_TIMES = [
    "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59.999999-23:59",
    "9999-12-31T23:59:59Z",
    "2030-01-01T00:00:00",
]
_PLAUSIBLE |= {"muted_until": _TIMES, "until": _TIMES, "birth_date": ["0001-01-01", "9999-12-31", "2000-02-29"]}
_AWKWARD = {
    str: ["", " ", "me", "$text", "$$ROOT", "a.b", "(", "\\", ".*", "\0", "\ud800", "\u200b", "ﷺ" * 30, "İ", "²", "%"],
    int: [-1, 0, 2**31, 2**40 - 1, 2**53, 2**63, 2**64, 10**400],
    float: [-0.0, 5e-324, 1.7e308, 1e19],
    dict: [{"$ne": None}, {"a.b": {"$x": 2**64}}, {"": [1.7e308, -(2**63) - 1]}, {"_id": {"$date": 1}}],
}
_IN_MANY_OPERATIONS = {"cursor", "limit", "idempotency_key", "user_id", "chat_id", "message_id", "post_id"}
_TYPES = {"string": str, "integer": int, "number": float, "object": dict}
_NAME, _TEXT = {"enum": ["a", "b", "$c", 4]}, {"type": "string"}
_ROW = {
    **dict.fromkeys(("id", "chat", "sender"), _NAME),
    **dict.fromkeys(("text", "title", "username", "display_name", "email", "phone"), _TEXT),
    "type": {"enum": ["user", "chat", "message"]},
    "chat_type": {"enum": ["private", "group"]},
    "members": {"type": "array", "items": _NAME},
    "created_at": {"enum": ["2024-01-31T12:00:00Z", 1700000000, "1970-01-01T00:00:00.0001Z"]},
}
_NEEDED = ["type", "id", "chat", "sender", "text", "members", "created_at"]
_ROWS = {"type": "array", "items": {"type": "object", "properties": _ROW, "required": _NEEDED}, "minItems": 4}


class Input(NamedTuple):
    operation: str
    path: dict
    query: dict
    headers: dict
    body: Any
    media_type: str | None  # None without a body
    forced: tuple = ()  # a field and the value that it keeps through mixing

    @property
    def fields(self):
        """As one object, for a socket."""
        if self.media_type and not isinstance(self.body, dict):
            return self.body
        fields = self.path | {name: _untyped(value) for name, value in self.query.items()} | (self.body or {})
        key = {"idempotency_key": self.headers["Idempotency-Key"]} if "Idempotency-Key" in self.headers else {}
        return {name: value for name, value in (key | fields).items() if name != "file"}


def _untyped(value):
    """Schemathesis has spelt these for a URL already."""
    if not isinstance(value, str):
        return value
    return int(value) if value.isascii() and value.isdigit() else {"true": True, "false": False}.get(value, value)


def _completed(document):
    """Schemathesis reads only paths, so each operation that has no route is given one. An import's rows get a shape."""
    document = copy.deepcopy(document)
    document["paths"]["/api/v1/admin/import"]["post"]["requestBody"]["content"] = {
        "application/json": {"schema": _ROWS}
    }
    for name, spec in document["x-socket-operations"].items():
        body = {"required": True, "content": {"application/json": {"schema": spec["request"]}}}
        route = {"operationId": name, "requestBody": body, "responses": {"200": {"description": ""}}}
        document["paths"][_SOCKET_ONLY + name] = {"post": route}
    return document


def _input(name, case):
    has_body = not isinstance(case.body, NotSet)
    return Input(
        name,
        {key: unquote(str(value)) for key, value in (case.path_parameters or {}).items()},
        dict(case.query or {}),
        {key: value for key, value in (case.headers or {}).items() if key == "Idempotency-Key"},
        case.body if has_body else None,
        (case.media_type or "application/json") if has_body else None,
    )


def generated(document, names):
    """For each of these operations: inputs that fit its schema, and half as many that break it.

    A long round adds the edge cases of schemathesis's coverage phase, and each awkward value in each field.
    """
    schema, inputs = schemathesis.openapi.from_dict(_completed(document)), []
    schema.config.generation.update(with_security_parameters=False)
    for result in schema.get_all_operations():
        operation = result.ok()
        name = operation.definition.raw["operationId"]
        if name not in names:
            continue
        cases = drawn(operation.as_strategy(GenerationMode.POSITIVE), 2 * SCALE, name)
        if operation.body or operation.query:
            cases += drawn(operation.as_strategy(GenerationMode.NEGATIVE), SCALE, name)
        inputs += [_input(name, case) for case in cases]
        if SCALE > 1:
            edges = schema.iter_coverage_cases(
                operation, generation_modes=list(GenerationMode), generation_config=schema.config.generation
            )
            inputs += [_input(name, case) for case in edges if case.method.lower() == operation.method]
            inputs += _each_field_awkward(_input(name, cases[0]), operation.definition.raw)
    return inputs


def _each_field_awkward(given, spec):
    """One field at a time, with the required ones sound, so that nothing else is refused first."""
    body = next(iter(spec.get("requestBody", {}).get("content", {}).values()), {}).get("schema", {})
    schemas = {each["name"]: each["schema"] for each in spec.get("parameters", ()) if each["in"] != "header"}
    needed = given.body
    if "properties" in body:
        needed = {name: value for name, value in (needed or {}).items() if name in body["required"]}
        given = given._replace(media_type=given.media_type or "application/json")
    for name, schema in (schemas | body.get("properties", {})).items():
        values = _PLAUSIBLE.get(name, []) + _AWKWARD.get(_TYPES.get(schema.get("anyOf", [schema])[0].get("type")), [])
        if name not in _IN_MANY_OPERATIONS:
            yield from (given._replace(body=needed, query={}, headers={}, forced=(name, value)) for value in values)


class Mixer:
    """Swaps values for real ones. Most come from one cast, so that a message's id goes with its chat's."""

    def __init__(self, random, casts, cursors):
        self._random, self._casts, self._cursors = random, casts, cursors
        self._cast = random.choice(casts)

    def mixed(self, given):
        if given.forced or self._random.random() < 0.7:
            part = "body" if given.media_type else "query"
            if isinstance(fields := getattr(given, part), dict):
                filled = {name: value for name, value in fields.items() if value not in (None, "", [])}
                given = given._replace(**{part: _USUAL.get(given.operation, {}) | filled})
        path, query, body = (self._fields(part) for part in (given.path, given.query, given.body))
        if given.media_type == FORM and isinstance(body, dict):
            body["file"] = self._random.choice([FILES[0], self._random.choice(FILES)])
        if given.forced:
            name, value = given.forced
            (path if name in path else body if isinstance(body, dict) else query)[name] = value
        return given._replace(path=path, query=query, body=body)

    def _fields(self, fields):
        if not isinstance(fields, dict):
            return fields
        mixed = {name: self._value(name, value) for name, value in fields.items()}
        if (kind := f"{mixed.get('target_type')}_id") in self._cast:
            mixed["target_id"] = self._cast[kind]
        return mixed

    def _value(self, name, value):
        random = self._random
        if random.random() < 0.07 and type(value) in _AWKWARD:
            return random.choice(_AWKWARD[type(value)])
        if random.random() < 0.07:
            return value
        if isinstance(value, list):
            return [self._value(name, item) for item in value]
        if name in ("chats", "versions") and isinstance(value, dict):
            return {self._real("chat_id" if name == "chats" else "notification_id"): each for each in value.values()}
        if isinstance(value, dict):
            return self._fields(value)
        if (
            name in ("client_id", "username", "text", "title", "name")
            and isinstance(value, str)
            and random.random() < 0.5
        ):
            return f"n{random.getrandbits(32)}" + value * (name != "username")
        if name == "cursor":
            return random.choice(self._cursors) if self._cursors and random.random() < 0.3 else ""
        if isinstance(value, str) and (kind := _SAME_AS.get(name, name)) in self._casts[0]:
            return self._real(kind)
        return random.choice(_PLAUSIBLE[name]) if name in _PLAUSIBLE and random.random() < 0.7 else value

    def _real(self, kind):
        cast = self._cast if self._random.random() < 0.85 else self._random.choice(self._casts)
        return cast[kind] if kind in cast and self._random.random() < 0.97 else self._random.choice([*cast.values()])
