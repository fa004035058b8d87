"""Runs an operation on a person's behalf, so that it has all its usual consequences."""

from collections.abc import Mapping
from typing import Any

import msgspec

from domain.core.errors import ApiError
from domain.core.operations import Operation, RequestContext
from domain.graph.access import no_such_user
from domain.identity.sessions import stand_in
from storage.identity.accounts import AccountStore
from storage.mongo import new_id


class RunAsUser:
    def __init__(self, accounts: AccountStore) -> None:
        self.operations: Mapping[str, Operation] = {}  # set once the table, which holds this one's users too, is made
        self._accounts = accounts

    async def run(self, acting_id: str, name: str, /, **fields: object) -> Any:
        if (profile := await self._accounts.profile(acting_id)) is None:
            raise no_such_user()
        operation, ctx = self.operations[name], RequestContext(stand_in(profile), "")
        ctx.new_id = new_id()
        return await operation.handler(ctx, msgspec.convert(fields, operation.request_type))

    async def remove(self, acting_id: str, name: str, /, **fields: object) -> None:
        """It may be gone already."""
        try:
            await self.run(acting_id, name, **fields)
        except ApiError as error:
            if error.problem.code not in ("not_found", "conflict"):
                raise
