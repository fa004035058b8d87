from datetime import UTC, datetime, timedelta

import msgspec

from tests.support.clients import unique


def in_seconds(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


async def managed(api, *members, **fields):
    fields = {"chat_type": "group", "member_ids": [each.id for each in members], "external_id": unique()} | fields
    return await api.admin.call("admin.chat.create", **fields)


def ids(items, name):
    return [item[name] for item in items]


def fields_of(operation):
    return {field.name: field for field in msgspec.structs.fields(operation.request_type)}
