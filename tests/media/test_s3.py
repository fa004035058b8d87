"""Against SeaweedFS, which checks signatures as S3 does."""

import os

from harness.waiting import until
from tests.media.helpers import PHOTO, folder_of
from tests.media.tus import begin, id_in, patch
from tests.support.clients import refusal


async def test_nodes_with_no_folder_in_common_share_a_bucket(world, launch, bucket, tmp_path):
    settings, listed = bucket
    node = launch("--no-worker", HUBBUB_DATA_DIR="one", **settings)
    launch(command="worker", HUBBUB_DATA_DIR="two", **settings)
    ann, content = await world.api(node).new_user(), os.urandom(12 * 2**20)
    photo, url = await ann.upload(PHOTO), await begin(ann, len(content))
    assert [await patch(ann, url, 0, content[:100]), await patch(ann, url, 100, content[100:])] == [204, 204]
    large = await ann.processed(id_in(url))
    assert await ann.gets(photo["thumbnail_url"]) and await ann.fetch(large["media_url"]) == (200, content)
    assert await ann.fetch(large["media_url"], {"Range": "bytes=2097000-2098000"}) == (206, content[2097000:2098001])
    folder = folder_of(node, large["media_id"])
    await until(lambda: len(listed(folder)) == 1)
    await ann.call("media.delete", media_id=large["media_id"])
    await until(lambda: not listed(folder))
    assert not list(tmp_path.glob("*/blobs"))


async def test_a_bucket_that_refuses_is_named_in_the_log_and_stores_nothing(world, launch, bucket):
    node = launch(**bucket[0] | {"HUBBUB_S3_SECRET_KEY": "wrong"})
    ann = await world.api(node).new_user()
    error = await refusal(ann.send_file(PHOTO))
    assert error["code"] == "unavailable" and "file store" in error["message"] and "403" in node.output
    assert (await ann.call("media.list"))["uploads"] == []
