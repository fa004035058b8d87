"""Checks what someone is about to send: against the filtered words, and then with the app's own hook."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from domain.core.context import RequestContext
from domain.core.custom import Custom, checked_custom, shown_custom, texts_in
from domain.core.errors import ApiError
from domain.core.hooks import Hooks, hook
from domain.core.lifecycle import every, node_started
from domain.core.operations import Request, operation
from domain.core.settings import Settings
from domain.core.text.words import is_symbol, readings_of, units_of
from storage.filtered_words import WordStore

MAX_WORDS = 5000
_POLL_SECONDS = 2
REMOVED = ""  # given for a part that an edit takes away, since None is one that stays as it is

Kind = Literal["message", "post", "comment", "story", "chat", "profile", "highlight", "location"]


class Replacement(msgspec.Struct, kw_only=True):
    """None leaves a part as it is."""

    text: str | None = None
    custom: Custom | None = None


class Screened(NamedTuple):
    text: str | None  # if the app has replaced it, the caller checks it again as it did the first
    custom: str | None


@hook("question")
async def before_send(kind: Kind, data: dict[str, Any]) -> Replacement | None:
    """Asks the app's back end, and raises if it refuses."""


class SetWords(Request):
    words: Annotated[list[Annotated[str, Meta(max_length=100)]], Meta(max_length=MAX_WORDS)]


class FilteredWords(msgspec.Struct):
    words: list[str]


def _readings(text: str) -> list[tuple[str, ...]]:
    return [tuple(unit for word in words for unit in units_of(word)) for words in readings_of(text) if words]


def _readings_also_without_symbols(text: str) -> set[tuple[str, ...]]:
    """A star or an emoji inside a phrase does not hide it."""
    readings = _readings(text)
    return {*readings, *(tuple(unit for unit in units if not is_symbol(unit)) for units in readings)}


@dataclass
class ContentFilter:
    _hooks: Hooks
    _settings: Settings
    _store: WordStore

    def __post_init__(self) -> None:
        self.asks_app = bool(self._settings.hook_url)
        self._version = ""
        self._typed: list[str] = []
        self._phrases: set[tuple[str, ...]] = set()
        self._lengths: dict[str, set[int]] = {}  # of the phrases that start with each word

    @operation("moderation.word.list", "GET /moderation/words", access="moderator")
    async def list_words(self, ctx: RequestContext, request: Request) -> FilteredWords:
        """List the words and phrases that are refused."""
        await self.refresh()
        return FilteredWords(self._typed)

    @operation("moderation.word.put", "PUT /moderation/words", access="moderator")
    async def put_words(self, ctx: RequestContext, request: SetWords) -> FilteredWords:
        """Replace the words and phrases that are refused. They match whole words, ignoring case and accents."""
        await self._store.put(sorted({word.strip() for word in request.words if _readings(word)}))
        return await self.list_words(ctx, request)

    @node_started.handler
    @every(_POLL_SECONDS)
    async def refresh(self) -> None:
        if changed := await self._store.unless_still(self._version):
            self._version, self._typed = changed
            self._phrases, self._lengths = {phrase for typed in self._typed for phrase in _readings(typed)}, {}
            for phrase in self._phrases:
                self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    def allows(self, text: str | None) -> bool:
        return not any(
            words[at : at + length] in self._phrases
            for words in (_readings_also_without_symbols(text) if text and self._phrases else ())
            for at, word in enumerate(words)
            for length in self._lengths.get(word, ())
        )

    def check_words(self, *texts: str | None, custom: str | None = None) -> None:
        if self._phrases and not all(map(self.allows, (*texts, *texts_in(shown_custom(custom))))):
            raise ApiError("forbidden", "This holds a word that is not allowed here.")

    async def screen(
        self, ctx: RequestContext, kind: Kind, text: str | None, custom: str | None = None, /, **about: object
    ) -> Screened:
        """Gives what is to be stored in their place."""
        self.check_words(text, custom=custom)
        if not self.asks_app or ctx.caller == "server":
            return Screened(text, custom)
        shown = {} if custom == REMOVED else shown_custom(custom)
        data = {"user_id": ctx.viewer_id, "text": text, "custom": shown, **about}
        data |= {"by_back_end": True} if ctx.caller == "back_end" else {}
        new = await self._hooks.ask(before_send, kind, data) or Replacement()
        return Screened(
            text if new.text is None else new.text, custom if new.custom is None else checked_custom(new.custom)
        )

    async def screen_fields(
        self, ctx: RequestContext, kind: Kind, fields: Mapping[str, str | None], **about: object
    ) -> dict[str, str | None]:
        """For a thing with several texts, and perhaps a `custom`. Gives those that the app has replaced.

        Each is asked about as a `text` of its own, so that a hook can treat all kinds alike.
        """

        async def screened(name: str, value: str | None) -> str | None:
            if name == "custom":
                return (await self.screen(ctx, kind, None, value, field=name, **about)).custom
            return (await self.screen(ctx, kind, value, field=name, **about)).text

        given = {name: value for name, value in fields.items() if value or (name, value) == ("custom", REMOVED)}
        outcomes = await asyncio.gather(*(screened(name, value) for name, value in given.items()))
        return {name: new for (name, old), new in zip(given.items(), outcomes, strict=True) if new != old}
