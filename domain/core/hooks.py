"""Hooks let a subject reach higher ones without importing them.

The lower subject declares a hook as a function with no body, and fires it through `Hooks`. A service of any
higher subject handles it with `@the_hook.handler`. Handlers run in the order of `SUBJECTS` in server/wiring.py.
"""

import functools
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeVar, cast

from domain.core.services import Declarations, Method, declare

P = ParamSpec("P")
R = TypeVar("R")
Returned = TypeVar("Returned", covariant=True)
S = TypeVar("S")

HookKind = Literal[
    "transaction",  # its handlers write through the `Write` that they are given, and commit or fail with it
    "job",  # it is stored, and its handlers run at least once, on any worker: see jobs.py
    "question",  # its handlers answer, or give None to leave that to others
    "step",  # the caller waits for its handlers, and repeats it after a crash if that matters
    "signal",  # its handlers are plain functions, which nobody waits for, so a crash may lose their effect
]


class Hook(Generic[P, Returned]):
    def __init__(self, kind: HookKind, declaration: Callable[P, Returned]) -> None:
        self.kind = kind
        self.declaration = declaration

    def handler(self, method: Callable[Concatenate[S, P], Returned]) -> Callable[Concatenate[S, P], Returned]:
        return declare(method, self)


def hook(kind: HookKind) -> Callable[[Callable[P, R]], Hook[P, R]]:
    return functools.partial(Hook, kind)


def first(handler: Method) -> Method:
    """Runs this handler ahead of those that are not so marked."""
    handler.__dict__["is_first"] = True
    return handler


class Hooks:
    def __init__(self, declarations: Declarations) -> None:
        def in_order(hook: object) -> list[Any]:
            return sorted(declarations.methods(hook), key=lambda handler: not hasattr(handler, "is_first"))

        self._handlers = functools.cache(in_order)

    def handlers(self, hook: Hook[P, R]) -> Sequence[Callable[P, R]]:
        return self._handlers(hook)

    def emit(self, signal: Hook[P, None], /, *args: P.args, **kwargs: P.kwargs) -> None:
        for handler in self._handlers(signal):
            handler(*args, **kwargs)

    async def run(self, hook: Hook[P, Awaitable[R]], /, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        """Runs every handler, one after another, and gives what each returned."""
        return [await handler(*args, **kwargs) for handler in self._handlers(hook)]

    async def ask(self, question: Hook[P, Awaitable[R]], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """The first answer that is not None."""
        answer = None
        for handler in self._handlers(question):
            if (answer := await handler(*args, **kwargs)) is not None:
                break
        return cast(R, answer)
