"""The OpenAPI document, derived from the operation table."""

import re
from collections.abc import Sequence
from importlib.metadata import version

from domain.core.errors import ErrorBody
from domain.core.operations import Event, Operation
from server.http.api import API_ROOT
from server.http.callers import ACT_AS, may_be_called_as
from server.http.schemas import Schema, schemas_of

_DESCRIPTION = """\
Every operation marked `x-socket` is also a Socket.IO event: connect to `/socket.io` with `auth: {token}` and emit its
`operationId` with one object that merges its path, query and body fields. The ack is the HTTP body.
Those that only a socket can call are under `x-socket-operations`, and the server's events under `x-socket-events`.

Three kinds of route carry bytes, not JSON. `GET /api/v1/files/{media_id}/{name}` serves the URLs of an Attachment,
with the bearer header or `?access=` from `auth.file_token`, Range and ETag. `/api/v1/uploads` speaks tus 1.0.0.
`GET /api/v1/users/me/export` gives a ZIP file of all one's data.

Every reply has the header `X-Request-Id`, which is the request's own if it had one."""
_SECURITY: dict[str, list[Schema]] = {
    "user": [{"token": []}],
    "anyone": [{}, {"token": []}],
    "moderator": [{"adminKey": []}, {"token": ["moderator"]}],
    "admin": [{"adminKey": []}, {"token": ["admin"]}],
}
# For the first steps in /docs, which would otherwise fill every optional field with "string".
_EXAMPLES = {
    "auth.register": {"username": "ann", "password": "correct horse"},
    "auth.login": {"login": "ann", "password": "correct horse"},
    "admin.user.create": {"username": "bob"},
    "chat.create": {"chat_type": "group", "title": "Book club", "member_ids": []},
    "message.send": {"client_id": "1", "text": "Hello"},
    "sync": {"chats": {}},
}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def openapi_document(operations: Sequence[Operation], events: Sequence[Event]) -> Schema:
    types = [
        ErrorBody,
        *(kind for operation in operations for kind in (operation.request_type, operation.result_type)),
        *(event.payload_type for event in events),
    ]
    reference, components = schemas_of(types)
    paths: dict[str, Schema] = {}
    for operation in (operation for operation in operations if operation.path):
        request = components[reference[operation.request_type]["$ref"].rpartition("/")[2]]
        summary, _, details = operation.description.partition(". ")
        paths.setdefault(API_ROOT + operation.path, {})[operation.method.lower()] = {
            "operationId": operation.name,
            "tags": [operation.name.partition(".")[0]],
            "summary": summary.rstrip("."),
            "description": " ".join(filter(None, (details, _limit(operation), _socket_name(operation)))),
            "security": _SECURITY[operation.access] + [{"adminKey": []}] * may_be_called_as(operation),
            "x-socket": operation.on_socket,
            **_input(operation, request),
            "responses": {
                str(operation.status): {"description": "Success.", **_json(reference[operation.result_type])},
                "default": {"description": "An error that names its cause.", **_json(reference[ErrorBody])},
            },
        }
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Hubbub", "version": version("hubbub"), "description": _DESCRIPTION},
        "servers": [{"url": "../..", "description": "Where this document came from"}],  # under any prefix
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": bearer, "adminKey": bearer}},
        "x-socket-operations": {
            operation.name: {
                "description": " ".join(filter(None, (operation.description, _limit(operation)))),
                "request": reference[operation.request_type],
                "result": reference[operation.result_type],
            }
            for operation in operations
            if not operation.path
        },
        "x-socket-events": {
            event.name: {"description": event.description, "schema": reference[event.payload_type]} for event in events
        },
    }


def _limit(operation: Operation) -> str:
    limit = operation.limit
    return f"Limit: {limit.uses} {limit.name} in {limit.seconds} s." if limit else ""


def _socket_name(operation: Operation) -> str:
    return f"On a socket: `{operation.name}`." if operation.on_socket else ""


def _input(operation: Operation, request: Schema) -> Schema:
    fields, required = dict(request["properties"]), request.get("required", [])
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": fields.pop(name)}
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    if may_be_called_as(operation):
        about = "With the admin key: the person to act as, by id or as `ext:` and the app's own id."
        parameters.append({"name": ACT_AS, "in": "header", "description": about, "schema": {"type": "string"}})
    if "idempotency_key" in fields:
        parameters.append({"name": "Idempotency-Key", "in": "header", "schema": _not_null(fields["idempotency_key"])})
    if operation.method in ("GET", "DELETE") or operation.takes_lines or not fields:
        parameters += [
            {"name": name, "in": "query", "required": name in required, "schema": _in_query(_not_null(schema))}
            for name, schema in fields.items()
        ]
        # Any type is taken. Generators know this one, and not application/jsonl.
        file = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        lines = {"required": True, "description": "JSON Lines.", "content": file}
        return {"parameters": parameters} | ({"requestBody": lines} if operation.takes_lines else {})
    needed = [name for name in required if name in fields]
    body = {"type": "object", "properties": fields, "required": needed, "additionalProperties": False}
    if example := _EXAMPLES.get(operation.name):
        body["examples"] = [example]
    content = _json(body)["content"]
    if operation.takes_file:
        content = {"multipart/form-data": _form(fields), **(content if operation.on_socket else {})}
    return {
        "parameters": parameters,
        "requestBody": {"required": bool(needed) or operation.takes_file, "content": content},
    }


def _form(fields: Schema) -> Schema:
    properties = {"file": {"type": "string", "format": "binary"}} | {
        name: _not_null(each) for name, each in fields.items()
    }
    lists = {name: {"contentType": "application/json"} for name, each in fields.items() if each.get("type") == "array"}
    schema = {"type": "object", "properties": properties, "required": ["file"], "additionalProperties": False}
    return {"schema": schema, "encoding": lists}


def _in_query(schema: Schema) -> Schema:
    if schema.get("type") != "object":
        return schema
    about = "A JSON object, each of whose fields must be equal."
    return {"type": "string", "contentMediaType": "application/json", "contentSchema": schema, "description": about}


def _not_null(schema: Schema) -> Schema:
    """A URL or header cannot say null; it leaves the parameter out."""
    return next((option for option in schema.get("anyOf", ()) if option != {"type": "null"}), schema)
