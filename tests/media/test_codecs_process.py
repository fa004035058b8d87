"""The codec process as its parent sees it."""

import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import msgspec
import psutil
import pytest

from domain.media.codecs.orders import Made, MakePicture, MakePlayable, MakeRung, Outcome, Refused
from harness import media_files
from harness.waiting import until

ROOT = Path(__file__).parents[2]
LIMITS = {"max_video_seconds": 60, "max_audio_seconds": 60, "ladder_kbits": []}


@pytest.fixture
def process():
    command = [sys.executable, "-P", "-m", "domain.media.codecs", "3"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes) as started:
        yield started
        started.kill()


def send(process, folder, content, kind=MakePicture, **fields):
    folder.mkdir()
    if content is None:
        os.mkfifo(folder / "source")  # opening it never returns
    else:
        (folder / "source").write_bytes(content)
    order = kind(source=str(folder / "source"), folder=str(folder), max_pixels=10**7, **fields)
    process.stdin.write(msgspec.json.encode(order) + b"\n")
    process.stdin.flush()


def ask(process, *order, **fields):
    send(process, *order, **fields)
    return msgspec.json.decode(process.stdout.readline(), type=Outcome)


def test_one_process_answers_order_after_order_and_says_nothing_else(process, tmp_path):
    assert ask(process, tmp_path / "picture", media_files.picture()).type == "image"
    assert isinstance(ask(process, tmp_path / "junk", b"junk"), Refused)
    assert ask(process, tmp_path / "video", media_files.video(), MakePlayable, **LIMITS).type == "video"
    last = ask(process, tmp_path / "rung", media_files.video(), MakeRung, kbits=500)

    assert process.communicate(timeout=30) == (b"", b"")
    assert process.returncode == 0
    assert [Path(output.path).exists() for output in last.outputs] == [True, True]


def test_it_is_nice_and_leaves_signals_to_its_parent(process, tmp_path):
    ask(process, tmp_path / "first", media_files.picture())
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGTERM)

    assert isinstance(ask(process, tmp_path / "second", media_files.picture()), Made)
    assert psutil.Process(process.pid).nice() == min(19, os.nice(0) + 3)


async def test_losing_its_parent_in_the_middle_of_an_order_removes_the_folder(process, tmp_path):
    ask(process, tmp_path / "done", media_files.picture())
    send(process, tmp_path / "stuck", None)
    process.stdin.close()

    await until(lambda: process.poll() is not None)
    assert [folder.name for folder in tmp_path.iterdir()] == ["done"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
@pytest.mark.parametrize("kind", ["picture", "video", "sound"])
def test_a_failed_write_is_a_crash_and_not_a_refusal(process, tmp_path, kind):
    ask(process, tmp_path / "first", media_files.picture())
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (300, 300))
    order = {} if kind == "picture" else {"kind": MakePlayable, **LIMITS}
    send(process, tmp_path / "second", getattr(media_files, kind)(), **order)

    assert process.stdout.readline() == b""
    assert process.wait(30) == 1
    assert re.search(b"File too large|not written in full", process.stderr.read())


def test_pictures_do_not_load_ffmpeg():
    check = "import sys, domain.media.codecs.dispatch; print('av' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT) == b"False\n"
