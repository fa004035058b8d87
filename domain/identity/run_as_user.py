"""Runs an operation on a person's behalf, so that it has all its usual consequences."""

from dataclasses import dataclass
from typing import Any

import msgspec

from domain.core.context import RequestContext, Session
from domain.core.errors import ApiError
from domain.core.operations import Operations
from domain.identity.cards import card_of, no_such_user
from storage.identity.accounts import AccountStore
from storage.mongo import new_id


@dataclass
class RunAsUser:
    _accounts: AccountStore
    _operations: Operations

    async def session_of(self, user_id: str) -> Session:
        """One that is no login."""
        if not (cards := await self._accounts.cards([user_id])):
            raise no_such_user()
        return Session("", user_id, (), "", card_of(cards[0]))

    async def run(self, acting_id: str, name: str, /, **fields: object) -> Any:
        operation = self._operations.by_name[name]
        ctx = RequestContext(await self.session_of(acting_id), "", caller="server")
        ctx.new_id = new_id()
        return await operation.handler(ctx, msgspec.convert(fields, operation.request_type))

    async def remove(self, acting_id: str, name: str, /, **fields: object) -> None:
        """It may be gone already."""
        try:
            await self.run(acting_id, name, **fields)
        except ApiError as error:
            if error.problem.code not in ("not_found", "conflict"):
                raise
