import sys

from tests.clients.workspace import CLIENTS

sys.path.append(str(CLIENTS / "python"))
