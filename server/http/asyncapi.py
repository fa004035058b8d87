"""The AsyncAPI document for the socket side, derived from the operation table."""

from collections.abc import Sequence
from importlib.metadata import version

from domain.core.errors import ErrorBody
from domain.core.operations import Event, Operation
from server.http.schemas import Schema, schemas_of

_DESCRIPTION = """\
Connect a Socket.IO 4 client to `/socket.io`, default namespace, with `auth: {token}`. A message's `name` is its event.
An operation's reply is the event's acknowledgement: its result, or an error."""
_CHANNEL = {"$ref": "#/channels/socket"}
_ERROR = "error"


def asyncapi_document(operations: Sequence[Operation], events: Sequence[Event]) -> Schema:
    """Actions are the server's, as AsyncAPI has it: it receives operations, and sends events."""
    callable_ = [operation for operation in operations if operation.on_socket]
    # An operation and an event may share a name, so each id says which it is.
    payloads: dict[str, tuple[str | None, type]] = {_ERROR: (None, ErrorBody)}
    actions: dict[str, Schema] = {}
    for operation in callable_:
        request, result = f"{operation.name}.request", f"{operation.name}.result"
        payloads |= {request: (operation.name, operation.request_type), result: (None, operation.result_type)}
        actions[operation.name] = {
            "action": "receive",
            "description": operation.description,
            **_on_channel(request),
            "reply": _on_channel(result, _ERROR),
        }
    for event in events:
        key = f"{event.name}.event"
        payloads[key] = event.name, event.payload_type
        actions[key] = {"action": "send", "description": event.description, **_on_channel(key)}
    reference, schemas = schemas_of([kind for _, kind in payloads.values()])
    messages = {
        key: {"payload": reference[kind]} | ({"name": name} if name else {}) for key, (name, kind) in payloads.items()
    }
    return {
        "asyncapi": "3.1.0",
        "info": {"title": "Hubbub", "version": version("hubbub"), "description": _DESCRIPTION},
        "defaultContentType": "application/json",
        "channels": {"socket": {"address": "/socket.io", "messages": messages}},
        "operations": actions,
        "components": {"schemas": schemas},
    }


def _on_channel(*keys: str) -> Schema:
    return {"channel": _CHANNEL, "messages": [{"$ref": f"#/channels/socket/messages/{key}"} for key in keys]}
