"""The manual names all that exists, and nothing that does not."""

import re
import shlex

from domain.core import settings
from server import cli
from tests.compatibility.names import commands
from tests.docs.pages import PAGES, blocks, prose, text_of


def test_every_setting_command_and_flag_is_documented():
    page = text_of("docs/reference/settings.md")
    assert set(re.findall(r"`(HUBBUB_\w+)`", page)) == settings.VARIABLES.keys()
    page += text_of("docs/reference/commands.md")
    wanted = {name for command, flags in commands().items() for name in (command, *flags)}
    assert [name for name in wanted if not re.search(rf"`[^`\n]*{name}[ `]", page)] == []


def test_the_settings_that_pages_name_exist():
    named = {name for page in PAGES for name in re.findall(r"HUBBUB_[A-Z0-9_]+\b", text_of(page))}
    assert settings.unknown_variables(dict.fromkeys(named - {"HUBBUB_APP_"}, "")) == []


def test_every_event_and_error_code_is_documented(contract):
    codes = contract.document["components"]["schemas"]["Problem"]["properties"]["code"]["enum"]
    page = text_of("docs/reference/protocol.md")
    assert [name for name in (*contract.document["x-socket-events"], *codes) if f"`{name}`" not in page] == []


def test_the_routes_that_pages_name_exist(contract):
    served = {(method, path) for method, path, _ in contract.routes.values()} | {("GET", "/api/v1/users/me/export")}
    patterns = [f"{method} {re.sub(r'{[a-z_]+}', '[^/]+', path)}" for method, path in served]
    named = {
        (page.name, method, path)
        for page in PAGES
        for method, path in re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (?:/api/v1)?(/[\w/{}-]+)", text_of(page))
    }

    def exists(method, path):
        return any(re.fullmatch(each, f"{method} /api/v1{path}") for each in patterns)

    assert len(named) > 30 and [route for route in named if not exists(*route[1:])] == []


def test_the_operations_that_pages_name_exist(contract):
    real = {*contract.routes, *contract.document["x-socket-operations"], *contract.document["x-socket-events"]}
    subjects = "|".join({name.partition(".")[0] for name in real})
    # These pages name the SDK's members, webhooks and modules in the same way.
    pages = [page for page in PAGES if page.stem not in ("sdk", "webhooks") and page.parent.name != "internals"]
    named = {name for page in pages for name in re.findall(rf"`((?:{subjects})\.[a-z_.]+)`", prose(page))}
    assert len(named) > 30 and named - real == set()


def shell_lines():
    return [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]


def test_the_commands_in_examples_are_understood():
    """Their work is tested with their subjects."""
    lines = [found[1] for line in shell_lines() if (found := re.search(r"(?:^|[ /])hubbub ([a-z].*)", line))]
    lines = [line for line in lines if not line.startswith("hubbub")]  # the name of a system user
    assert len(lines) > 5
    for line in lines:
        command, words = cli.main, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("hubbub", words)


def test_the_settings_in_examples_are_accepted():
    def given(text):
        words = shlex.split(text.replace("…", "x" * 32), comments=True)
        return dict(word.split("=", 1) for word in words if re.match(r"HUBBUB_\w+=", word))

    together = "".join(blocks("docs/guides/turn.md", "sh"))
    examples = [together, *(line for line in shell_lines() if line.startswith("HUBBUB_") and line not in together)]
    assert len(examples) > 4
    for text in examples:
        assert not settings.unknown_variables(given(text)) and settings.load({}, given(text)) != settings.Settings()
