"""Finds what would break a program that was written against an earlier OpenAPI or AsyncAPI document."""

import operator
from typing import NamedTuple

# How a limit on an input changes when it takes less than before.
_TIGHTER = {
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), operator.lt),
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), operator.gt),
    **dict.fromkeys(("pattern", "format", "multipleOf"), operator.ne),
}


class Endpoint(NamedTuple):
    offers: set[str]  # its route, status, transports and callers
    inputs: dict[str, dict]
    outputs: dict[str, dict]


def _resolved(document, node):
    while "$ref" in node:
        reference, node = node["$ref"], document
        for key in reference.split("/")[1:]:
            node = node[key]
    return node


def _http_endpoint(method, path, spec):
    offers = {f"{method.upper()} {path}", *(f"access by {way}" for way in spec["security"])}
    parameters = {f"{each['in']} {each['name']}": each for each in spec["parameters"]}
    inputs = {
        "parameters": {
            "type": "object",
            "properties": {name: each["schema"] for name, each in parameters.items()},
            "required": [name for name, each in parameters.items() if each.get("required")],
        },
        "application/json": {"type": "object", "properties": {}},  # so that a first required field is noticed
    } | {kind: each["schema"] for kind, each in spec.get("requestBody", {}).get("content", {}).items()}
    outputs = {status: each["content"]["application/json"]["schema"] for status, each in spec["responses"].items()}
    return Endpoint(offers | ({"its socket event"} if spec["x-socket"] else set()), inputs, outputs)


def _openapi_endpoints(document):
    for path, methods in document["paths"].items():
        for method, spec in methods.items():
            yield spec["operationId"], _http_endpoint(method, path, spec)
    for name, spec in document["x-socket-operations"].items():
        yield f"socket {name}", Endpoint(set(), {"request": spec["request"]}, {"result": spec["result"]})
    for name, spec in document["x-socket-events"].items():
        yield f"event {name}", Endpoint(set(), {}, {"payload": spec["schema"]})


def _asyncapi_endpoints(document):
    for key, spec in document["operations"].items():
        message = _resolved(document, spec["messages"][0])
        offers = {message["name"], _resolved(document, spec["channel"])["address"]}
        if spec["action"] == "send":
            yield key, Endpoint(offers, {}, {"payload": message["payload"]})
        else:
            result, error = (_resolved(document, each)["payload"] for each in spec["reply"]["messages"])
            yield key, Endpoint(offers, {"request": message["payload"]}, {"result": result, "error": error})


def _options(document, schema):
    """A union's members, by the JSON type that each takes."""
    schema = _resolved(document, schema)
    if "anyOf" in schema:
        return [option for each in schema["anyOf"] for option in _options(document, each)]
    if "enum" in schema:
        return [("null", {})] * (None in schema["enum"]) + [("string", schema)] * any(schema["enum"])
    return [(schema.get("type", "anything"), schema)]


def _covers(wide, narrow):
    return wide in (narrow, "anything") or (wide, narrow) == ("number", "integer")


class _Comparison:
    """An input must take all that it took. An output may gain fields and enum values, which clients ignore."""

    def __init__(self, old, new, *, is_input):
        self._old, self._new, self._is_input = old, new, is_input
        self._seen = set()

    def schemas(self, old, new, path):
        if "$ref" in old and "$ref" in new:
            if (pair := (old["$ref"], new["$ref"])) in self._seen:
                return
            self._seen.add(pair)
        if self._is_input and "default" in old and old["default"] != new.get("default"):
            yield f"{path}: its default has changed"
        olds, news = _options(self._old, old), _options(self._new, new)
        if self._is_input:
            for kind, option in olds:
                matches = [self._same_type(option, other, path) for wide, other in news if _covers(wide, kind)]
                yield from min(map(list, matches), key=len, default=[f"{path}: no longer takes {kind}"])
        else:
            for kind, option in news:
                matches = [self._same_type(other, option, path) for wide, other in olds if _covers(wide, kind)]
                yield from min(map(list, matches), key=len, default=[f"{path}: may now be {kind}"])

    def _same_type(self, old, new, path):
        if "enum" in new and (lost := set(old.get("enum", ["any text"] * self._is_input)) - set(new["enum"])):
            yield f"{path}: has lost {', '.join(sorted(map(str, lost)))}"
        for limit, is_tighter in _TIGHTER.items() if self._is_input else ():
            if limit in new and (limit not in old or is_tighter(new[limit], old[limit])):
                yield f"{path}: has a new {limit}"
        if not self._is_input and "format" in old and old["format"] != new.get("format"):
            yield f"{path}: is no longer a {old['format']}"
        for part in ("items", "additionalProperties", "propertyNames"):
            if (
                isinstance(old.get(part, {}), dict)
                and isinstance(new.get(part, {}), dict)
                and (part in old or part in new)
            ):
                yield from self.schemas(old.get(part, {}), new.get(part, {}), f"{path}[]")
        if "type" in new:
            yield from self._fields(old, new, path)

    def _fields(self, old, new, path):
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.schemas(field, new["properties"][name], f"{path}.{name}")
            else:
                yield f"{path}.{name}: is gone"
        was_required, is_required = set(old.get("required", ())), set(new.get("required", ()))
        if self._is_input:
            yield from (f"{path}.{name}: is now required" for name in sorted(is_required - was_required))
        else:
            optional = (was_required - is_required) & new.get("properties", {}).keys()
            yield from (f"{path}.{name}: may now be left out" for name in sorted(optional))


def breaks(old, new):
    endpoints = _asyncapi_endpoints if "asyncapi" in old else _openapi_endpoints
    present, found = dict(endpoints(new)), []
    inputs, outputs = _Comparison(old, new, is_input=True), _Comparison(old, new, is_input=False)
    for name, before in endpoints(old):
        if name not in present:
            found.append(f"{name}: is gone")
            continue
        after = present[name]
        found += [f"{name}: has lost {offer}" for offer in sorted(before.offers - after.offers)]
        for comparison, olds, news in ((inputs, before.inputs, after.inputs), (outputs, before.outputs, after.outputs)):
            for part, schema in olds.items():
                path = f"{name} {part}"
                found += comparison.schemas(schema, news[part], path) if part in news else [f"{path}: is gone"]
    return found


def input_fields(document):
    """By operation, wherever in an OpenAPI document's request they go."""
    return {
        name.removeprefix("socket "): {
            field.split()[-1]
            for part in endpoint.inputs.values()
            for field in _resolved(document, part).get("properties", ())
        }
        for name, endpoint in _openapi_endpoints(document)
    }
