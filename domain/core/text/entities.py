"""Finds the mentions, hashtags and links in a text, so that no client has to."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import msgspec
import regex

from domain.core.text import hashtags
from domain.core.text.folding import fold
from domain.core.text.hashtags import MAX_HASHTAGS, SIGNS, UNSEEN, hashtag
from domain.core.text.words import UNSPACED
from storage.text_spans import EntityType, TextSpan

MAX_ENTITIES = 300
_AT_SIGNS = "@＠﹫"
_LONGEST_NAME = 60  # in code points, of which a username's 30 characters may take more than 30
_MOST_CUTS = 16  # of one run of a script that has no spaces, since each is a name to look up

# A link ends as UTS 58 has it: with its brackets closed, and without the punctuation of the sentence around it.
_SOFT = r"[.,:;!?'’*~]"
_PLAIN = (
    r"[^\s\p{Cc}<>\"\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Terminal_Punctuation}\p{Extended_Pictographic}"
    r"\p{Bidi_Control}\u200b…'*~]"
)
_INSIDE = rf"(?:{_SOFT}|{_PLAIN})"
_OPEN, _CLOSE = r"[(\[{（［｛]", r"[)\]}）］｝]"
_BRACKETED = rf"{_OPEN}(?:{_INSIDE}|{_OPEN}{_INSIDE}*+{_CLOSE})*+{_CLOSE}"
_PATH = rf"(?:(?=[/?#])(?:{_SOFT}*+(?:{_PLAIN}|{_BRACKETED}))*+)"
_IN_HOST = r"[\p{L}\p{N}\p{M}_\-]"
# `example.comを見て` ends at the kana, and `JR東日本.jp` does not.
_LABEL = rf"(?:(?!(?<=[A-Za-z0-9])[{UNSPACED}](?!{_IN_HOST}{{0,63}}+\.[a-z]{{2}})){_IN_HOST})++"
_PORT = r":[0-9]{1,5}"
_LINK = (
    rf"(?:(?i:https?)://(?:[A-Za-z0-9._:%~\-]{{1,200}}+@)?(?:{_LABEL}(?:\.{_LABEL})*+|\[[0-9A-Fa-f:.]++\])"
    rf"|(?<![\p{{Latin}}\p{{N}}@])(?i:www)(?:\.{_LABEL}){{2,}}+)(?:{_PORT})?{_PATH}?"
)
# Not sure enough to be a link, as `node.js/docs` shows, but what follows is no tag or mention.
_SPACED = rf"[{_IN_HOST}--[{UNSPACED}]]"
_OTHER_ADDRESS = (
    rf"://\S*+|(?<!{_SPACED}\.?){_SPACED}++(?:\.{_SPACED}++)*+"
    rf"(?:(?<=\.\p{{Ll}}{{2,24}}|(?:\.[0-9]{{1,3}}){{3}})(?:{_PORT})?|(?<=\p{{L}}){_PORT})(?=/){_PATH}"
)
# Not inside a word or an address, unless it follows another. Other scripts run up to the sign, or put a prefix there.
_APART = r"(?:\G|(?<![\p{Latin}\p{Cyrillic}\p{Greek}\p{N}\u0300-\u036f_&=@#]))"
_NAME = rf"(?:(?!(?i:https?)://)[\p{{L}}\p{{M}}\p{{Nd}}\p{{Pc}}{UNSEEN}.\-])++"
_OF_ANOTHER_SERVER = rf"(?<!\.)@{_LABEL}(?:\.{_LABEL})++"
_ENTITY = regex.compile(
    rf"(?=[{SIGNS}{_AT_SIGNS}]){_APART}(?:[{SIGNS}](?P<hashtag>{hashtags.PATTERN})"
    rf"|[{_AT_SIGNS}](?:{_NAME}{_OF_ANOTHER_SERVER}|(?P<mention>{_NAME})))"
    rf"|(?P<link>{_LINK})|{_OTHER_ADDRESS}",
    regex.V1,
)
_SIGNS = *SIGNS, *_AT_SIGNS, "://", "ww.", "WW."
# Where a name may end. One `.` or `-` between letters is part of it; in a script with no spaces any letter may be last.
_NAME_END = regex.compile(
    rf"(?<=[^{UNSEEN}])(?:(?=[.\-{UNSEEN}]*+$)|(?<![.\-])(?=[.\-]{{2}})|(?=\.?(?!\p{{M}})[{UNSPACED}])"
    rf"|(?<=[{UNSPACED}])(?![\p{{M}}.\-_])|(?<=\p{{Latin}}[0-9_]*)(?=[\p{{L}}--\p{{Latin}}]))",
    regex.V1,
)


class Entity(msgspec.Struct, gc=False, omit_defaults=True):
    """A part of a text that leads somewhere. Both numbers count code points, and cover the `@` or `#`."""

    type: EntityType
    offset: int
    length: int
    user_id: str | None = None  # of a mention
    tag: str | None = None  # of a hashtag
    url: str | None = None  # of a link. It starts with http:// or https://


class Named(NamedTuple):
    """An `@`, with what could be the username after it, likeliest first. Only the accounts can say which is."""

    offset: int
    names: list[str]


class Parsed(NamedTuple):
    spans: Sequence[TextSpan] = ()  # of hashtags and links
    named: Sequence[Named] = ()

    @property
    def names(self) -> set[str]:
        return {name for each in self.named for name in each.names}

    def resolved(self, user_ids: Mapping[str, str]) -> list[TextSpan]:
        """All the spans, in order, given whose each name is."""
        spans = list(self.spans)
        for offset, names in self.named:
            if name := next((name for name in names if name in user_ids), None):
                spans.append(TextSpan(offset, 1 + len(name), "mention", user_ids[name]))
        return sorted(spans)


_NOTHING = Parsed()


def _names(run: str) -> list[str]:
    """The longest, but one that ends in a dot last: that is a sentence's end, unless an old account has such a name."""
    ends = [found.start() for found in _NAME_END.finditer(run[: _LONGEST_NAME + 2]) if found.start() <= _LONGEST_NAME]
    names = {run[:end] for end in ends[:_MOST_CUTS] + ends[-2:]}
    return sorted(names, key=lambda name: (name.endswith("."), -len(name)))


@cache
def _up_to_space(signs: tuple[str, ...]) -> re.Pattern[str]:
    """From a sign. One before a mere number, such as an order's, starts nothing."""
    return re.compile(f"(?:{'|'.join(map(re.escape, signs))})[0-9]*+[^ ]+")


def _matches(text: str, signs: tuple[str, ...]) -> Iterator[regex.Match[str]]:
    """The pattern is slow, so it sees only what stands between spaces around a sign. No entity holds a space."""
    for rest in _up_to_space(signs).finditer(text):
        yield from _ENTITY.finditer(text, text.rfind(" ", 0, rest.start()) + 1, rest.end())


def parse(text: str | None, most_names: int = 0) -> Parsed:
    """What is past a limit stays plain text. A repeated tag or name counts once."""
    if not text or not (signs := tuple(filter(text.__contains__, _SIGNS))):
        return _NOTHING
    spans, named, keys, names = list[TextSpan](), list[Named](), set[str](), dict[str, list[str]]()
    for found in islice(_matches(text, signs), MAX_ENTITIES):
        if found["link"]:
            spans.append(TextSpan(found.start(), len(found[0]), "link", None))
        elif found["hashtag"] and (tag := hashtag(found[0])) and (tag.key in keys or len(keys) < MAX_HASHTAGS):
            keys.add(tag.key)
            spans.append(TextSpan(found.start(), len(found[0]), "hashtag", tag.spelling))
        elif (run := found["mention"]) and (run in names or len(names) < most_names):
            named.append(Named(found.start(), names.get(run) or names.setdefault(run, _names(run))))
    return Parsed(spans, named)


def hashtags_at(spans: Iterable[TextSpan]) -> dict[str, str]:
    """The key of each, and how it was first spelt."""
    spellings: dict[str, str] = {}
    for spelling in (span.target for span in spans if span.type == "hashtag" and span.target):
        spellings.setdefault(fold(spelling), spelling)
    return spellings


def names_at(text: str | None, spans: Iterable[TextSpan] | None) -> dict[str, str]:
    """The id that each @name stood for, which an edit keeps though the name may be another's by now."""
    mentions = (span for span in spans or () if span.type == "mention")
    return {(text or "")[at + 1 : at + length]: user_id or "" for at, length, _, user_id in mentions}


def mentioned_at(spans: Iterable[TextSpan]) -> list[str]:
    return list(dict.fromkeys(span.target for span in spans if span.type == "mention" and span.target))


def entities_of(text: str | None, spans: Iterable[TextSpan], shown_ids: Container[str] | None = None) -> list[Entity]:
    """With `shown_ids`, other people's names stay plain text."""
    entities = []
    for offset, length, kind, target in spans:
        if kind == "hashtag":
            entities.append(Entity(kind, offset, length, tag=target))
        elif kind == "link":
            written = (text or "")[offset : offset + length]
            scheme, _, rest = (f"https://{written}" if written[0] in "wW" else written).partition(":")
            entities.append(Entity(kind, offset, length, url=f"{scheme.lower()}:{rest}"))
        elif shown_ids is None or target in shown_ids:
            entities.append(Entity(kind, offset, length, user_id=target))
    return entities
