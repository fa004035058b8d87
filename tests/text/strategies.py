"""Text that is rich in what folding and parsing find hard."""

from hypothesis import settings
from hypothesis import strategies as st

QUICK = settings(max_examples=500, deadline=None, derandomize=True, database=None)
_PIECES = [
    *"aIİıiKßẞǅﬁøǿɓéŀ·Σςͅйёءأةیيكـَّ١۲๓あｶﾞ〜～・ー東한ㅎᄒกำิ्क़½²_.-/ #＃@",
    *("\u0301", "\u0307", "\u034f", "\u00ad", "\u200b", "\u200c", "\u200d", "\u200e", "\ufe0f", "\u20e3", "\u02bc"),
    *("‼️", "🇸🇪", "👩🏽‍💻", "https://", "www.", " #", " #a", " #東", " @ann"),
]
texts = st.lists(st.sampled_from(_PIECES) | st.characters(codec="utf-8", exclude_characters="\0"), max_size=16).map(
    "".join
)
captions = st.lists(texts, min_size=1, max_size=3).map(lambda parts: "".join(f" #{part}" for part in parts))
