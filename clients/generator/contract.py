"""What the server offers, in terms that belong to no one language. Needs no database."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec import NODEFAULT, inspect

from domain.core.errors import Problem
from domain.core.operations import Event, Operation, Operations
from domain.core.services import Declarations
from server import wiring

NOTICE = "Written by scripts/generate-types from the server's operation table. Do not edit."
# POST or PATCH, and yet a repeat changes nothing more.
_REPEATABLE = {
    "auth.file_token",
    "call.accept",
    "call.decline",
    "call.leave",
    "chat.delivered.many",
    "notification.ack",
    "post.unwatch",
    "post.watch",
    "presence.get",
    "sync",
}


@dataclass(frozen=True)
class Member:
    name: str
    type: inspect.Type
    optional: bool


@dataclass(frozen=True)
class Contract:
    operations: list[Operation]
    events: list[Event]
    names: dict[type, str]  # of every struct that a client meets, apart from the requests themselves
    inputs: set[type]  # those of them that only clients send


def read_contract() -> Contract:
    operations = sorted(_declared_operations(), key=lambda operation: operation.name)
    sent = [
        Problem,
        *(operation.result_type for operation in operations),
        *(event.payload_type for event in wiring.events()),
    ]
    outputs = _structs_in(map(inspect.type_info, sent))
    inputs = _structs_in(member.type for operation in operations for member in input_members(operation.request_type))
    events = sorted(wiring.events(), key=lambda event: event.name)
    return Contract(operations, events, _unique_names(outputs | inputs), inputs - outputs)


def input_members(struct: type) -> list[Member]:
    return [Member(field.encode_name, field.type, not field.required) for field in _fields(struct)]


def members(contract: Contract, struct: type) -> list[Member]:
    """A field with a default is still always sent, unless its struct omits defaults or the default is UNSET."""
    if struct in contract.inputs:
        return input_members(struct)
    omits = struct.__struct_config__.omit_defaults  # type: ignore[attr-defined]
    return [
        Member(field.encode_name, field.type, not field.required and (omits or _may_be_unset(field)))
        for field in _fields(struct)
    ]


def takes_key(operation: Operation) -> bool:
    return any(member.name == "idempotency_key" for member in input_members(operation.request_type))


def is_repeatable(operation: Operation) -> bool:
    return operation.method in ("GET", "PUT", "DELETE") or takes_key(operation) or operation.name in _REPEATABLE


def listed_member(operation: Operation) -> Member | None:
    """For a paged list, the field that holds its items."""
    fields = input_members(operation.result_type)
    if all(field.name != "next_cursor" for field in fields):
        return None
    return next(field for field in fields if isinstance(field.type, inspect.ListType))


def _declared_operations() -> Iterable[Operation]:
    """The table needs only the declarations, so each subject stands in unwired."""
    return Operations(Declarations(wiring.services(), object.__new__)).by_name.values()


def _fields(struct: type) -> tuple[inspect.Field, ...]:
    info = inspect.type_info(struct)
    assert isinstance(info, inspect.StructType), f"{struct} is not a struct"
    return info.fields


def _may_be_unset(field: inspect.Field) -> bool:
    return field.default is NODEFAULT and field.default_factory is NODEFAULT


def _structs_in(types: Iterable[inspect.Type]) -> set[type]:
    found: set[type] = set()
    waiting = list(types)
    while waiting:
        info = waiting.pop()
        if isinstance(info, inspect.StructType):
            if info.cls in found:
                continue
            found.add(info.cls)
        waiting += _parts(info)
    return found


def _parts(info: inspect.Type) -> Iterator[inspect.Type]:
    match info:
        case inspect.StructType(fields=fields):
            yield from (field.type for field in fields)
        case inspect.UnionType(types=types) | inspect.TupleType(item_types=types):
            yield from types
        case (
            inspect.CollectionType(item_type=inner) | inspect.DictType(value_type=inner) | inspect.Metadata(type=inner)
        ):
            yield inner


def _unique_names(structs: set[type]) -> dict[type, str]:
    """Namesakes are told apart by their modules."""
    uses = Counter(struct.__name__ for struct in structs)
    names = {}
    for struct in structs:
        place = struct.__module__.split(".")[1:] if uses[struct.__name__] > 1 else []
        names[struct] = "".join(part.title().replace("_", "") for part in place) + struct.__name__.lstrip("_")
    return dict(sorted(names.items(), key=lambda item: item[1]))
