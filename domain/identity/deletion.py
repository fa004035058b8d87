"""Deleting an account. It is blank and signed out at once; the job `erase_account` then removes all that it made."""

from dataclasses import dataclass
from datetime import timedelta

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.jobs import job
from domain.core.operations import Empty, Request, operation
from domain.core.transactions import Write, Writer
from domain.identity.accounts import DeletedAccountIds, own_account
from domain.identity.cards import no_such_user
from domain.identity.hooks import erase_account, visibility_changed
from domain.identity.logins import PASSWORD_CHANGES
from domain.identity.password_check import PasswordCheck
from domain.identity.sessions import Sessions
from domain.identity.sign_in import Password
from domain.identity.users import UserRef
from storage.identity.accounts import AccountStore
from storage.jobs import JobStore

_UNTIL_SIGNED_OUT_EVERYWHERE = timedelta(seconds=3)
# A request that was let in before the deletion may still write after the first erasure has passed.
_UNTIL_REQUESTS_HAVE_ENDED = timedelta(minutes=10)


@job("account.erase_again")
async def erase_account_again(*, user_id: str) -> None:
    """Remove what requests that were under way at the deletion have stored since."""


class DeleteAccount(Request):
    password: Password | None = None  # needed if the account has one


@dataclass
class AccountDeletion:
    _accounts: AccountStore
    _sessions: Sessions
    _password_check: PasswordCheck
    _writer: Writer
    _deleted_ids: DeletedAccountIds
    _job_store: JobStore

    @operation("user.delete", "POST /users/me/deletion", on_socket=False, limit=PASSWORD_CHANGES)
    async def delete_own(self, ctx: RequestContext, request: DeleteAccount) -> Empty:
        """Delete one's account and all that one has made, for good."""
        account = await own_account(self._accounts, ctx)
        if account.password_hash:
            refusal = ApiError("forbidden", "This needs the account's `password`.", "password")
            await self._password_check.require(ctx, account, request.password, refusal)
        return await self.delete(ctx, UserRef(account.id))

    @operation("admin.user.delete", "DELETE /admin/users/{user_id}", access="admin", limit=None)
    async def delete(self, ctx: RequestContext, request: UserRef) -> Empty:
        """Delete an account and all that it has made, for good."""
        user_id = request.user_id

        async def writes(write: Write) -> None:
            # Read here, so that a ban which comes just before is not blanked with the rest.
            if (account := await self._accounts.find("_id", user_id, write.transaction)) is None:
                raise no_such_user()
            external_id = account.external_id
            digest = self._deleted_ids.digest(external_id) if external_id else None
            await self._accounts.blank_within(write.transaction, account, digest, write.now)
            write.run_before_reply(visibility_changed(user_id=user_id))
            write.queue_job(erase_account(user_id=user_id), _UNTIL_SIGNED_OUT_EVERYWHERE)
            write.queue_job(erase_account_again(user_id=user_id), _UNTIL_REQUESTS_HAVE_ENDED)
            ids = {"external_id": external_id} if external_id else {}
            write.queue_webhook("user.deleted", user_id=user_id, **ids)

        try:
            await self._writer.commit(writes, touching=[user_id])
        finally:
            await self._sessions.recheck([user_id])
        return Empty()

    @erase_account_again.handler
    async def erase_again(self, *, user_id: str) -> None:
        await self._job_store.add([erase_account(user_id=user_id)])
