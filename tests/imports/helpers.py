import json
from datetime import UTC, datetime

from domain.admin.imports.file import ImportFile
from domain.admin.imports.report import Reporter

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def read(content, day_first=None):
    """Its messages, and what is wrong with its lines."""
    file = ImportFile(content, day_first, NOW, report := Reporter())
    return list(map(file.message, file.messages(file.chats_with_messages, {}))), report.finish().errors


async def imported(api, content, query=""):
    status, report = await api.admin.raw("POST", f"/api/v1/admin/import{query}", data=content)
    api.world.contract.check_reply("admin.import", report)
    assert status == 200, report
    return report


async def rehearsed(api, content, query="?"):
    """Imported after a dry run, which must report the same."""
    dry = await imported(api, content, f"{query}&dry_run=true")
    assert await imported(api, content, query) == dry, content.decode()
    return dry


async def person(api, external_id):
    (managed,) = (await api.admin.call("admin.user.list", external_id=external_id))["users"]
    return api.signed_in(await api.admin.call("admin.user.login", user_id=managed["user"]["user_id"]))
