"""A snapshot is what one version wrote and published. This is its layout on disk."""

import json
import shutil
from pathlib import Path

from bson import json_util
from pymongo import IndexModel

FOLDER = Path(__file__).with_name("snapshots")
_EXTENDED = json_util.RELAXED_JSON_OPTIONS


def _in_lines(value, depth):
    """JSON with a line for each item at this depth, so that it is both small and easy to diff."""
    if not (depth and value and isinstance(value, dict | list)):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, list):
        return "[\n" + ",\n".join(_in_lines(item, depth - 1) for item in value) + "\n]"
    return "{\n" + ",\n".join(f"{json.dumps(key)}:{_in_lines(item, depth - 1)}" for key, item in value.items()) + "\n}"


class Snapshot:
    def __init__(self, name):
        self.name, self.folder = name, FOLDER / name

    def read(self, name):
        return json.loads((self.folder / f"{name}.json").read_text(encoding="utf-8"))

    def write(self, name, value, depth):
        (self.folder / f"{name}.json").write_text(_in_lines(value, depth) + "\n", encoding="utf-8")

    def dump(self, db, data_dir):
        names = sorted(db.list_collection_names())
        rows = {name: list(db[name].find(sort=[("_id", 1)])) for name in names}
        indexes = {name: [index for index in db[name].list_indexes() if index["name"] != "_id_"] for name in names}
        for name, content in (("rows", rows), ("indexes", indexes)):
            self.write(name, json.loads(json_util.dumps(content, json_options=_EXTENDED)), 2)
        shutil.copytree(data_dir / "blobs", self.folder / "blobs")

    def load(self, db, data_dir):
        """With none of Hubbub's own code, as if the old version had been running here."""
        for name, rows in json_util.loads(json.dumps(self.read("rows"))).items():
            if rows:
                db[name].insert_many(rows)
        self.load_indexes(db)
        shutil.copytree(self.folder / "blobs", data_dir / "blobs")

    def load_indexes(self, db):
        for name, indexes in self.read("indexes").items():
            if indexes:
                db[name].create_indexes([IndexModel(list(index.pop("key").items()), **index) for index in indexes])


def committed():
    return [Snapshot(path.name) for path in sorted(FOLDER.iterdir()) if path.is_dir()]
