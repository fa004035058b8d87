"""The rules by themselves."""

import sys
import unicodedata

import pytest
from hypothesis import given

from domain.core.text.entities import entities_of, hashtags_at, parse
from domain.core.text.folding import fold, skeleton
from domain.core.text.hashtags import hashtag, key_start
from domain.core.text.search import SearchQuery, terms_of
from tests.text.strategies import QUICK, captions, texts


@QUICK
@given(texts)
def test_folding_is_idempotent_and_ignores_how_text_is_composed(text):
    assert fold(fold(text)) == fold(text) == fold(unicodedata.normalize("NFD", text))


def test_folding_is_idempotent_for_every_character():
    assigned = (
        each for each in map(chr, range(sys.maxunicode)) if unicodedata.category(each) not in ("Cn", "Cs", "Co")
    )
    folded = fold(" ".join(assigned))
    assert fold(folded) == folded


@QUICK
@given(captions)
def test_a_tag_reads_back_as_its_own_key(caption):
    for key, spelling in hashtags_at(parse(caption).spans).items():
        assert hashtag(spelling).key == hashtag(key).key == key_start(spelling) == key


@QUICK
@given(texts)
def test_a_text_finds_itself_in_the_index(text):
    query, terms = SearchQuery(text), terms_of(text)
    assert query.matches(text) == bool(query)
    for prefixes in query.prefixes:
        assert all(any(term.startswith(prefix) for term in terms) for prefix in prefixes)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#Sun, (#sun) #SEA!", ["sun", "sea"]),
        ("#one#two#three", ["one", "two", "three"]),
        ("#one/#two", ["one", "two"]),
        ("#café #cafe\u0301 #cafe #Москва 今日は＃東京", ["café", "москва", "東京"]),
        ("#1 C# a#b https://a.example/#top &#39; #️⃣ #2024", []),
        ("見てhttps://example.com/w/東京#歴史 www.example.com/Faq_(x)#top", []),
        ("example.com/faq/#top app://open/#top HTTPS://A.EXAMPLE/#top", []),
        ("https://example.comを見て#タグ https://example.com/a、#次 #東京https://example.com", ["タグ", "次", "東京"]),
        ("#すご〜い #すご～い #col·legi #ジョン・レノン #צה״ל", ["すご〜い", "col·legi", "ジョン・レノン", "צה״ל"]),
        ("#می\u200cخواهم #ශ්\u200dරී #soft\u00adhyphen", ["می\u200cخواهم", "ශ්\u200dරී", "softhyphen"]),
        ("https://a.example/東京（曲）#歴史 https://a.example/?b={x}#top пример.рф/#a 10.0.0.1/#b localhost:80/#c", []),
        ("#ㅋㅋㅋ #น้ำ 3.5/#five 12:30/#lunch", ["ㅋㅋㅋ", "น้ำ", "five", "lunch"]),
        ("#うれしい〜 #话题：内容 #love❤️ #well-known #it's", ["うれしい", "话题", "love", "well", "it"]),
        ("#İzmir #İZMİR #izmir #Straße #हिन्दी #ไทย 我爱#北京", ["İzmir", "straße", "हिन्दी", "ไทย", "北京"]),
        (" ".join(f"#t{number}" for number in range(40)), [f"t{number}" for number in range(30)]),
        (f"#{'a' * 100} #{'b' * 101}", ["a" * 100]),
    ],
)
def test_hashtags(text, tags):
    assert list(hashtags_at(parse(text).spans).values()) == tags


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *((text, ["ann"]) for text in ("@annさん", "谢谢@ann的照片", "@ann님", "ขอบคุณ@annครับ", "＠ann", "و@annشكرا")),
        *((text, ["ann"]) for text in ("@ann...really", "@ann--no", "@ann's", "(@ann)", "Thanks @ann.", "@ann.次に")),
        ("@bob/@ann @bob,@ann @bob@ann", ["bob", "ann"] * 3),
        ("@田中さん @민수야 @ann.b.", ["田中", "민수", "ann.b"]),
        ("@田中@other.example пример.рф/@ann @ann@other.example me@ann a.example/@ann https://a.example/@ann", []),
        ("@anna @ann2 @ann_ @ann-marie @ann.smith", []),
    ],
)
def test_mentions(text, meant):
    names = "ann", "ann.", "ann.b", "bob", "田中", "민수"
    spans = [each for each in parse(text, 30).resolved({name: name for name in names}) if each.type == "mention"]
    assert [text[at + 1 : at + length] for at, length, _, _ in spans] == [span.target for span in spans] == meant


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("See https://a.example/x?y=1&z[]=2#top.", ["https://a.example/x?y=1&z[]=2#top"]),
        (
            "(https://a.example/Faq_(x)), [http://b.example:8080]",
            ["https://a.example/Faq_(x)", "http://b.example:8080"],
        ),
        ("「https://例え.jp/東京」を見て。https://a.example/b。次", ["https://例え.jp/東京", "https://a.example/b"]),
        (
            "Www.a.example/b! HTTPS://a.example? https://[::1]/",
            ["https://Www.a.example/b", "https://a.example", "https://[::1]/"],
        ),
        ("https://JR東日本.jp/a https://a.exampleを見て", ["https://JR東日本.jp/a", "https://a.example"]),
        ("https://a.example/b\u202egnp.exe https://a.example/c🎉", ["https://a.example/b", "https://a.example/c"]),
        ("javascript:alert(1) javascript://a.example/%0aalert(1) https:// awww.so.cute node.js/docs", []),
    ],
)
def test_links(text, urls):
    assert [each.url for each in entities_of(text, parse(text).spans)] == urls


def test_what_is_past_the_limits_stays_plain_text():
    assert len(parse("https://a.example " * 301).spans) == 300
    assert len(parse(" ".join(f"@n{number} @n0" for number in range(40)), 30).named) == 70


@pytest.mark.parametrize(
    "names",
    [("coco", "сосо", "CÖCO"), ("apple", "аррӏе"), ("oo", "οο", "օօ"), ("ilker", "İlker", "ılker"), ("カー", "力一")],
)
def test_names_that_look_alike_have_one_key(names):
    assert len(set(map(skeleton, names))) == 1


def test_names_that_people_tell_apart_do_not():
    names = "amie", "arnie", "user1", "userl", "ivan", "иван", "かき", "がき", "कल", "काल", "민수", "민서", "ـ", "ــ"
    assert len(set(map(skeleton, names))) == len(names)
