"""Turns a running `mongod` into a one-member replica set behind a password."""

from typing import Any

from pymongo import MongoClient
from pymongo.errors import OperationFailure, PyMongoError

USER = "hubbub"
SET_NAME = "hubbub"
_AUTHENTICATION_FAILED = 18
_ALREADY_INITIALIZED = 23


def mongo_url(port: int, password: str) -> str:
    return f"mongodb://{USER}:{password}@127.0.0.1:{port}/hubbub?authSource=admin&directConnection=true"


def advance(port: int, password: str) -> str | None:
    """Take the next step toward a writable primary. Returns what is still awaited, or None when ready."""
    host = f"127.0.0.1:{port}"
    try:
        try:
            with MongoClient[Any](mongo_url(port, password), timeoutMS=2000) as client:
                return _adopt_address(client, host)
        except OperationFailure as error:
            if error.code != _AUTHENTICATION_FAILED:
                raise
        # MongoDB lets loopback create the set and its first user, and nothing else.
        with MongoClient[Any](host, directConnection=True, timeoutMS=5000) as client:
            return _initiate(client, host, password)
    except PyMongoError as error:
        return str(error).split(",")[0]


def _initiate(client: MongoClient[Any], host: str, password: str) -> str:
    hello = client.admin.command("hello")
    if hello["isWritablePrimary"]:
        client.admin.command("createUser", USER, pwd=password, roles=["root"])
    elif "setName" not in hello:
        try:
            client.admin.command("replSetInitiate", {"_id": SET_NAME, "members": [{"_id": 0, "host": host}]})
        except OperationFailure as error:
            if error.code != _ALREADY_INITIALIZED:
                raise
    return "the replica set is being created"


def _adopt_address(client: MongoClient[Any], host: str) -> str | None:
    """The set remembers its member's port, which changes when another program has taken the old one."""
    if client.admin.command("hello")["isWritablePrimary"]:
        return None
    config = client.local.system.replset.find_one()
    if config and config["members"][0]["host"] != host:
        config["members"][0]["host"] = host
        client.admin.command("replSetReconfig", config, force=True)
    return "no primary yet"
