"""Erases what is in a group once its last member has gone. Nobody can come back, or read it."""

from collections.abc import Sequence
from typing import Any

from domain.chat.context import ChatContext
from domain.chat.expiry import Expiry
from domain.chat.log.fold import ChatState
from domain.chat.log.reader import Resolved
from domain.core.jobs import Unfinished
from domain.identity.cards import SYSTEM
from domain.media.wire import media_ids_in
from storage.chat.jobs import erasure_of
from storage.chat.records import Entry
from storage.jobs import JobStore

_ROWS_PER_STEP = 200


def _blank(state: ChatState, entry: Entry) -> Resolved | None:
    entry.head = {"title": None, "avatar_url": None}
    entry.released_ids = media_ids_in(state.head.avatar_url) or None
    return Resolved(entry, None, None, {SYSTEM.user_id: SYSTEM}) if state.head.title or entry.released_ids else None


class AbandonedGroups:
    def __init__(self, context: ChatContext, expiry: Expiry, jobs: JobStore) -> None:
        self._stores = context.stores
        self._log = context.log
        self._expiry = expiry
        self._jobs = jobs

    async def schedule(self, entries: Sequence[Entry]) -> None:
        emptied = [entry for entry in entries if entry.removed and (entry.head or {}).get("member_count") == 0]
        await self._jobs.add([erasure_of(entry.chat_id, entry.seq, entry.created_at) for entry in emptied])

    async def erase(self, payload: dict[str, Any]) -> Unfinished | None:
        """By ordinary deletions, so that files, reactions and search terms follow."""
        chat_id = payload["chat_id"]
        if not payload["after_seq"]:
            # Projected first: folding a log whose titles are scrubbed must give the stored head.
            _, state = await self._log.change(chat_id, SYSTEM.user_id, "chat", _blank)
            await self._log.projector.project({chat_id: state.head.seq})
            await self._stores.members.drop_drafts(chat_id)
        span = chat_id, payload["after_seq"], payload["until_seq"]
        rows = await self._stores.log.history(span, _ROWS_PER_STEP, newest_first=False)
        if not rows:
            return None
        await self._stores.log.scrub_wording([row for row in rows if row.system])
        await self._expiry.sweep({"chat_id": chat_id, "seqs": [row.seq for row in rows if row.kind == "message"]})
        return Unfinished(payload | {"after_seq": rows[-1].seq})
