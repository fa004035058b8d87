"""A video's streams as served, against the rules of Apple's HLS authoring specification, by their numbers."""

import io
import re

import av
import pytest

from harness.media_files import video
from harness.waiting import until
from tests.media.helpers import folder_of

SECONDS, RATE = 4.4, 15


def attributes(line):
    return {name: value.strip('"') for name, value in re.findall(r'([A-Z-]+)=("[^"]*"|[^,]*)', line)}


async def segments_of(api, folder, stream):
    """Checks a media playlist. Gives each segment's length, and the frames that it holds when decoded alone."""
    playlist = (await api.fetch(folder + stream["URI"]))[1].decode()
    assert "#EXT-X-PLAYLIST-TYPE:VOD\n" in playlist and "#EXT-X-TARGETDURATION:2\n" in playlist  # 8.6, 8.2
    assert ("#EXT-X-I-FRAMES-ONLY\n" in playlist) == ("FRAME-RATE" not in stream)  # 6.8
    header = attributes(re.search(r"#EXT-X-MAP:(.*)", playlist)[1])  # 8.20
    content = (await api.fetch(folder + header["URI"]))[1]
    start = content[: int(header["BYTERANGE"].removesuffix("@0"))]
    lengths, sizes, shown = [], [], []
    for seconds, size, at in re.findall(r"#EXTINF:([\d.]+),\n#EXT-X-BYTERANGE:(\d+)@(\d+)", playlist):
        segment = content[int(at) :][: int(size)]
        with av.open(io.BytesIO(start + segment)) as container:
            frames = list(container.decode(video=0))
        assert b"moof" in segment and frames[0].key_frame  # 6.10, 7.4
        assert f"{frames[0].width}x{frames[0].height}" == stream["RESOLUTION"]  # 9.2, 9.4
        lengths, sizes, shown = [*lengths, float(seconds)], [*sizes, len(segment)], [*shown, frames]
    assert lengths == pytest.approx([2, 2, 0.4], abs=0.001)  # 7.7, 8.1, 8.7
    peak = max(8 * sum(sizes[run]) / sum(lengths[run]) for run in (slice(1), slice(1, 2), slice(1, 3)))
    assert int(stream["BANDWIDTH"]) == pytest.approx(peak, rel=0.1)  # 1.27, 6.9
    assert int(stream["AVERAGE-BANDWIDTH"]) == pytest.approx(8 * sum(sizes) / SECONDS, rel=0.1)  # 1.26, 9.14
    return shown


async def test_a_video_meets_apples_rules(server, api, ann):
    upload = await ann.upload(video(SECONDS, 480, 270, rate=RATE))
    await until(lambda: not server.db.jobs.find_one({"payload.folder": folder_of(server, upload["media_id"])}), 90)
    url, token = upload["attachment"]["manifest_url"], (await ann.call("auth.file_token"))["token"]
    master, folder = (await api.fetch(f"{url}?access={token}"))[1].decode(), url.removesuffix("master.m3u8")
    variants = [attributes(line) | {"URI": uri} for line, uri in re.findall(r"#EXT-X-STREAM-INF:(.*)\n(.*)", master)]
    scrubbing = [attributes(line) for line in re.findall(r"#EXT-X-I-FRAME-STREAM-INF:(.*)", master)]

    h264 = [int(each["BANDWIDTH"]) for each in variants if each["CODECS"].startswith("avc1")]
    assert len(h264) > 1 and min(h264) <= 192_000 < h264[0]  # 9.9, 9.21
    assert {each["FRAME-RATE"] for each in variants} == {"15.000"}  # 9.15
    assert [each["CODECS"][:4] for each in scrubbing if "," not in each["CODECS"]] == ["avc1"] * len(h264)  # 6.1, 9.3
    starts = []
    for stream in variants + scrubbing:
        shown = await segments_of(api, folder, stream)
        assert [len(frames) for frames in shown] == ([30, 30, 6] if stream in variants else [1, 1, 1])
        starts.append([frames[0].time for frames in shown])
    assert all(each == pytest.approx(starts[0], abs=0.001) for each in starts)  # 8.22


async def test_a_playlist_is_sent_in_gzip_to_those_who_take_it(ann):  # 10.1
    url = (await ann.upload(video(0.2)))["attachment"]["manifest_url"].replace("master", "h264")
    answers = []
    for offer, used in ("deflate, gzip", "gzip"), ("identity", None):
        answers.append(await ann.fetch(url, {"Accept-Encoding": offer}))
        assert ann.headers.get("Content-Encoding") == used and "Accept-Encoding" in ann.headers["Vary"]
    assert answers[0] == answers[1] == (200, answers[0][1])
    assert await ann.fetch(url, {"Accept-Encoding": "gzip", "Range": "bytes=0-6"}) == (206, b"#EXTM3U")
