"""Checks every reply and event against the published OpenAPI document, so each test is a contract test."""

import functools

from jsonschema_rs import Draft202012Validator


class Contract:
    def __init__(self, document):
        self.document = document
        self.routes = {
            spec["operationId"]: (method.upper(), path, spec)
            for path, methods in document["paths"].items()
            for method, spec in methods.items()
        }
        # Closed here, so that a field which is sent but not published fails a test.
        schemas = document["components"]["schemas"]
        closed = {name: {"additionalProperties": False, **schema} for name, schema in schemas.items()}
        self._validator = functools.cache(
            lambda ref: Draft202012Validator({"$ref": ref, "components": {"schemas": closed}})
        )

    def success_status(self, operation):
        return int(next(iter(self.routes[operation][2]["responses"])))

    def check_reply(self, operation, reply):
        if "error" in reply:
            self._validator("#/components/schemas/ErrorBody").validate(reply)
            assert reply["error"]["code"] != "internal", reply
        elif operation in self.document["x-socket-operations"]:
            self._validator(self.document["x-socket-operations"][operation]["result"]["$ref"]).validate(reply)
        else:
            success = self.routes[operation][2]["responses"][str(self.success_status(operation))]
            self._validator(success["content"]["application/json"]["schema"]["$ref"]).validate(reply)

    def check_event(self, name, payload):
        self._validator(self.document["x-socket-events"][name]["schema"]["$ref"]).validate(payload)


def is_for_staff(spec):
    """Ordinary operations list the admin key too, but last, for acting as someone."""
    return "adminKey" in spec["security"][0]
