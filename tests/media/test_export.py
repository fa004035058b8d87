import io
import json
import zipfile

from harness.media_files import animation, picture, sound
from tests.media import tus

NAMED = [
    ("notes.txt", b"first", "notes.txt"),
    ("notes.txt", b"second", "notes.txt"),
    ("a.pdf", b"%PDF-1.4", "a.pdf"),
    ("Отчёт 東京.tar.gz", b"text", "Отчёт 東京.tar.gz"),
    ("Makefile", b"text", "Makefile"),
    ("../../.profile", b"text", ".profile"),
    ("..", b"text", "._"),
    ('Q: "why?" <1|2>*.txt', b"text", "Q_ _why__ _1_2__.txt"),
    ("Con.tar.gz", b"text", "_Con.tar.gz"),
    ("x" * 240 + ".txt", b"text", "x" * 150 + ".txt"),
    ("IMG_1.HEIC", picture(format="HEIC"), "IMG_1.jpg"),
    ("memo.caf", sound(format="caf"), "memo.m4a"),
]
NAMELESS = [(picture(), ".jpg"), (animation(), ".webp"), (sound(), ".m4a"), (b"%PDF-1.4", ".pdf"), (b"text", ".bin")]


async def uploaded(user, content, **metadata):
    url = await tus.begin(user, len(content), **metadata)
    await tus.patch(user, url, 0, content)
    return (await user.processed(tus.id_in(url)))["media_id"]


async def test_each_exported_file_has_its_own_name_and_its_row_says_where(ann):
    expected = {tus.id_in(await tus.begin(ann, 10, filename="unfinished.txt")): None}
    for name, content, kept in NAMED:
        media_id = await uploaded(ann, content, filename=name)
        expected[media_id] = f"files/{media_id}/{kept}"
    for content, extension in NAMELESS:
        media_id = await uploaded(ann, content)
        expected[media_id] = f"files/{media_id}{extension}"

    archive = zipfile.ZipFile(io.BytesIO((await ann.fetch("/api/v1/users/me/export"))[1]))
    rows = [json.loads(line) for line in archive.read("uploads.jsonl").splitlines()]
    assert {row["media_id"]: row["path"] for row in rows} == expected
    assert {name for name in archive.namelist() if name.startswith("files/")} == set(expected.values()) - {None}
    for row in rows[:-1]:
        assert archive.read(row["path"]) == (await ann.fetch(row["media_url"]))[1]
