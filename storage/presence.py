"""Who is online, in Redis: each node holds one lease for all its people. Last-seen times are in MongoDB."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import msgspec

from storage.commands import update_all
from storage.mongo import Mongo
from storage.redis_link import RedisLink

_NOW = """
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local prefix = ARGV[1]
"""
_UPDATE = f"""{_NOW}
local node, online, offline = ARGV[2], {{}}, {{}}
local function depart(from, user)
  redis.call('SREM', prefix .. 'online:' .. user, from)
  if redis.call('EXISTS', prefix .. 'online:' .. user) == 0 then table.insert(offline, user) end
end
local lease = redis.call('ZSCORE', KEYS[1], node)
redis.call('ZADD', KEYS[1], now + ARGV[3], node)
for _, user in ipairs(cjson.decode(ARGV[4])) do
  if redis.call('EXISTS', prefix .. 'online:' .. user) == 0 then table.insert(online, user) end
  redis.call('SADD', prefix .. 'online:' .. user, node)
  redis.call('SADD', prefix .. 'node:' .. node, user)
end
for _, user in ipairs(cjson.decode(ARGV[5])) do
  redis.call('SREM', prefix .. 'node:' .. node, user)
  depart(node, user)
end
local lapsed = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', '(' .. now, 'LIMIT', 0, 1)[1]
if lapsed then
  local users = redis.call('SPOP', prefix .. 'node:' .. lapsed, 2000)
  for _, user in ipairs(users) do depart(lapsed, user) end
  if #users < 2000 then redis.call('ZREM', KEYS[1], lapsed) end
end
return {{(lease and tonumber(lease) >= now) and 1 or 0, online, offline}}
"""
_ONLINE = f"""{_NOW}
local online = {{}}
for _, user in ipairs(cjson.decode(ARGV[2])) do
  for _, node in ipairs(redis.call('SMEMBERS', prefix .. 'online:' .. user)) do
    if tonumber(redis.call('ZSCORE', KEYS[1], node) or 0) >= now then table.insert(online, user) end
  end
end
return online
"""


class Transitions(NamedTuple):
    lease_held: bool  # if not, Redis may have forgotten some of this node's people
    user_ids: list[str]  # who came online or went offline, counting all nodes


class PresenceStore:
    def __init__(self, redis: RedisLink, mongo: Mongo) -> None:
        self._redis = redis
        self._profiles = mongo.db.profiles

    async def update(self, node: str, lease_seconds: float, came: list[str], went: list[str]) -> Transitions:
        """Renew the node's lease, record its changes, and clear some of what a lapsed node left."""
        encode = msgspec.json.encode
        arguments = self._redis.prefix, node, int(lease_seconds * 1000), encode(came), encode(went)
        held, online, offline = await self._redis.run(_UPDATE, ["presence"], arguments)
        return Transitions(bool(held), [user_id.decode() for user_id in online + offline])

    async def online(self, user_ids: Collection[str]) -> set[str]:
        if not user_ids:
            return set()
        found = await self._redis.run(_ONLINE, ["presence"], [self._redis.prefix, msgspec.json.encode(list(user_ids))])
        return {user_id.decode() for user_id in found}

    async def note_seen(self, user_ids: Collection[str], now: datetime) -> None:
        await update_all(self._profiles, {"_id": {"$in": list(user_ids)}}, {"$max": {"last_seen_at": now}})
