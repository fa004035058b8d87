"""A service is an object of which a process has one, built from the services that its constructor names."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])


def declare(method: Method, declaration: object) -> Method:
    """Marks a method as an operation, a handler of a hook, or repeated work."""
    method.__dict__.setdefault("declarations", []).append(declaration)
    return method


def declarations_in(service: type) -> list[tuple[str, Any]]:
    return [(name, each) for name, method in vars(service).items() for each in getattr(method, "declarations", ())]


class Declarations:
    """The marked methods of some services. A service is built only when one of its methods is asked for."""

    def __init__(self, services: Iterable[type], build: Callable[[type], object]) -> None:
        self._build = build
        self._places: dict[object, list[tuple[type, str]]] = defaultdict(list)
        for service in services:
            for name, declaration in declarations_in(service):
                self._places[declaration].append((service, name))

    def of_type(self, kind: type[T]) -> list[T]:
        return [declaration for declaration in self._places if isinstance(declaration, kind)]

    def methods(self, declaration: object) -> list[Any]:
        return [getattr(self._build(service), name) for service, name in self._places.get(declaration, ())]
