"""The contract as Python. Only what HTTP can call gets a method."""

import json
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

from msgspec import inspect

from clients.generator.contract import (
    NOTICE,
    Contract,
    Member,
    input_members,
    is_repeatable,
    listed_member,
    members,
    takes_key,
)
from domain.core.operations import Operation

_DOCSTRING_WIDTH = 105


def types(contract: Contract) -> str:
    lines = [f'"""{NOTICE}"""', "from typing import Any, Literal, NotRequired, TypedDict"]
    for struct, name in contract.names.items():
        lines += _typed_dict(contract, name, members(contract, struct))
    for operation in _callable(contract):
        lines += _typed_dict(contract, _input_name(operation), input_members(operation.request_type))
    events = (f'tuple[Literal["{event.name}"], {contract.names[event.payload_type]}]' for event in contract.events)
    return _formatted([*lines, f"Event = ({' | '.join(events)})"], ignored="N815")


def operations(contract: Contract) -> str:
    lines = [
        f'"""{NOTICE}"""',
        "from collections.abc import AsyncIterator",
        "from typing import Unpack, cast",
        "",
        "from . import types",
        "from .http import Http, Route",
        "class Operations(Http):",
    ]
    for operation in _callable(contract):
        method, result = operation.name.replace(".", "_"), f"types.{contract.names[operation.result_type]}"
        fields = f"**fields: Unpack[types.{_input_name(operation)}]"
        route = f'"{operation.method}", "{operation.path}"'
        route += ", keyed=True" * takes_key(operation) + ", repeatable=True" * is_repeatable(operation)
        lines += [
            f"    async def {method}(self, {fields}) -> {result}:",
            _docstring(operation.description),
            f"        return cast({result}, await self._call(Route({route}), fields))",
        ]
        if listed := listed_member(operation):
            assert isinstance(listed.type, inspect.ListType)
            item = _type(contract, listed.type.item_type, "types.{}")
            lines += [
                f"    def iter_{method}(self, {fields}) -> AsyncIterator[{item}]:",
                _docstring(f"Each of the `{listed.name}` of `{method}`, across its pages."),
                f'        return self._items(self.{method}, "{listed.name}", fields)',
            ]
    return _formatted(lines)


def _callable(contract: Contract) -> list[Operation]:
    return [operation for operation in contract.operations if operation.path]


def _input_name(operation: Operation) -> str:
    return operation.name.title().replace(".", "").replace("_", "") + "Input"


def _docstring(text: str) -> str:
    first, *rest = textwrap.wrap(text.replace("\\", "\\\\").replace('"', "'"), _DOCSTRING_WIDTH) or [""]
    return textwrap.indent("\n".join([f'"""{first}', *rest]) + "\n" * bool(rest) + '"""', " " * 8)


def _typed_dict(contract: Contract, name: str, fields: list[Member]) -> list[str]:
    """Other structs are named in quotes. Postponing whole annotations would hide `NotRequired` at run time."""
    lines = [f"class {name}(TypedDict):"]
    for member in fields:
        hint = _type(contract, member.type, "{}")
        hint = repr(hint) if hint != _type(contract, member.type, "") else hint
        lines.append(f"    {member.name}: {f'NotRequired[{hint}]' if member.optional else hint}")
    return lines if fields else [*lines, "    pass"]


def _type(contract: Contract, info: inspect.Type, struct_format: str) -> str:
    def of(inner: inspect.Type) -> str:
        return _type(contract, inner, struct_format)

    match info:
        case inspect.Metadata():
            return of(info.type)
        case inspect.StructType():
            return struct_format.format(contract.names[info.cls])
        case inspect.StrType() | inspect.DateTimeType() | inspect.DateType() | inspect.TimeType() | inspect.BytesType():
            return "str"
        case inspect.IntType():
            return "int"
        case inspect.FloatType():
            return "float"
        case inspect.BoolType():
            return "bool"
        case inspect.NoneType():
            return "None"
        case inspect.AnyType() | inspect.RawType():
            return "Any"
        case inspect.LiteralType():
            return f"Literal[{', '.join(map(json.dumps, info.values))}]"
        case inspect.UnionType():
            return " | ".join(sorted(dict.fromkeys(map(of, info.types)), key=lambda option: option == "None"))
        case inspect.CollectionType():
            return f"list[{of(info.item_type)}]"
        case inspect.TupleType():
            return f"list[{' | '.join(dict.fromkeys(map(of, info.item_types)))}]"
        case inspect.DictType():
            return f"dict[{of(info.key_type)}, {of(info.value_type)}]"
    raise TypeError(f"No Python type is known for {info}")


def _formatted(lines: Iterable[str], ignored: str = "") -> str:
    source = "\n".join([f"# ruff: noqa: {', '.join(filter(None, ('E501', ignored, 'RUF100')))}", *lines])
    command = [sys.executable, "-m", "ruff", "format", "--no-cache", "--stdin-filename", str(Path(__file__)), "-"]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout
