import contextlib
import io
import os
import signal
from datetime import UTC, datetime
from pathlib import Path

import psutil
from PIL import Image

from harness.media_files import picture
from harness.waiting import until

PHOTO = picture()


def opened(content):
    return Image.open(io.BytesIO(content))


async def photo_id(user):
    return (await user.upload(PHOTO))["media_id"]


def blobs_of(server, folder):
    root = Path(server.variables.get("HUBBUB_DATA_DIR") or server.log_path.parent / "hubbub-data")
    return files_under(root / "blobs" / folder[-2:] / folder)


def files_under(folder):
    """Unlike `glob`, it passes over what the server removes meanwhile."""
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]


def folder_of(server, media_id):
    return server.db.attachments.find_one({"_id": media_id})["folder"]


def let_a_day_pass(server, media_id):
    due = {"_id": media_id, "review_at": {"$ne": None}}
    assert server.db.attachments.update_one(due, {"$set": {"review_at": datetime.now(UTC)}}).matched_count


def codecs_of(node, niceness=12):
    """A pool is known by its niceness: 10 for pictures, 12 for clips."""
    with contextlib.suppress(psutil.Error):
        children = psutil.Process(node.process.pid).children()
        return [child for child in children if child.cmdline()[-2:] == ["domain.media.codecs", str(niceness)]]
    return []


async def frozen_codec(node, niceness=12):
    """The one that has just been started, stopped before it can finish."""
    (codec,) = await until(lambda: [c for c in codecs_of(node, niceness) if c.status() != psutil.STATUS_STOPPED])
    codec.send_signal(signal.SIGSTOP)
    return codec
