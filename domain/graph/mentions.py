"""Says whom the @names in a text mean."""

from collections.abc import Mapping
from dataclasses import dataclass

from domain.core.text.entities import Parsed, mentioned_at, parse
from domain.identity.lookup import accounts_named
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore
from storage.text_spans import TextSpan

MAX_NAMES = 30  # in a caption, a comment or a bio


@dataclass
class Mentions:
    _accounts: AccountStore
    _relationships: RelationshipStore

    async def spans_in(self, author_id: str, text: str | None, known: Mapping[str, str] = {}) -> list[TextSpan]:
        return await self.resolve(author_id, parse(text, MAX_NAMES), known)

    async def resolve(self, author_id: str, parsed: Parsed, known: Mapping[str, str] = {}) -> list[TextSpan]:
        """Across a block a name stays plain text. `known` gives the ids of names whose meaning is settled."""
        if not parsed.named:
            return list(parsed.spans)
        accounts = await accounts_named(self._accounts, parsed.names)
        spans = parsed.resolved({name: account.id for name, account in accounts.items()} | dict(known))
        allowed = await self.unbarred(author_id, mentioned_at(spans))
        return [span for span in spans if span.type != "mention" or span.target in allowed]

    async def unbarred(self, author_id: str, user_ids: list[str]) -> list[str]:
        barred = await self._relationships.barred_among(author_id, user_ids) if user_ids else ()
        return [user_id for user_id in user_ids if user_id not in barred]
