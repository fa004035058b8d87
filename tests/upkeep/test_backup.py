import asyncio
import contextlib
import json
import os
import shutil
import stat
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from pymongo import MongoClient

from domain.admin.backup import Backup
from domain.admin.restore import Restore
from harness.servers import run_hubbub
from harness.waiting import until
from server.commands.restore import verified
from storage import migrations
from storage.admin.archive import Archive, NewArchive
from storage.admin.backup_source import BackupSource, MomentPassedError
from storage.admin.connection import connected
from storage.admin.restore_target import Target
from storage.errors import BlobsDownError, StartupError
from storage.media.blobs import FolderBlobs
from storage.media.scratch import Scratch
from tests.conftest import deployment
from tests.support.devices import android
from tests.support.load import Sender, progress
from tests.support.reference import ReferenceClient
from tests.upkeep.helpers import Churn, hubbub, refused, succeeds, upload_file

EMBEDDED = dict.fromkeys(("HUBBUB_MONGO_URL", "HUBBUB_REDIS_URL", "HUBBUB_SECRET"))


@contextlib.contextmanager
def database(variables):
    with MongoClient(variables["HUBBUB_MONGO_URL"], tz_aware=True, w="majority") as client:
        yield client.get_default_database()


def contents(db):
    """Every row and index, but for what a backup or restore itself writes."""
    return {
        name: (
            list(db[name].find({"_id": {"$nin": ["deployment", "backup"]}}).sort("_id")),
            db[name].index_information(),
        )
        for name in db.list_collection_names()
    }


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def attach(db, data_dir, name):
    """A stored upload, with no server."""
    path = data_dir / "blobs" / name[-2:] / name / "full"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"")
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    db.attachments.insert_one({"_id": name, "files": [{"key": f"{name}/full", "size": 0, "sha256": empty}]})
    return path


def no_bar(label, total):
    return contextlib.nullcontext(lambda done: None)


@pytest.fixture
def target(embedded, tmp_path):
    return deployment(embedded) | {"HUBBUB_DATA_DIR": tmp_path / "restored"}


@pytest.fixture(scope="module")
def small_backup(embedded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    source = deployment(embedded) | {"HUBBUB_DATA_DIR": folder / "data"}
    with database(source) as db:
        db.meta.insert_one({"_id": "deployment", "version": migrations.LATEST - 1, "name": "old", "epoch": "old"})
        db.notes.insert_many({"text": os.urandom(50)} for _ in range(100))
        attach(db, folder / "data", "upload01")
    assert run_hubbub("backup", folder / "backup", **source).returncode == 0
    return folder / "backup"


async def test_a_backup_under_load_restores_into_an_empty_folder(world, launch, tmp_path):
    original, backup = tmp_path / "original", tmp_path / "backup"
    node = launch(**EMBEDDED, HUBBUB_DATA_DIR=original)
    ann, bob, eve = await world.api(node).new_users(3)
    busy, churned = await ann.group(bob), await ann.group(bob)
    upload, content = await upload_file(ann, 1_500_000)
    await ann.send(await ann.private(eve), attachment_ids=[upload["media_id"]])
    file_token = (await eve.call("auth.file_token"))["token"]
    senders, churn = [Sender(user, busy, [node], pause=0.05) for user in (ann, bob)], Churn(ann, bob, eve, churned)
    await progress(senders)
    await until(lambda: churn.rounds > 2, 30)

    promised = [list(sender.acknowledged) for sender in senders]
    await succeeds("backup", backup, "--data-dir", original)
    await progress(senders)
    await asyncio.gather(churn.close(), *(sender.finish() for sender in senders))
    quiet = await bob.private(eve)
    await bob.send(quiet, "after the backup")
    client = await ReferenceClient(bob.via(checked=False)).connect()
    await client.assert_equals_fresh_read()
    epoch, ahead = (await bob.call("sync"))["epoch"], client.copies[busy].position
    await client.disconnect()
    await asyncio.to_thread(node.stop)

    assert {stat.S_IMODE(path.stat().st_mode) for path in [backup, *backup.rglob("*")]} == {0o700, 0o600}
    if shutil.which("sha256sum"):
        subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=backup, check=True)
    restored = tmp_path / "restored"
    await succeeds("restore", backup, "--keep-logins", "--data-dir", restored)
    assert "No faults" in await succeeds("check", "--hashes", "--data-dir", restored)
    await succeeds("backup", tmp_path / "of-a-stopped-folder", "--data-dir", restored)
    assert (restored / "admin-key").read_text() == (original / "admin-key").read_text()

    node = launch(**EMBEDDED, HUBBUB_DATA_DIR=restored)
    ann, bob = ann.via(node), bob.via(node, checked=False)
    history = await bob.history(busy)
    assert history[-1]["seq"] < ahead
    assert {(m["seq"], m["text"]) for some in promised for m in some} <= {(m["seq"], m["text"]) for m in history}
    assert await world.api(node).fetch(f"{upload['media_url']}?access={file_token}") == (200, content)
    await client.connect(node)
    await client.assert_equals_fresh_read()
    assert quiet not in client.copies
    await ann.send(busy, "after the restore")
    await client.assert_equals_fresh_read()
    (synced,) = (await bob.call("sync", chats={busy: 2}, only=True, epoch=epoch))["chats"]
    assert synced["reset"]


async def test_what_changes_or_is_erased_during_the_copy_is_of_one_moment(variables, target, tmp_path, monkeypatch):
    data_dir, moments, read_rows = tmp_path / "data", [], BackupSource.rows
    with database(variables) as db:
        db.meta.insert_one({"_id": "deployment", "version": migrations.LATEST, "name": "old", "epoch": "old"})
        db.accounts.create_index("name", unique=True)
        db.accounts.insert_many({"_id": number, "name": f"n{number}", "coins": 10} for number in range(1200))
        early, late = attach(db, data_dir, "upload01"), None

        def erase(path):
            db.attachments.delete_one({"_id": path.parent.name})
            path.unlink()

        @contextlib.contextmanager
        def meddling(label, total):
            nonlocal late
            yield lambda done: None
            if label == "Copying rows":
                db.accounts.update_many({}, {"$inc": {"coins": 1}})
                db.accounts.delete_one({"_id": 0})
                db.accounts.insert_one({"_id": {"odd": 1}, "name": "n0"})
                db.newcomers.insert_one({"_id": "first"})
                erase(early)
                late = attach(db, data_dir, "upload02")
                attach(db, data_dir, "upload03")

        async def rows(source, collection, ids, moment, *, exactly):
            """The first round finds a file erased, and the second its snapshot gone. The third is overtaken."""
            if moment not in moments:
                moments.append(moment)
                if len(moments) == 1:
                    erase(late)
                elif len(moments) == 2:
                    db.accounts.update_many({}, {"$inc": {"coins": 1}})
                    raise MomentPassedError
                else:
                    expected.update(contents(db))
                    db.accounts.update_many({}, {"$set": {"coins": 0}})
            return await read_rows(source, collection, ids, moment, exactly=exactly)

        expected = {}
        monkeypatch.setattr(BackupSource, "rows", rows)
        async with connected(variables["HUBBUB_MONGO_URL"]) as mongo:
            _, lost_keys = await Backup(
                mongo, FolderBlobs(data_dir / "blobs"), NewArchive(tmp_path / "b"), meddling
            ).take({})
    assert len(moments) == 3 and lost_keys == []
    await succeeds("restore", tmp_path / "b", **target)
    with database(target) as db:
        assert contents(db) == expected
        assert {"old"}.isdisjoint(db.meta.find_one("deployment").values())
    assert files_in(target["HUBBUB_DATA_DIR"] / "blobs") == ["03/upload03/full"]


async def test_a_restore_finishes_dead_nodes_work_and_repeats_no_push(world, launch, target, pushes, tmp_path):
    node = launch("--no-worker", **pushes.variables)
    ann, bob = await world.api(node).new_users(2)
    chat, token = await ann.private(bob), await android(bob)
    due, held_back = await bob.notify(text="Sent since"), await bob.notify(text="For the morning")
    await until(lambda: node.db.pushes.count_documents({}) == 2)
    node.db.pushes.update_one({"notification_id": due}, {"$set": {"run_at": datetime.now(UTC)}})
    morning = {"$set": {"run_at": datetime.now(UTC) + timedelta(hours=8)}}
    node.db.pushes.update_one({"notification_id": held_back}, morning)
    await ann.send(chat, "unprojected")
    node.kill()
    node.db.message_terms.delete_many({})
    await succeeds("backup", tmp_path / "backup", cwd=tmp_path, **node.variables)
    assert "real phones" in await succeeds("restore", tmp_path / "backup", "--keep-logins", **target)

    with database(target) as db:  # whether or not the projection beat the kill
        db.chats.update_one({"_id": chat}, {"$set": {"projected_seq": 1}})
        db.log_writers.update_many({}, [{"$set": {"checkpoint": {"$multiply": ["$_id", 2**39]}}}])
    restored = launch(**target, **pushes.variables)
    await until(lambda: bob.via(restored).pages("message.search", "messages", query="unprojected"))
    await pushes.expect(token, notification_id=await bob.via(restored).notify())
    assert not pushes.sent_to(token, notification_id=due)
    states = {row["notification_id"]: row["state"] for row in restored.db.pushes.find()}
    assert (states[due], states[held_back]) == ("skipped", "waiting")


@pytest.mark.system
async def test_files_move_between_a_bucket_and_a_folder(small_backup, embedded, target, bucket, tmp_path):
    settings, listed = bucket
    in_bucket = deployment(embedded) | settings | {"HUBBUB_DATA_DIR": tmp_path / "scratch-only"}
    await succeeds("restore", small_backup, **in_bucket)
    assert [blob["path"] for blob in listed("")] == ["app/upload01/full"]
    assert "ok    Files " in await succeeds("doctor", **in_bucket) and len(listed("")) == 1
    await succeeds("backup", tmp_path / "backup", **in_bucket)
    assert "--keep-files" in await refused("restore", tmp_path / "backup", **target | settings)
    await succeeds("restore", tmp_path / "backup", **target)
    (restored,) = (target["HUBBUB_DATA_DIR"] / "blobs").glob("01/upload01/full")
    assert restored.stat().st_nlink == 1


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def keep_lines(path, some):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[some]))


def amend_manifest(folder, **fields):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_a_damaged_or_newer_backup_is_refused_before_anything_is_made(small_backup, tmp_path):
    damages = {
        "notes.bson.gz does not match": lambda folder: flip_a_bit(folder / "rows/notes.bson.gz"),
        "upload01/full is missing": lambda folder: shutil.rmtree(folder / "blobs"),
        "no manifest.json": lambda folder: (folder / "manifest.json").unlink(),
        "manifest.json does not match": lambda folder: amend_manifest(folder, collections=[]),
        "lacks lines": lambda folder: keep_lines(folder / "SHA256SUMS", slice(1, None)),
        "cannot be read": lambda folder: (folder / "SHA256SUMS").write_text(f"{'0' * 64}  ../outside\n"),
        "first release": lambda folder: amend_manifest(folder, format=migrations.BASELINE - 1),
        "Upgrade Hubbub": lambda folder: amend_manifest(folder, format=migrations.LATEST + 1),
        "not a folder made by": shutil.rmtree,
    }
    for number, (cause, damage) in enumerate(damages.items()):
        damage(shutil.copytree(small_backup, tmp_path / str(number)))
        with pytest.raises(StartupError, match=cause):
            verified(tmp_path / str(number))
    result = run_hubbub("restore", tmp_path / "0", "--data-dir", tmp_path / "data")
    assert result.returncode == 1 and "cut off or damaged" in result.stderr
    assert not (tmp_path / "data").exists()


async def test_a_restore_is_whole_or_nothing_and_migrates(small_backup, target, monkeypatch):
    data_dir = target["HUBBUB_DATA_DIR"]

    async def fail(*arguments):
        assert files_in(data_dir / "blobs")
        raise BlobsDownError

    monkeypatch.setattr(Target, "index", fail)
    with database(target) as db:
        async with connected(target["HUBBUB_MONGO_URL"]) as mongo:
            restore = Restore(Archive(small_backup), mongo, FolderBlobs(data_dir / "blobs"), Scratch(data_dir), no_bar)
            with pytest.raises(BlobsDownError):
                await restore.run(lambda: None, start_over=False, keep_files=False)
            assert db.list_collection_names() == files_in(data_dir) == []
            await Target(mongo).claim(from_another=False)  # as a killed restore leaves it
        db.notes.insert_one({})
        assert "was cut off" in await refused("migrate", **target)
        assert "--start-over" in await refused("restore", small_backup, **target)
        assert "Migrated it" in await succeeds("restore", small_backup, "--start-over", **target)
        assert db.notes.count_documents({}) == 100 and db.meta.find_one("deployment")["version"] == migrations.LATEST
        assert "has data already" in await refused("restore", small_backup, "--start-over", "--keep-files", **target)
        assert db.notes.count_documents({}) == 100


async def test_an_empty_database_is_refused_only_while_a_node_runs_on_it(small_backup, launch, target):
    node = launch(**target)
    assert "Stop every node" in await refused("restore", small_backup, **target)
    node.stop()
    await succeeds("restore", small_backup, **target)


async def test_a_backup_says_what_it_cannot_do(variables, tmp_path):
    dest, data_dir = tmp_path / "backup", tmp_path / "data"
    source = variables | {"HUBBUB_DATA_DIR": data_dir}
    assert "holds no database" in await refused("backup", dest, "--data-dir", data_dir)
    assert "holds no Hubbub data" in await refused("backup", dest, **source)
    assert list(tmp_path.iterdir()) == []
    with database(source) as db:
        db.meta.insert_one({"_id": "deployment", "version": migrations.LATEST})
        attach(db, data_dir, "upload01").unlink()
        attach(db, data_dir, "upload02").write_bytes(b"rot")
    result = await hubbub("backup", dest, **source)
    assert result.returncode == 3 and "2 of the files" in result.stderr
    assert "not an empty folder" in await refused("backup", dest, **source)
    assert "is whole" in await succeeds("restore", dest, "--verify-only", cwd=tmp_path)
    assert not (tmp_path / "hubbub-data").exists()
