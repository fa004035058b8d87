"""The app's own ids for chats."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from domain.chat.log.states import ChatStates
from domain.core.external_ids import external_ids_of, ids_known_as
from domain.core.id_fields import Named
from storage.chat.chats import ChatStore
from storage.chat.external_ids import ExternalIdStore


@dataclass
class ChatExternalIds:
    _claims: ExternalIdStore
    _chats: ChatStore
    _states: ChatStates

    @ids_known_as.handler
    async def chat_ids(
        self, named: Named, external_ids: Collection[str], viewer_id: str | None
    ) -> Mapping[str, str] | None:
        """A change of one is projected before it is acknowledged, so the stored heads are exact."""
        if named != "chat":
            return None
        claimed = set((await self._claims.chat_ids(external_ids)).values())
        if viewer_id is None:
            heads = await self._chats.heads(claimed)
        else:
            heads = [view.state.head for view in await self._states.views([viewer_id], claimed)]
        return {head.external_id: head.id for head in heads if head.external_id}

    @external_ids_of.handler
    async def external_ids(self, named: Named, ids: Collection[str]) -> Mapping[str, str] | None:
        if named != "chat":
            return None
        return {head.id: head.external_id for head in await self._chats.heads(ids) if head.external_id}
