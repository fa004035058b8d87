"""Managing accounts through the admin API."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec import UNSET, UnsetType

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.custom import CustomFilter, matches
from domain.core.external_ids import ExternalId
from domain.core.id_fields import EXTERNAL
from domain.core.jobs import Jobs, prompt_job
from domain.core.operations import Empty, Id, operation
from domain.core.paging import Cursors, Page, PageRequest, within_budget
from domain.core.structs import copied_from
from domain.core.text.lengths import label
from domain.core.text.search import SearchQuery
from domain.core.transactions import Write, Writer
from domain.graph.profiles import Query, UpdateUser, checked_changes
from domain.identity import identifiers
from domain.identity.accounts import end_all_logins, load_account, refusing_taken, require_no_takeover
from domain.identity.cards import no_such_user
from domain.identity.hooks import visibility_changed
from domain.identity.lookup import find_account
from domain.identity.passwords import Passwords
from domain.identity.run_as_user import RunAsUser
from domain.identity.sessions import Sessions
from domain.identity.sign_in import MAX_DEVICE_NAME, NewPassword, SignedIn, SignIn, Typed, nothing_to_verify
from domain.identity.users import User, UserRef, as_owner_sees, name_terms
from storage.filter_keys import keys_of
from storage.graph.relationships import COUNTERS, RelationshipStore
from storage.identity.accounts import Account, AccountStore, StaffRole
from storage.identity.directory import AccountDirectory
from storage.posts.posts import PostStore

_OF_THE_ACCOUNT = "external_id", "phone_verified", "email_verified", "role"
_ID_LENGTH = 24
_SPARE_MATCHES = 200


class ListUsers(PageRequest, kw_only=True):
    login: Typed | None = None  # a username, phone number or email address
    external_id: ExternalId | None = None
    query: Query | None = None  # the start of a name, an address or an external id
    custom: CustomFilter | None = None


class ManageUser(UpdateUser, kw_only=True):
    user_id: Id
    is_verified: bool | UnsetType = UNSET
    is_bot: bool | UnsetType = UNSET
    profile_pic_url: str | UnsetType | None = UNSET  # of a picture that is kept elsewhere
    role: StaffRole | UnsetType | None = UNSET
    external_id: ExternalId | UnsetType | None = UNSET
    phone: Typed | UnsetType | None = UNSET
    email: Typed | UnsetType | None = UNSET
    phone_verified: bool | UnsetType = UNSET
    email_verified: bool | UnsetType = UNSET
    password: NewPassword | UnsetType = UNSET  # which ends all its logins


class ActAs(UserRef):
    device_name: str | None = None


class ManagedUser(msgspec.Struct):
    user: User  # as its owner sees it
    external_id: str | None
    banned: bool
    suspended_until: datetime | None
    created_at: datetime


class ManagedUserPage(Page, kw_only=True):
    users: list[ManagedUser]


class Recounted(msgspec.Struct):
    corrections: dict[str, int]


def _account_changes(request: ManageUser, account: Account) -> dict[str, object]:
    changes: dict[str, object] = {}
    if request.phone is not UNSET:
        changes["phone"] = identifiers.phone(request.phone, None) if request.phone else None
    if request.email is not UNSET:
        changes["email"] = identifiers.email(request.email) if request.email else None
    changes |= {f"{name}_verified": False for name, value in changes.items() if value != getattr(account, name)}
    changes |= {name: value for name in _OF_THE_ACCOUNT if (value := getattr(request, name)) is not UNSET}
    for name in ("phone", "email"):
        # Stored again beside the mark, which so cannot land on an address that was put there meanwhile.
        if changes.get(f"{name}_verified") and not changes.setdefault(name, getattr(account, name)):
            raise nothing_to_verify(name)
    return changes


def _marks(request: ManageUser) -> dict[str, object]:
    """The fields of a profile that its owner cannot set."""
    given = {name: getattr(request, name) for name in ("is_verified", "is_bot", "profile_pic_url")}
    if request.profile_pic_url is not UNSET:
        given["profile_pic_url"] = identifiers.picture_url(request.profile_pic_url) if request.profile_pic_url else None
    return {name: value for name, value in given.items() if value is not UNSET}


def _starts(query: str) -> dict[str, str]:
    """How each field of an account would start, if the query were meant for it."""
    typed = identifiers.visible(query)
    is_number = not typed.strip("+0123456789 ().-") and (digits := "".join(filter(str.isdigit, typed)))
    lower = identifiers.lower_case(typed)
    return {
        "external_id": query.strip().removeprefix(EXTERNAL),
        "username": lower,
        "email": lower,
        "phone": f"+{digits}" if is_number else "",
        "_id": typed if len(typed) == _ID_LENGTH else "",
    }


def _is_found(starts: dict[str, str], names: SearchQuery, found: ManagedUser) -> bool:
    user = found.user
    own = {"_id": user.user_id, **{name: getattr(user, name) for name in starts if name != "_id"}}
    has_start = any(start and (own[name] or "").startswith(start) for name, start in starts.items())
    return has_start or names.matches(f"{user.username} {user.display_name}")


@dataclass
class UserAdmin:
    _accounts: AccountStore
    _directory: AccountDirectory
    _sign_in: SignIn
    _sessions: Sessions
    _passwords: Passwords
    _run_as: RunAsUser
    _cursors: Cursors
    _jobs: Jobs
    _writer: Writer
    _relationships: RelationshipStore
    _posts: PostStore

    @operation("admin.user.list", "GET /admin/users", access="admin", limit=None)
    async def list_users(self, ctx: RequestContext, request: ListUsers) -> ManagedUserPage:
        """List or search accounts, newest first, or find the one with this `login` or `external_id`."""
        keys, query = keys_of(request.custom), (request.query or "").strip()
        scope, starts, names = f"accounts{query and f' {query}'}{keys or ''}", _starts(query), SearchQuery(query)
        before_id, wanted = self._cursors.read(scope, request.cursor, str), request.limit + 1
        if request.login is not None:
            account = await find_account(self._accounts, *identifiers.login(request.login, None))
            ids = [account.id] if account else []
        elif request.external_id is not None:
            ids = list(await self._accounts.external_ids("external_id", [request.external_id]))
        elif query:
            wanted += _SPARE_MATCHES if keys else 0
            ids = await self._directory.starting(starts, names.prefixes, before_id, wanted)
        else:
            ids = await self._directory.having(keys, before_id, wanted)
        accounts = sorted(await self._accounts.find_many("_id", ids), key=lambda each: each.id, reverse=True)
        found = [each for each in await self._shown(accounts) if not query or _is_found(starts, names, each)]
        found = [each for each in found if matches(keys, each.user.custom)]
        page = within_budget(found[: request.limit])
        position = page[-1].user.user_id if len(found) > len(page) else ids[-1] if len(ids) == wanted else None
        return ManagedUserPage(users=page, **self._cursors.page(scope, position))

    @operation("admin.user.get", "GET /admin/users/{user_id}", access="admin", limit=None)
    async def get(self, ctx: RequestContext, request: UserRef) -> ManagedUser:
        """Read an account."""
        return (await self._shown([await load_account(self._accounts, request.user_id)]))[0]

    @operation("admin.user.update", "PATCH /admin/users/{user_id}", access="admin", limit=None)
    async def update(self, ctx: RequestContext, request: ManageUser) -> ManagedUser:
        """Change an account: its profile, its badge (`is_verified`), its role, its addresses or its password."""
        account = await load_account(self._accounts, request.user_id)
        changes, marks = _account_changes(request, account), _marks(request)
        # An admin could otherwise demote another, sign in as them, and promote them again.
        if changes.keys() - {"role"} or request.password is not UNSET or (changes and account.role == "admin"):
            require_no_takeover(ctx, account)
        if account.role == "admin" and changes.get("role", "admin") != "admin":
            changes["term"] = account.term + 1
        own = {
            name: value for name, value in msgspec.to_builtins(request).items() if name in UpdateUser.__struct_fields__
        }
        checked_changes(request, account.username, clock.now().date())  # before anything is stored
        jobs = [prompt_job(visibility_changed(user_id=account.id))] if "external_id" in changes else []
        if changes:
            with refusing_taken():
                await self._accounts.update_account(account.id, changes, jobs=jobs)
        await self._jobs.run_now(jobs)
        await self._run_as.run(account.id, "user.update", **own)
        if "profile_pic_url" in marks:
            await self._run_as.run(account.id, "user.avatar.delete")  # which erases an uploaded one
        if marks:
            await self._accounts.update_profile(account.id, marks, name_terms)
        if request.password is not UNSET:
            await end_all_logins(self._accounts, account.id, password_hash=await self._passwords.hash(request.password))
        await self._sessions.recheck([account.id])
        return await self.get(ctx, UserRef(account.id))

    @operation("admin.user.login", "POST /admin/users/{user_id}/logins", status=201, access="admin", limit=None)
    async def act_as(self, ctx: RequestContext, request: ActAs) -> SignedIn:
        """Get a token to act as someone, or to hand to their device. It shows among their logins."""
        device_name = label(request.device_name, MAX_DEVICE_NAME, "device_name") or "Admin API"
        require_no_takeover(ctx, account := await load_account(self._accounts, request.user_id))
        return await self._sign_in.add_login(account, device_name, issuer=await self._sign_in.issuer_of(ctx))

    @operation("admin.user.logout", "DELETE /admin/users/{user_id}/logins", access="admin", limit=None)
    async def log_out(self, ctx: RequestContext, request: UserRef) -> Empty:
        """End all of someone's logins. Their sockets close, and their devices get no more pushes."""
        require_no_takeover(ctx, await load_account(self._accounts, request.user_id))
        await end_all_logins(self._accounts, request.user_id)
        await self._sessions.recheck([request.user_id])
        return Empty()

    @operation("admin.user.recount", "POST /admin/users/{user_id}/recount", access="admin", limit=None)
    async def recount(self, ctx: RequestContext, request: UserRef) -> Recounted:
        """Count a person's followers, follows, friends and posts, and correct their profile by any difference."""
        user_id = request.user_id

        async def writes(write: Write) -> dict[str, int]:
            profile = (await self._accounts.profiles_within(write.transaction, [user_id])).get(user_id)
            if profile is None:
                raise no_such_user()
            counts = {
                counter: await self._relationships.count_within(write.transaction, user_id, which)
                for which, counter in COUNTERS.items()
            }
            counts["posts_count"] = await self._posts.count_by_within(write.transaction, user_id)
            steps = {name: step for name, count in counts.items() if (step := count - getattr(profile, name))}
            await self._accounts.count_within(write.transaction, {user_id: steps})
            return steps

        return Recounted(await self._writer.commit(writes, touching=[user_id]))

    async def _shown(self, accounts: list[Account]) -> list[ManagedUser]:
        profiles = {profile.id: profile for profile in await self._accounts.profiles([each.id for each in accounts])}
        today = clock.now().date()
        return [copied_from(each, ManagedUser, user=as_owner_sees(profiles[each.id], each, today)) for each in accounts]
