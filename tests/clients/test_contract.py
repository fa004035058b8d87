"""What is published about the server agrees with the server."""

import json
import re
import subprocess
import sys

from jsonschema import Draft7Validator

from clients.generator.contract import read_contract
from tests.clients.workspace import CLIENTS, environment


def test_the_generated_types_are_current():
    command = [sys.executable, "-m", "clients.generator", "--check"]
    result = subprocess.run(command, cwd=CLIENTS.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_generator_finds_the_operations_that_a_server_has(contract):
    served = contract.routes.keys() | contract.document["x-socket-operations"].keys()
    assert {operation.name for operation in read_contract().operations} == served


async def test_the_asyncapi_document_is_valid_and_complete(api, contract):
    _, document = await api.raw("GET", "/api/v1/asyncapi.json")
    environment()
    official = CLIENTS / "node_modules/@asyncapi/specs/schemas" / f"{document['asyncapi']}-without-$id.json"
    Draft7Validator(json.loads(official.read_text())).validate(document)

    def resolved(reference):
        target = document
        for key in reference.split("/")[1:]:
            target = target[key]
        return target

    assert all(resolved(reference) for reference in re.findall(r'"\$ref": "([^"]+)"', json.dumps(document)))
    names = {"send": set(), "receive": set()}
    for operation in document["operations"].values():
        names[operation["action"]].add(resolved(operation["messages"][0]["$ref"])["name"])
    on_both = {name for name, (_, _, spec) in contract.routes.items() if spec["x-socket"]}
    assert names["receive"] == on_both | contract.document["x-socket-operations"].keys()
    assert names["send"] == contract.document["x-socket-events"].keys()
