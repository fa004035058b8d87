"""Reading, changing and finding profiles."""

from collections.abc import Container
from dataclasses import dataclass
from datetime import date
from typing import Annotated, cast

import msgspec
from msgspec import UNSET, Meta, UnsetType

from domain.core import clock
from domain.core.content_filter import REMOVED, ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import Custom, CustomFilter, checked_custom, matches, shown_custom
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.jobs import JobHook, Jobs, prompt_job
from domain.core.limits import Limit
from domain.core.operations import Request, operation
from domain.core.paging import Cursors, Page, PageRequest, within_budget
from domain.core.text.entities import mentioned_at, names_at
from domain.core.text.folding import skeleton
from domain.core.text.lengths import label, paragraph
from domain.core.text.search import SearchQuery
from domain.graph import policy
from domain.graph.access import Access
from domain.graph.hooks import forget_engagement, presence_settings_changed, reach_changed
from domain.graph.interactions import Interactions
from domain.graph.mentions import Mentions
from domain.identity import identifiers
from domain.identity.accounts import refusing_taken
from domain.identity.cards import no_such_user
from domain.identity.hooks import visibility_changed
from domain.identity.locales import Locale, checked_locale
from domain.identity.lookup import find_account
from domain.identity.sessions import Sessions
from domain.identity.sign_in import MAX_DISPLAY_NAME, Typed
from domain.identity.users import ListVisibility, User, UserRef, Visibility, age_on, as_owner_sees, name_terms, user_of
from storage.filter_keys import keys_of
from storage.graph.relationships import Relationship
from storage.identity.accounts import AccountStore, CallsFrom, DeletedError, MessagesFrom, Profile

MAX_BIO = 150
MAX_CITY = 100
MAX_STATUS_TEXT = 100
MAX_AGE = 130
_SPARE_MATCHES = 100
_SHOWN = "username", "display_name", "bio", "city", "status_text", "custom"
PROFILE_CHANGES = Limit("profile changes", 600, 3600)
SEARCHES = Limit("searches", 300, 60)

Query = Annotated[str, Meta(max_length=200)]


class UsernameRef(Request):
    username: Typed


class FindUsers(PageRequest, kw_only=True):
    query: Query | None = None
    custom: CustomFilter | None = None


class UserPage(Page, kw_only=True):
    users: list[User]


class UpdateUser(Request):
    username: Typed | UnsetType = UNSET
    display_name: str | UnsetType | None = UNSET
    bio: str | UnsetType | None = UNSET
    city: str | UnsetType | None = UNSET
    birth_date: date | UnsetType | None = UNSET
    visibility: Visibility | UnsetType = UNSET
    follow_approval_required: bool | UnsetType = UNSET
    followers_visible: ListVisibility | UnsetType = UNSET
    following_visible: ListVisibility | UnsetType = UNSET
    status_text: str | UnsetType | None = UNSET
    presence_hidden: bool | UnsetType = UNSET
    personalised: bool | UnsetType = UNSET  # false: nothing is recorded for ranking, and what was is erased
    findable_by_phone: bool | UnsetType = UNSET
    messages_from: MessagesFrom | UnsetType = UNSET
    calls_from: CallsFrom | UnsetType = UNSET
    locale: Locale | UnsetType | None = UNSET  # for the back end's translated notifications
    custom: Custom | UnsetType | None = UNSET


def as_others_see(profile: Profile, relationship: Relationship, today: date, shown_ids: Container[str] = ()) -> User:
    """Of those whom its bio names, only `shown_ids` are mentions."""
    if not policy.sees_profile(profile.visibility, relationship):
        # Enough to address a request to, and nothing else.
        profile = Profile(profile.id, profile.username, profile.username, visibility="friends-only", name_terms=[])
    return user_of(profile, today, shown_ids)


def checked_changes(request: UpdateUser, username: str, today: date) -> dict[str, object]:
    changes: dict[str, object] = msgspec.to_builtins(request)
    if request.username is not UNSET and identifiers.lower_case(request.username) == username:
        del changes["username"]  # a form sends it back, and it may be one that could not be taken now
    elif request.username is not UNSET:
        changes["username"] = username = identifiers.new_username(request.username)
    if request.display_name is not UNSET:
        changes["display_name"] = label(request.display_name, MAX_DISPLAY_NAME, "display_name") or username
    if request.bio is not UNSET:
        changes["bio"] = paragraph(request.bio, MAX_BIO, "bio")
    if request.city is not UNSET:
        changes["city"] = label(request.city, MAX_CITY, "city")
    if request.status_text is not UNSET:
        changes["status_text"] = label(request.status_text, MAX_STATUS_TEXT, "status_text")
    if request.locale is not UNSET:
        changes["locale"] = checked_locale(request.locale, "locale") if request.locale else None
    if request.custom is not UNSET:
        changes["custom"] = checked_custom(request.custom)
    if request.birth_date and not 0 <= age_on(today, request.birth_date) <= MAX_AGE:
        raise ApiError("invalid", f"`birth_date` must lie in the last {MAX_AGE} years.", "birth_date")
    return changes


@dataclass
class Profiles:
    _hooks: Hooks
    _accounts: AccountStore
    _access: Access
    _jobs: Jobs
    _sessions: Sessions
    _cursors: Cursors
    _interactions: Interactions
    _content_filter: ContentFilter
    _mentions: Mentions

    @operation("user.search", "GET /users/search", limit=SEARCHES)
    async def search(self, ctx: RequestContext, request: FindUsers) -> UserPage:
        """Find people by the start of any word of their names, ignoring case and accents, or by `custom`."""
        query, keys, today = SearchQuery(request.query or ""), keys_of(request.custom), clock.now().date()
        if request.query is None and not keys:
            raise ApiError("invalid", "Give a `query`, a `custom` or both.", "query")
        scope = f"people {ctx.user_id} {query.readings}{keys or ''}"
        after_id = self._cursors.read(scope, request.cursor, str) or ""
        # More than a page is read, so that `has_more` does not speak of someone who is then left out.
        wanted = request.limit + _SPARE_MATCHES
        can_match = query or (keys and not request.query)
        found = await self._accounts.profiles_named(query.prefixes, keys, after_id, wanted) if can_match else []
        relations = await self._access.relationships(ctx.user_id, [profile.id for profile in found])
        sides = [(profile, relations.relationship(ctx.user_id, profile.id)) for profile in found]
        shown = [as_others_see(profile, side, today) for profile, side in sides if not side.barred]
        # Matching what is shown keeps a hidden display name from being guessed.
        named = [user for user in shown if not query or query.matches(f"{user.username} {user.display_name}")]
        matching = [user for user in named if matches(keys, user.custom)]
        users = within_budget(matching[: request.limit])
        position = users[-1].user_id if len(matching) > len(users) else found[-1].id if len(found) == wanted else None
        return UserPage(users=users, **self._cursors.page(scope, position))

    @operation("user.lookup", "GET /users/lookup", access="anyone")
    async def look_up(self, ctx: RequestContext, request: UsernameRef) -> User:
        """Find one user by exact username."""
        account = await find_account(self._accounts, "username", identifiers.username(request.username))
        return await self._show(ctx, await self._accounts.profile(account.id) if account else None)

    @operation("user.get", "GET /users/{user_id}", access="anyone")
    async def get(self, ctx: RequestContext, request: UserRef) -> User:
        """Read a profile. One's own (`me`) also has the phone number, email address and settings."""
        return await self._show(ctx, await self._accounts.profile(ctx.resolve(request.user_id)))

    @operation("user.update", "PATCH /users/me", limit=PROFILE_CHANGES)
    async def update(self, ctx: RequestContext, request: UpdateUser) -> User:
        """Change the given fields of one's profile; null clears a text or the birth date."""
        changes = checked_changes(request, ctx.session.card.username, clock.now().date())
        if not changes:
            return await self._show(ctx, await self._accounts.profile(ctx.user_id))
        changes |= await self._masked(ctx, request, changes)
        if request.bio is not UNSET:
            before = await self._accounts.profile(ctx.user_id)
            known = names_at(before.bio, before.bio_spans) if before else {}
            changes["bio_spans"] = await self._mentions.spans_in(ctx.user_id, cast(str | None, changes["bio"]), known)
        key = skeleton(str(changes["username"])) if "username" in changes else None
        due: dict[JobHook[...], bool] = {
            visibility_changed: "visibility" in changes,
            forget_engagement: request.personalised is False,
            reach_changed: "messages_from" in changes or "visibility" in changes,
        }
        jobs = [prompt_job(kind(user_id=ctx.user_id)) for kind, is_due in due.items() if is_due]
        try:
            with refusing_taken():
                profile = await self._accounts.update_profile(ctx.user_id, changes, name_terms, jobs, key)
        except DeletedError:
            raise no_such_user() from None
        await self._sessions.recheck([ctx.user_id])
        await self._jobs.run_now(jobs)
        if changes.keys() & {"status_text", "presence_hidden"}:
            await self._hooks.run(presence_settings_changed, ctx.user_id)
        return await self._show(ctx, profile)

    async def _masked(self, ctx: RequestContext, request: UpdateUser, changes: dict[str, object]) -> dict[str, object]:
        """The changes to what others see, once they have been screened."""
        shown = {name: cast("str | None", changes.get(name)) for name in _SHOWN if getattr(request, name)}
        if "custom" in changes:
            shown.setdefault("custom", REMOVED)
        masked: dict[str, object] = {**await self._content_filter.screen_fields(ctx, "profile", shown)}
        if "custom" in masked:
            masked["custom"] = shown_custom(cast("str | None", masked["custom"]))
        if masked.get("username") == ctx.session.card.username:
            del changes["username"]
        return checked_changes(msgspec.convert(masked, UpdateUser), ctx.session.card.username, clock.now().date())

    async def _show(self, ctx: RequestContext, profile: Profile | None) -> User:
        if profile is None or profile.deleted:
            raise no_such_user()
        today = clock.now().date()
        if ctx.viewer and ctx.user_id == profile.id and (account := await self._accounts.find("_id", profile.id)):
            return as_owner_sees(profile, account, today)
        named = mentioned_at(profile.bio_spans)
        relations = await self._access.relationships(ctx.viewer_id, [profile.id, *named])
        if (relationship := relations.relationship(ctx.viewer_id, profile.id)).barred:
            raise no_such_user()
        self._interactions.note(ctx.viewer_id, profile.id, "visits")
        shown_ids = [user_id for user_id in named if not relations.relationship(ctx.viewer_id, user_id).barred]
        return as_others_see(profile, relationship, today, shown_ids)
