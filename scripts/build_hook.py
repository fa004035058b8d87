"""Hatch's hook: every wheel, and so every kind of install, holds the compiled web app."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebAppHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        web_build = runpy.run_path(str(Path(self.root, "scripts", "web_build.py")))
        if web_build["is_wanted"]():
            web_build["build"]()
            build_data["artifacts"].append("/server/web_files")
