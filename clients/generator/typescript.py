"""The contract as TypeScript."""

import json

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


def types(contract: Contract) -> str:
    lines = [f"// {NOTICE}", ""]
    for struct, name in contract.names.items():
        fields = [f"  {_member(contract, member)};" for member in members(contract, struct)]
        empty = [f"export type {name} = Record<string, never>;"]
        lines += [f"export interface {name} {{", *fields, "}", ""] if fields else [*empty, ""]
    lines.append("export interface Operations {")
    for operation in contract.operations:
        fields = [f"      {_input(contract, member)};" for member in input_members(operation.request_type)]
        lines += [_comment(operation.description), f'  "{operation.name}": {{']
        lines += ["    input: {", *fields, "    };"] if fields else ["    input: Record<string, never>;"]
        lines.append(f"    result: {contract.names[operation.result_type]};")
        if listed := listed_member(operation):
            assert isinstance(listed.type, inspect.ListType)
            lines.append(f"    item: {_type(contract, listed.type.item_type)};")
        lines.append("  };")
    lines += ["}", "", "export interface ServerEvents {"]
    for event in contract.events:
        lines += [_comment(event.description), f'  "{event.name}": {contract.names[event.payload_type]};']
    return "\n".join([*lines, "}", ""])


def routes(contract: Contract) -> str:
    lines = [
        f"// {NOTICE}",
        "",
        'import type { OperationName, Route } from "../operations.ts";',
        "",
        "export const routes: Record<OperationName, Route> = {",
    ]
    for operation in contract.operations:
        listed = listed_member(operation)
        route = {
            "http": operation.path and [operation.method, operation.path],
            "socket": operation.on_socket,
            "keyed": takes_key(operation),
            "repeatable": is_repeatable(operation),
            "items": listed and listed.name,
        }
        fields = ", ".join(f"{name}: {json.dumps(value)}" for name, value in route.items() if value)
        lines.append(f'  "{operation.name}": {{ {fields} }},')
    return "\n".join([*lines, "};", ""])


def _comment(text: str) -> str:
    return f"  /** {' '.join(text.replace('*/', '* /').split())} */"


def _member(contract: Contract, member: Member) -> str:
    return f"{member.name}{'?' * member.optional}: {_type(contract, member.type)}"


def _input(contract: Contract, member: Member) -> str:
    return _member(contract, member) + " | undefined" * member.optional


def _type(contract: Contract, info: inspect.Type) -> str:
    match info:
        case inspect.Metadata():
            return _type(contract, info.type)
        case inspect.StructType():
            return contract.names[info.cls]
        case inspect.StrType() | inspect.DateTimeType() | inspect.DateType() | inspect.TimeType() | inspect.BytesType():
            return "string"
        case inspect.IntType() | inspect.FloatType():
            return "number"
        case inspect.BoolType():
            return "boolean"
        case inspect.NoneType():
            return "null"
        case inspect.AnyType() | inspect.RawType():
            return "unknown"
        case inspect.LiteralType():
            return " | ".join(map(json.dumps, info.values))
        case inspect.UnionType():
            return " | ".join(dict.fromkeys(_type(contract, option) for option in info.types))
        case inspect.CollectionType():
            item = _type(contract, info.item_type)
            return f"({item})[]" if " | " in item else f"{item}[]"
        case inspect.TupleType():
            return f"[{', '.join(_type(contract, item) for item in info.item_types)}]"
        case inspect.DictType():
            record = f"Record<{_type(contract, info.key_type)}, {_type(contract, info.value_type)}>"
            return f"Partial<{record}>" if isinstance(info.key_type, inspect.LiteralType) else record
    raise TypeError(f"No TypeScript type is known for {info}")
