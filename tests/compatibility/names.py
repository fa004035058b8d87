"""The names that scripts and programs rely on outside the API: settings, commands, flags and the clients' exports."""

import ast
import re
from pathlib import Path

from domain.core import settings
from server import cli

_CLIENTS = Path(__file__).parents[2] / "clients"
_TYPESCRIPT_BODY = re.compile(r"^export (?:class|interface) (\w+)[^\n]*\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_PUBLIC_MEMBER = re.compile(r"^  (?:(?:readonly|async|static|get|set) )*+\*?(\w+)[?(<: ]", re.MULTILINE)
_NOT_PUBLIC = {"constructor", "private", "protected"}


def commands(command=cli.main, path="hubbub"):
    """Each command's full name, and its flags."""
    if hasattr(command, "commands"):
        groups = (commands(each, f"{path} {name}") for name, each in command.commands.items())
        return {name: flags for group in groups for name, flags in group.items()}
    return {path: [flag for option in command.params for flag in option.opts if flag.startswith("-")]}


def _typescript():
    source = _CLIENTS / "sdk" / "src"
    entry_points = "".join((source / name).read_text() for name in ("index.ts", "node.ts"))
    listed = ",".join(re.findall(r"^export (?:type )?\{([^}]*)\}", entry_points, re.MULTILINE))
    exported = {each.split()[-1] for each in listed.split(",") if each.strip()}
    declared = r"^export (?:async )?(?:function|class|const|interface|type) (\w+)"
    yield from exported | {
        *re.findall(declared, entry_points + (source / "generated/types.ts").read_text(), re.MULTILINE)
    }
    for path in source.rglob("*.ts"):
        for name, body in _TYPESCRIPT_BODY.findall(path.read_text()):
            if name in exported:
                yield from (f"{name}.{member}" for member in {*_PUBLIC_MEMBER.findall(body)} - _NOT_PUBLIC)


def _python():
    """But for the methods made from operations, which the API's documents cover."""
    package = _CLIENTS / "python" / "hubbub_client"
    exported = re.findall(r'"(\w+)"', (package / "__init__.py").read_text().partition("__all__")[2])
    yield from exported
    for path in package.glob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and node.name in exported:
                members = (getattr(each, "name", "_") for each in node.body)
                yield from (f"{node.name}.{member}" for member in members if not member.startswith("_"))


def public_names():
    return {
        "settings": sorted(settings.VARIABLES),
        "commands": sorted(f"{name} {flag}".strip() for name, flags in commands().items() for flag in ("", *flags)),
        "typescript": sorted(set(_typescript())),
        "python": sorted(set(_python())),
    }
