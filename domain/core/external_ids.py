"""Translates between an app's own ids for people and chats, and Hubbub's."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from domain.core.back_end import BackEnd
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks, hook
from domain.core.id_fields import EXTERNAL, MAX_EXTERNAL_ID, Named, ids_in, with_ids_replaced

ExternalId = Annotated[str, Meta(min_length=1, max_length=MAX_EXTERNAL_ID)]

MAX_RESOLVED = {"back end": 20_000, "client": 500}  # in one request
_MOST_SHOWN = 100  # of the unknown ones, so that a stale list can be mended at one go


@hook("question")
async def ids_known_as(named: Named, external_ids: Collection[str], viewer_id: str | None) -> Mapping[str, str] | None:
    """Hubbub's id for each of these that the viewer may use. None is the back end, which may use all."""


@hook("question")
async def external_ids_of(named: Named, ids: Collection[str]) -> Mapping[str, str] | None:
    """For the back end, of those that have one."""


@dataclass
class ExternalIds:
    _hooks: Hooks
    _back_end: BackEnd

    async def resolve(self, ctx: RequestContext, fields: dict[str, Any]) -> dict[str, Any]:
        """A request's fields, with each `ext:` id replaced. One that the caller may not use is like one unknown."""
        wanted = {key: field for key, field in ids_in(fields).items() if key[1].startswith(EXTERNAL)}
        if not wanted:
            return fields
        viewer_id = None if await self._back_end.is_calling(ctx) else ctx.viewer_id
        if len(wanted) > (most := MAX_RESOLVED["back end" if viewer_id is None else "client"]):
            raise ApiError("invalid", f"A request holds at most {most} `ext:` ids.", next(iter(wanted.values())))
        resolved: dict[tuple[Named, str], str] = {}
        for named in {named for named, _ in wanted}:
            asked = [id.removeprefix(EXTERNAL) for kind, id in wanted if kind == named]
            known = await self._hooks.ask(ids_known_as, named, asked, viewer_id) or {}
            resolved |= {(named, EXTERNAL + external_id): id for external_id, id in known.items()}
        if unknown := [key for key in wanted if key not in resolved]:
            named, whose = unknown[0][0], "" if viewer_id is None else " that you may name so"
            ids = [f"`{id.removeprefix(EXTERNAL)[:MAX_EXTERNAL_ID]}`" for kind, id in unknown if kind == named]
            rest = f", or any of {len(ids) - _MOST_SHOWN} more" if len(ids) > _MOST_SHOWN else ""
            problem = f"No {named}{whose} has the external id {' or '.join(ids[:_MOST_SHOWN])}{rest}."
            raise ApiError("not_found", problem, wanted[unknown[0]])
        return dict(with_ids_replaced(fields, lambda named, _, id: resolved.get((named, id), id)))

    async def added_to(self, data: dict[str, Any]) -> dict[str, Any]:
        """For the back end: with `external_ids`, by id, if anyone or any chat that it names has one."""
        found, external = ids_in(msgspec.to_builtins(data)), dict[str, str]()
        for named in {named for named, _ in found}:
            ids = [id for kind, id in found if kind == named]
            known = await self._hooks.ask(external_ids_of, named, ids)
            external.update(known or {})
        external |= data.get("external_ids", {})  # as they were at the time
        return data | {"external_ids": external} if external else data
