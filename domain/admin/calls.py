"""Calls through the admin API."""

from dataclasses import dataclass

from domain.calls.wire import CallState, cards_of, render
from domain.core.context import RequestContext
from domain.core.operations import operation
from domain.core.paging import Cursors, Page, PageRequest
from storage.calls.calls import CallStore
from storage.identity.accounts import AccountStore


class LiveCallPage(Page, kw_only=True):
    calls: list[CallState]


@dataclass
class CallAdmin:
    _calls: CallStore
    _cursors: Cursors
    _accounts: AccountStore

    @operation("admin.call.list", "GET /admin/calls", access="admin", limit=None)
    async def list_calls(self, ctx: RequestContext, request: PageRequest) -> LiveCallPage:
        """List the calls that are ringing or active."""
        pager = self._cursors.open("live calls", request, str)
        page = pager.take(await self._calls.all_live(pager.start or "", pager.wanted), lambda call: call.chat_id)
        cards = await cards_of(self._accounts, page)
        calls = pager.fit([render(call, cards) for call in page], lambda call: call.chat_id)
        return LiveCallPage(calls=calls, **pager.fields())
