"""Finds the services of every subject, and builds each from the types that its constructor names."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, TypeVar, cast

from domain.chat.announcer import ChatAnnouncer
from domain.core.announcer import Announcer, OnlineUsers
from domain.core.operations import Declaration, Event
from domain.core.services import Declarations, declarations_in
from gateway.fanout import Fanout
from gateway.presence import Presence
from gateway.socket_registry import LocalSocketRegistry
from server.files import blobs_of, scratch_of
from signaling.sockets import SocketRegistry
from storage.media.blobs import Blobs
from storage.media.scratch import Scratch

# Handlers of a hook run in this order.
SUBJECTS = (
    "domain.core",
    "domain.identity",
    "domain.graph",
    "domain.media",
    "domain.calls",
    "signaling",
    "domain.chat",
    "domain.notifications",
    "domain.posts",
    "domain.explore",
    "domain.feed",
    "domain.stories",
    "domain.admin",
    "gateway",
    "server.training",
)
_PACKAGES = "server", "gateway", "signaling", "domain", "storage"
# These load large libraries, and only a process that needs one imports it.
_NOT_SEARCHED = (
    "domain.media.codecs",
    "domain.explore.text_model",
    "signaling.echo.guard",
    "signaling.echo.peer",
    "gateway.push",
)


# What stands for an interface, or for a class whose constructor does not name services.
_PROVIDERS: dict[Any, Callable[..., object]] = {
    Announcer: Fanout,
    ChatAnnouncer: Fanout,
    OnlineUsers: Presence,
    SocketRegistry: LocalSocketRegistry,
    Blobs: blobs_of,
    Scratch: scratch_of,
}

T = TypeVar("T")


def modules_of(name: str) -> Iterator[ModuleType]:
    yield (module := importlib.import_module(name))
    for child in pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}."):
        if child.name not in _NOT_SEARCHED:
            yield from modules_of(child.name)


@functools.cache
def _top_level_values() -> list[Any]:
    return [
        value
        for subject in SUBJECTS
        for module in modules_of(subject)
        for value in vars(module).values()
        if isinstance(value, Event) or (isinstance(value, type) and value.__module__ == module.__name__)
    ]


def services() -> list[type]:
    """The classes that have an operation or handle a hook. Any other is built when one of these needs it."""
    return [value for value in _top_level_values() if isinstance(value, type) and declarations_in(value)]


def declared_operations() -> list[Declaration]:
    return Declarations(services(), object.__new__).of_type(Declaration)


def events() -> list[Event]:
    """All that the server sends to sockets unasked."""
    return list(dict.fromkeys(value for value in _top_level_values() if isinstance(value, Event)))


class Container:
    """Builds each service once, when it is first asked for. A command need only give what its services take."""

    def __init__(self, given: dict[Any, object]) -> None:
        self._built = given | {Container: self, Declarations: Declarations(services(), self.get)}

    def get(self, service: Callable[..., T]) -> T:
        provider = _PROVIDERS.get(service, service)
        if provider not in self._built:
            needs = inspect.signature(provider, eval_str=True).parameters.values()
            for each in needs:
                if each.annotation.__module__.partition(".")[0] not in _PACKAGES:
                    raise TypeError(f"{provider.__name__} takes `{each.name}`, which is not a service.")
            self._built[provider] = provider(*(self.get(each.annotation) for each in needs))
        return cast(T, self._built[provider])
