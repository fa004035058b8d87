import os
import signal

import psutil
import pytest

from harness.media_files import picture, sound, video
from harness.servers import SHORT_LEASES
from harness.waiting import until
from tests.media.helpers import PHOTO, codecs_of, frozen_codec


@pytest.fixture(scope="module")
def clip():
    return video(2, 640, 360)


async def test_processing_ends_after_the_server_is_killed(world, launch, clip, tmp_path):
    node = launch(HUBBUB_AV1_LADDER="off", **SHORT_LEASES)
    ann = await world.api(node).new_user()
    media_id = (await ann.send_file(clip, caption="Through a crash"))["media_id"]
    codec = await frozen_codec(node)
    node.kill()
    codec.send_signal(signal.SIGCONT)
    node.start()
    done = await ann.processed(media_id)
    assert await ann.feed() == [done["post_id"]]
    await until(lambda: not node.db.jobs.find_one({"kind": "media.rungs"}), 60)
    assert [name[:4] for name in (await ann.processed(media_id))["renditions"]] == ["h264", "h264"]
    assert not codec.is_running() or codec.status() == psutil.STATUS_ZOMBIE
    await until(lambda: not list(tmp_path.glob("hubbub-data/scratch/*")), 20)


async def test_a_codec_that_dies_is_replaced_and_one_that_hangs_is_ended(world, launch, clip):
    node = launch(HUBBUB_CODEC_SECONDS=2, HUBBUB_AV1_LADDER="off")
    ann = await world.api(node).new_user()
    hanging = (await ann.send_file(clip))["media_id"]
    codec = await frozen_codec(node)
    assert "longer than the limit of 2 s" in (await ann.processed(hanging))["failure"] and not codec.is_running()
    node.stop()
    node = launch(HUBBUB_AV1_LADDER="off")
    ann = ann.via(node)
    unlucky = (await ann.send_file(video()))["media_id"]
    (await frozen_codec(node)).kill()
    assert (await ann.processed(unlucky))["status"] == "completed"


async def test_a_picture_process_is_kept_ready_only_once_a_picture_has_come(world, launch):
    node = launch(HUBBUB_CODEC_MEMORY_MB=16)
    ann = await world.api(node).new_user()
    await ann.upload(b"a file that needs no codec")
    assert codecs_of(node, niceness=10) == []
    assert (await ann.processed((await ann.send_file(picture(2000, 2000)))["media_id"]))["status"] == "failed"
    await until(lambda: codecs_of(node, niceness=10))  # in place of the one that was ended


async def test_a_codec_is_held_to_its_memory(world, launch):
    ann = await world.api(launch(HUBBUB_CODEC_MEMORY_MB=16)).new_user()
    failed = await ann.processed((await ann.send_file(picture(2000, 2000)))["media_id"])
    assert "more memory than the limit of 16 MB" in failed["failure"]


async def test_a_separate_worker_processes_and_a_job_out_of_attempts_fails_its_upload(world, launch):
    node = launch("--no-worker")
    ann = await world.api(node).new_user()
    socket, (good, doomed) = await ann.connect(), [(await ann.send_file(PHOTO))["media_id"] for _ in range(2)]
    node.db.jobs.update_one({"payload.media_id": doomed}, {"$set": {"attempts": 8}})
    worker = launch(command="worker")
    await socket.expect("media.state", 30, media_id=good, status="completed")
    assert "Upload it again" in (await socket.expect("media.state", media_id=doomed, status="failed"))["failure"]
    await until(lambda: node.db.jobs.find_one({"state": "failed"}))
    assert "failed for good" in worker.errors[0]
    worker.log_path.write_text("")


async def test_one_persons_videos_hold_up_nobody_else_and_stop_when_deleted(world, launch, clip):
    node = launch(HUBBUB_AV1_LADDER="off")
    ann, bob = await world.api(node).new_users(2)
    first = (await ann.send_file(clip))["media_id"]
    codec, second = await frozen_codec(node), (await ann.send_file(video()))["media_id"]
    await bob.upload(sound())
    assert (await ann.call("media.status", media_id=second))["status"] == "processing"
    await ann.call("media.delete", media_id=first)
    assert (await ann.processed(second))["status"] == "completed" and not codec.is_running()
    assert (await ann.upload(video(91, 32, 32, audio=False)))["attachment"]["duration_ms"] == 91_000
    assert codecs_of(node, niceness=15)  # of the queue for long ones


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="needs Linux")
async def test_av1_is_encoded_at_the_lowest_priority_even_by_root(world, launch):
    node = launch()
    ann = await world.api(node).new_user()
    media_id = (await ann.upload(video()))["media_id"]
    await until(lambda: node.db.attachments.find_one({"_id": media_id, "renditions.name": "av1-500"}), 60)
    (codec,) = codecs_of(node, niceness=19)
    assert (os.sched_getscheduler(codec.pid), codec.nice()) == (os.SCHED_OTHER, 19)
