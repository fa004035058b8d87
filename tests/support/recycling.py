"""Databases that pass from one test to the next, emptied. Making the indexes costs more than starting a server."""

import contextlib

from pymongo import MongoClient
from pymongo.uri_parser import parse_uri

from harness.cluster import cluster_at
from harness.servers import with_new_database

_QUICKER_TO_DROP = 2000  # rows


class RecycledDatabases:
    def __init__(self, mongo_url):
        self._mongo_url, self._client, self._spare = mongo_url, MongoClient(mongo_url), []

    @contextlib.contextmanager
    def borrow(self):
        """A URL. Its `meta` is empty too, so a server migrates it and gives it a new name in Redis."""
        url = self._spare.pop() if self._spare else with_new_database(self._mongo_url)
        yield url
        if not cluster_at(url):  # there `meta` also records the sharding
            self._empty(self._client[parse_uri(url)["database"]])
            self._spare.append(url)

    def close(self):
        self._client.close()

    def _empty(self, db):
        for name in db.list_collection_names(filter={"name": {"$ne": "system.profile"}}):  # `profiled` clears that
            if (rows := db[name].estimated_document_count()) > _QUICKER_TO_DROP:
                db[name].drop()
            elif rows:
                db[name].delete_many({})
