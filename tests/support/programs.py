"""Node.js and the official Socket.IO client, fetched if the machine lacks them."""

import os
import shutil
import subprocess
from pathlib import Path

from storage.embedded import programs

JS = Path(__file__).resolve().parent.parent / "js"


def node_environment():
    environment = dict(os.environ)
    if not (shutil.which("node") and shutil.which("npm")):
        environment["PATH"] = f"{programs.fetch(['nodejs 22.*'])}{os.pathsep}{environment['PATH']}"
    stamp, wanted = JS / "node_modules" / ".installed", (JS / "package.json").read_text()
    if not stamp.exists() or stamp.read_text() != wanted:
        install = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--silent"]
        subprocess.run(install, cwd=JS, env=environment, check=True, timeout=300)
        stamp.write_text(wanted)
    return environment
