# ruff: noqa: E501, RUF100
"""Written by scripts/generate-types from the server's operation table. Do not edit."""

from collections.abc import AsyncIterator
from typing import Unpack, cast

from . import types
from .http import Http, Route


class Operations(Http):
    async def admin_audit_list(self, **fields: Unpack[types.AdminAuditListInput]) -> types.AuditPage:
        """List what staff have changed, the histories that they have read and all done as someone, newest first."""
        return cast(types.AuditPage, await self._call(Route("GET", "/admin/audit", repeatable=True), fields))

    def iter_admin_audit_list(self, **fields: Unpack[types.AdminAuditListInput]) -> AsyncIterator[types.AuditEntry]:
        """Each of the `entries` of `admin_audit_list`, across its pages."""
        return self._items(self.admin_audit_list, "entries", fields)

    async def admin_call_list(self, **fields: Unpack[types.AdminCallListInput]) -> types.LiveCallPage:
        """List the calls that are ringing or active."""
        return cast(types.LiveCallPage, await self._call(Route("GET", "/admin/calls", repeatable=True), fields))

    def iter_admin_call_list(self, **fields: Unpack[types.AdminCallListInput]) -> AsyncIterator[types.CallState]:
        """Each of the `calls` of `admin_call_list`, across its pages."""
        return self._items(self.admin_call_list, "calls", fields)

    async def admin_chat_create(self, **fields: Unpack[types.AdminChatCreateInput]) -> types.AdminChat:
        """Create a chat, whatever its members' privacy settings. One that has this `external_id` is just returned."""
        return cast(
            types.AdminChat, await self._call(Route("POST", "/admin/chats", keyed=True, repeatable=True), fields)
        )

    async def admin_chat_delete(self, **fields: Unpack[types.AdminChatDeleteInput]) -> types.Empty:
        """Delete any chat for good. Its members lose it, its content is erased, and its `external_id` is free."""
        return cast(types.Empty, await self._call(Route("DELETE", "/admin/chats/{chat_id}", repeatable=True), fields))

    async def admin_chat_get(self, **fields: Unpack[types.AdminChatGetInput]) -> types.AdminChat:
        """Read any chat, without its messages."""
        return cast(types.AdminChat, await self._call(Route("GET", "/admin/chats/{chat_id}", repeatable=True), fields))

    async def admin_chat_list(self, **fields: Unpack[types.AdminChatListInput]) -> types.ChatSummaryPage:
        """List all chats, or one person's, latest activity first, without their messages."""
        return cast(types.ChatSummaryPage, await self._call(Route("GET", "/admin/chats", repeatable=True), fields))

    def iter_admin_chat_list(self, **fields: Unpack[types.AdminChatListInput]) -> AsyncIterator[types.ChatSummary]:
        """Each of the `chats` of `admin_chat_list`, across its pages."""
        return self._items(self.admin_chat_list, "chats", fields)

    async def admin_chat_member_add(self, **fields: Unpack[types.AdminChatMemberAddInput]) -> types.AdminChat:
        """Add people to any group, whatever their privacy settings. Those who are in it stay as they are."""
        return cast(
            types.AdminChat,
            await self._call(Route("POST", "/admin/chats/{chat_id}/members", keyed=True, repeatable=True), fields),
        )

    async def admin_chat_member_list(self, **fields: Unpack[types.AdminChatMemberListInput]) -> types.MemberPage:
        """List any chat's members, longest-standing first."""
        return cast(
            types.MemberPage, await self._call(Route("GET", "/admin/chats/{chat_id}/members", repeatable=True), fields)
        )

    def iter_admin_chat_member_list(
        self, **fields: Unpack[types.AdminChatMemberListInput]
    ) -> AsyncIterator[types.Member]:
        """Each of the `members` of `admin_chat_member_list`, across its pages."""
        return self._items(self.admin_chat_member_list, "members", fields)

    async def admin_chat_member_remove(self, **fields: Unpack[types.AdminChatMemberRemoveInput]) -> types.Empty:
        """Remove someone from any group. A managed one stays, with its history, when it has no members."""
        return cast(
            types.Empty,
            await self._call(Route("DELETE", "/admin/chats/{chat_id}/members/{user_id}", repeatable=True), fields),
        )

    async def admin_chat_member_update(self, **fields: Unpack[types.AdminChatMemberUpdateInput]) -> types.Empty:
        """Make a member of any group an admin, or an admin a member."""
        return cast(types.Empty, await self._call(Route("PATCH", "/admin/chats/{chat_id}/members/{user_id}"), fields))

    async def admin_chat_update(self, **fields: Unpack[types.AdminChatUpdateInput]) -> types.AdminChat:
        """Change any chat's title, `custom` or settings, or give an `external_id` to one that has none."""
        return cast(types.AdminChat, await self._call(Route("PATCH", "/admin/chats/{chat_id}"), fields))

    async def admin_import(self, **fields: Unpack[types.AdminImportInput]) -> types.ImportReport:
        """Import users, chats and messages from JSON Lines. A bad row is reported by its line, and the rest is
        kept.
        """
        return cast(types.ImportReport, await self._call(Route("POST", "/admin/import"), fields))

    async def admin_job_list_failed(self, **fields: Unpack[types.AdminJobListFailedInput]) -> types.FailedJobs:
        """List the jobs that used up their attempts."""
        return cast(types.FailedJobs, await self._call(Route("GET", "/admin/jobs/failed", repeatable=True), fields))

    def iter_admin_job_list_failed(
        self, **fields: Unpack[types.AdminJobListFailedInput]
    ) -> AsyncIterator[types.FailedJob]:
        """Each of the `jobs` of `admin_job_list_failed`, across its pages."""
        return self._items(self.admin_job_list_failed, "jobs", fields)

    async def admin_job_retry(self, **fields: Unpack[types.AdminJobRetryInput]) -> types.Empty:
        """Give a failed job a fresh set of attempts."""
        return cast(types.Empty, await self._call(Route("POST", "/admin/jobs/{job_id}/retry"), fields))

    async def admin_message_delete(self, **fields: Unpack[types.AdminMessageDeleteInput]) -> types.Message:
        """Delete anyone's message, or a system message that notified. A tombstone keeps its place."""
        return cast(
            types.Message,
            await self._call(Route("DELETE", "/admin/chats/{chat_id}/messages/{message_id}", repeatable=True), fields),
        )

    async def admin_message_list(self, **fields: Unpack[types.AdminMessageListInput]) -> types.MessagePage:
        """Page through any chat's whole history, as `message.list` does. It moves no mark."""
        return cast(
            types.MessagePage,
            await self._call(Route("GET", "/admin/chats/{chat_id}/messages", repeatable=True), fields),
        )

    def iter_admin_message_list(self, **fields: Unpack[types.AdminMessageListInput]) -> AsyncIterator[types.Message]:
        """Each of the `messages` of `admin_message_list`, across its pages."""
        return self._items(self.admin_message_list, "messages", fields)

    async def admin_message_send(self, **fields: Unpack[types.AdminMessageSendInput]) -> types.Message:
        """Put a system message in a chat. Only with `notify` is it unread, previewed and pushed."""
        return cast(
            types.Message,
            await self._call(Route("POST", "/admin/chats/{chat_id}/messages", keyed=True, repeatable=True), fields),
        )

    async def admin_message_update(self, **fields: Unpack[types.AdminMessageUpdateInput]) -> types.Message:
        """Replace the text or `custom` of anyone's message, or of a system message that notified."""
        return cast(
            types.Message, await self._call(Route("PATCH", "/admin/chats/{chat_id}/messages/{message_id}"), fields)
        )

    async def admin_notification_send(
        self, **fields: Unpack[types.AdminNotificationSendInput]
    ) -> types.SentNotification:
        """Notify a person, a list or a chat. A `custom` one has its own `text`; other types have an actor."""
        return cast(
            types.SentNotification,
            await self._call(Route("POST", "/admin/notifications", keyed=True, repeatable=True), fields),
        )

    async def admin_notification_withdraw(self, **fields: Unpack[types.AdminNotificationWithdrawInput]) -> types.Empty:
        """Take a broadcast back, sent or not. It leaves every inbox, and what has not been pushed yet will not be."""
        return cast(
            types.Empty,
            await self._call(Route("DELETE", "/admin/notifications/{broadcast_id}", repeatable=True), fields),
        )

    async def admin_stats(self, **fields: Unpack[types.AdminStatsInput]) -> types.Stats:
        """Give each day's active people, messages, calls, pushes and storage."""
        return cast(types.Stats, await self._call(Route("GET", "/admin/stats", repeatable=True), fields))

    async def admin_user_create(self, **fields: Unpack[types.AdminUserCreateInput]) -> types.SignedIn:
        """Create an account that has no password, and a login for it."""
        return cast(
            types.SignedIn, await self._call(Route("POST", "/admin/users", keyed=True, repeatable=True), fields)
        )

    async def admin_user_delete(self, **fields: Unpack[types.AdminUserDeleteInput]) -> types.Empty:
        """Delete an account and all that it has made, for good."""
        return cast(types.Empty, await self._call(Route("DELETE", "/admin/users/{user_id}", repeatable=True), fields))

    async def admin_user_get(self, **fields: Unpack[types.AdminUserGetInput]) -> types.ManagedUser:
        """Read an account."""
        return cast(
            types.ManagedUser, await self._call(Route("GET", "/admin/users/{user_id}", repeatable=True), fields)
        )

    async def admin_user_list(self, **fields: Unpack[types.AdminUserListInput]) -> types.ManagedUserPage:
        """List or search accounts, newest first, or find the one with this `login` or `external_id`."""
        return cast(types.ManagedUserPage, await self._call(Route("GET", "/admin/users", repeatable=True), fields))

    def iter_admin_user_list(self, **fields: Unpack[types.AdminUserListInput]) -> AsyncIterator[types.ManagedUser]:
        """Each of the `users` of `admin_user_list`, across its pages."""
        return self._items(self.admin_user_list, "users", fields)

    async def admin_user_login(self, **fields: Unpack[types.AdminUserLoginInput]) -> types.SignedIn:
        """Get a token to act as someone, or to hand to their device. It shows among their logins."""
        return cast(types.SignedIn, await self._call(Route("POST", "/admin/users/{user_id}/logins"), fields))

    async def admin_user_logout(self, **fields: Unpack[types.AdminUserLogoutInput]) -> types.Empty:
        """End all of someone's logins. Their sockets close, and their devices get no more pushes."""
        return cast(
            types.Empty, await self._call(Route("DELETE", "/admin/users/{user_id}/logins", repeatable=True), fields)
        )

    async def admin_user_push_list(self, **fields: Unpack[types.AdminUserPushListInput]) -> types.PushPage:
        """List the last push of each of someone's notifications to each device, latest first, and their devices."""
        return cast(
            types.PushPage, await self._call(Route("GET", "/admin/users/{user_id}/pushes", repeatable=True), fields)
        )

    def iter_admin_user_push_list(
        self, **fields: Unpack[types.AdminUserPushListInput]
    ) -> AsyncIterator[types.PushRecord]:
        """Each of the `pushes` of `admin_user_push_list`, across its pages."""
        return self._items(self.admin_user_push_list, "pushes", fields)

    async def admin_user_recount(self, **fields: Unpack[types.AdminUserRecountInput]) -> types.Recounted:
        """Count a person's followers, follows, friends and posts, and correct their profile by any difference."""
        return cast(types.Recounted, await self._call(Route("POST", "/admin/users/{user_id}/recount"), fields))

    async def admin_user_update(self, **fields: Unpack[types.AdminUserUpdateInput]) -> types.ManagedUser:
        """Change an account: its profile, its badge (`is_verified`), its role, its addresses or its password."""
        return cast(types.ManagedUser, await self._call(Route("PATCH", "/admin/users/{user_id}"), fields))

    async def auth_exchange(self, **fields: Unpack[types.AuthExchangeInput]) -> types.SignedIn:
        """Sign in with a JWT from the app's back end or OIDC provider. The first one for a `sub` makes its account."""
        return cast(types.SignedIn, await self._call(Route("POST", "/auth/exchange"), fields))

    async def auth_file_token(self, **fields: Unpack[types.AuthFileTokenInput]) -> types.FileToken:
        """Get a token for `?access=` on file URLs. It opens nothing else, and ends in an hour or with the login."""
        return cast(types.FileToken, await self._call(Route("POST", "/auth/file-token", repeatable=True), fields))

    async def auth_login(self, **fields: Unpack[types.AuthLoginInput]) -> types.SignedIn:
        """Sign in by username, phone number or email address. Each device gets a login of its own."""
        return cast(types.SignedIn, await self._call(Route("POST", "/auth/login"), fields))

    async def auth_login_list(self, **fields: Unpack[types.AuthLoginListInput]) -> types.LoginPage:
        """List the devices signed in to this account, newest first."""
        return cast(types.LoginPage, await self._call(Route("GET", "/auth/logins", repeatable=True), fields))

    def iter_auth_login_list(self, **fields: Unpack[types.AuthLoginListInput]) -> AsyncIterator[types.DeviceLogin]:
        """Each of the `logins` of `auth_login_list`, across its pages."""
        return self._items(self.auth_login_list, "logins", fields)

    async def auth_login_revoke(self, **fields: Unpack[types.AuthLoginRevokeInput]) -> types.Empty:
        """End one of this account's logins. Its sockets close."""
        return cast(types.Empty, await self._call(Route("DELETE", "/auth/logins/{login_id}", repeatable=True), fields))

    async def auth_logout(self, **fields: Unpack[types.AuthLogoutInput]) -> types.Empty:
        """End this login, or with `everywhere` all of the account's. Their sockets close."""
        return cast(types.Empty, await self._call(Route("POST", "/auth/logout"), fields))

    async def auth_password_change(self, **fields: Unpack[types.AuthPasswordChangeInput]) -> types.Empty:
        """Change the password, and end every login but this one."""
        return cast(types.Empty, await self._call(Route("POST", "/auth/password"), fields))

    async def auth_register(self, **fields: Unpack[types.AuthRegisterInput]) -> types.SignedIn:
        """Create an account with a username, a phone number or both, and sign in to it."""
        return cast(
            types.SignedIn, await self._call(Route("POST", "/auth/register", keyed=True, repeatable=True), fields)
        )

    async def auth_reset_confirm(self, **fields: Unpack[types.AuthResetConfirmInput]) -> types.Empty:
        """Give the code and a new password. Every login of the account ends."""
        return cast(types.Empty, await self._call(Route("POST", "/auth/password-reset/confirm"), fields))

    async def auth_reset_start(self, **fields: Unpack[types.AuthResetStartInput]) -> types.Empty:
        """Send a code to an account's verified address. The answer is the same if there is none."""
        return cast(types.Empty, await self._call(Route("POST", "/auth/password-reset"), fields))

    async def auth_verification_confirm(self, **fields: Unpack[types.AuthVerificationConfirmInput]) -> types.Verified:
        """Give the code. The address is then verified, and is taken from any account that has it unverified."""
        return cast(types.Verified, await self._call(Route("POST", "/auth/verification/confirm"), fields))

    async def auth_verification_start(self, **fields: Unpack[types.AuthVerificationStartInput]) -> types.Empty:
        """Send a code to one's email address or phone number, or to a new one, which replaces it when confirmed."""
        return cast(types.Empty, await self._call(Route("POST", "/auth/verification"), fields))

    async def blocked_list(self, **fields: Unpack[types.BlockedListInput]) -> types.PeoplePage:
        """List whom one has blocked, as a stranger would see them, with one's reasons."""
        return cast(types.PeoplePage, await self._call(Route("GET", "/users/me/blocked", repeatable=True), fields))

    def iter_blocked_list(self, **fields: Unpack[types.BlockedListInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `blocked_list`, across its pages."""
        return self._items(self.blocked_list, "users", fields)

    async def call_decline(self, **fields: Unpack[types.CallDeclineInput]) -> types.CallState:
        """Stop a call ringing, on all one's devices. In a group it goes on for the others."""
        return cast(
            types.CallState, await self._call(Route("POST", "/calls/{call_id}/decline", repeatable=True), fields)
        )

    async def call_get(self, **fields: Unpack[types.CallGetInput]) -> types.CallState:
        """Read one call."""
        return cast(types.CallState, await self._call(Route("GET", "/calls/{call_id}", repeatable=True), fields))

    async def call_ice_servers(self, **fields: Unpack[types.CallIceServersInput]) -> types.IceServerList:
        """Get the `iceServers` for an `RTCPeerConnection`. There are none unless the operator has set some."""
        return cast(types.IceServerList, await self._call(Route("GET", "/calls/ice-servers", repeatable=True), fields))

    async def call_leave(self, **fields: Unpack[types.CallLeaveInput]) -> types.CallState:
        """Hang up, or cancel a call that nobody has answered."""
        return cast(types.CallState, await self._call(Route("POST", "/calls/{call_id}/leave", repeatable=True), fields))

    async def call_list(self, **fields: Unpack[types.CallListInput]) -> types.CallPage:
        """List the calls that one made, joined or was rung for, newest first, in the chats that one is in."""
        return cast(types.CallPage, await self._call(Route("GET", "/calls", repeatable=True), fields))

    def iter_call_list(self, **fields: Unpack[types.CallListInput]) -> AsyncIterator[types.CallState]:
        """Each of the `calls` of `call_list`, across its pages."""
        return self._items(self.call_list, "calls", fields)

    async def call_media(self, **fields: Unpack[types.CallMediaInput]) -> types.CallState:
        """Tell the others that one is muted, has the camera on, or shares the screen."""
        return cast(types.CallState, await self._call(Route("PATCH", "/calls/{call_id}/media"), fields))

    async def chat_avatar_delete(self, **fields: Unpack[types.ChatAvatarDeleteInput]) -> types.Chat:
        """Remove a group's picture, as its admin."""
        return cast(types.Chat, await self._call(Route("DELETE", "/chats/{chat_id}/avatar", repeatable=True), fields))

    async def chat_avatar_put(self, **fields: Unpack[types.ChatAvatarPutInput]) -> types.Chat:
        """Make a completed picture a group's `avatar_url`, as its admin."""
        return cast(types.Chat, await self._call(Route("PUT", "/chats/{chat_id}/avatar", repeatable=True), fields))

    async def chat_create(self, **fields: Unpack[types.ChatCreateInput]) -> types.Chat:
        """Create a group, or open the private chat with one other person; if that exists, it is returned."""
        return cast(types.Chat, await self._call(Route("POST", "/chats", keyed=True, repeatable=True), fields))

    async def chat_delivered(self, **fields: Unpack[types.ChatDeliveredInput]) -> types.OwnMarks:
        """Mark everything up to `seq` as having reached a device."""
        return cast(
            types.OwnMarks, await self._call(Route("PUT", "/chats/{chat_id}/delivered", repeatable=True), fields)
        )

    async def chat_delivered_many(self, **fields: Unpack[types.ChatDeliveredManyInput]) -> types.Empty:
        """Move the delivered marks of several chats. Chats that one is no longer in are passed over."""
        return cast(types.Empty, await self._call(Route("POST", "/chats/delivered", repeatable=True), fields))

    async def chat_get(self, **fields: Unpack[types.ChatGetInput]) -> types.Chat:
        """Read one chat."""
        return cast(types.Chat, await self._call(Route("GET", "/chats/{chat_id}", repeatable=True), fields))

    async def chat_invite_create(self, **fields: Unpack[types.ChatInviteCreateInput]) -> types.InviteLink:
        """Make an invite code for a group, as its admin. It works while its creator remains an admin."""
        return cast(
            types.InviteLink,
            await self._call(Route("POST", "/chats/{chat_id}/invites", keyed=True, repeatable=True), fields),
        )

    async def chat_invite_get(self, **fields: Unpack[types.ChatInviteGetInput]) -> types.InvitePreview:
        """See which group an invite leads to."""
        return cast(types.InvitePreview, await self._call(Route("GET", "/invites/{code}", repeatable=True), fields))

    async def chat_invite_join(self, **fields: Unpack[types.ChatInviteJoinInput]) -> types.Chat:
        """Join the group that an invite leads to."""
        return cast(
            types.Chat, await self._call(Route("POST", "/invites/{code}/join", keyed=True, repeatable=True), fields)
        )

    async def chat_invite_list(self, **fields: Unpack[types.ChatInviteListInput]) -> types.InvitePage:
        """List a group's invites that have not expired, lapsed or been revoked, newest first."""
        return cast(
            types.InvitePage, await self._call(Route("GET", "/chats/{chat_id}/invites", repeatable=True), fields)
        )

    def iter_chat_invite_list(self, **fields: Unpack[types.ChatInviteListInput]) -> AsyncIterator[types.InviteLink]:
        """Each of the `invites` of `chat_invite_list`, across its pages."""
        return self._items(self.chat_invite_list, "invites", fields)

    async def chat_invite_revoke(self, **fields: Unpack[types.ChatInviteRevokeInput]) -> types.Empty:
        """Revoke an invite. Those who joined through it stay."""
        return cast(
            types.Empty,
            await self._call(Route("DELETE", "/chats/{chat_id}/invites/{invite_id}", repeatable=True), fields),
        )

    async def chat_list(self, **fields: Unpack[types.ChatListInput]) -> types.ChatPage:
        """List one's chats: pinned first, then by latest activity. `unread_total` covers all but message requests."""
        return cast(types.ChatPage, await self._call(Route("GET", "/chats", repeatable=True), fields))

    def iter_chat_list(self, **fields: Unpack[types.ChatListInput]) -> AsyncIterator[types.Chat]:
        """Each of the `chats` of `chat_list`, across its pages."""
        return self._items(self.chat_list, "chats", fields)

    async def chat_member_add(self, **fields: Unpack[types.ChatMemberAddInput]) -> types.Chat:
        """Add people to a group, as its admin. They see what came before only if its `history` is `all`."""
        return cast(
            types.Chat, await self._call(Route("POST", "/chats/{chat_id}/members", keyed=True, repeatable=True), fields)
        )

    async def chat_member_list(self, **fields: Unpack[types.ChatMemberListInput]) -> types.MemberPage:
        """List a chat's members, longest-standing first."""
        return cast(
            types.MemberPage, await self._call(Route("GET", "/chats/{chat_id}/members", repeatable=True), fields)
        )

    def iter_chat_member_list(self, **fields: Unpack[types.ChatMemberListInput]) -> AsyncIterator[types.Member]:
        """Each of the `members` of `chat_member_list`, across its pages."""
        return self._items(self.chat_member_list, "members", fields)

    async def chat_member_remove(self, **fields: Unpack[types.ChatMemberRemoveInput]) -> types.Empty:
        """Remove someone from a group as its admin, or leave it (`me`). An active member succeeds the last admin."""
        return cast(
            types.Empty,
            await self._call(Route("DELETE", "/chats/{chat_id}/members/{user_id}", repeatable=True), fields),
        )

    async def chat_member_update(self, **fields: Unpack[types.ChatMemberUpdateInput]) -> types.Empty:
        """Make a member an admin, or an admin a member."""
        return cast(types.Empty, await self._call(Route("PATCH", "/chats/{chat_id}/members/{user_id}"), fields))

    async def chat_read(self, **fields: Unpack[types.ChatReadInput]) -> types.OwnMarks:
        """Mark everything up to `seq` as read, and so as delivered."""
        return cast(types.OwnMarks, await self._call(Route("PUT", "/chats/{chat_id}/read", repeatable=True), fields))

    async def chat_request_accept(self, **fields: Unpack[types.ChatRequestAcceptInput]) -> types.Chat:
        """Accept a message request, or any other chat that one has not written in, as answering it also does."""
        return cast(types.Chat, await self._call(Route("POST", "/chats/{chat_id}/accept"), fields))

    async def chat_request_decline(self, **fields: Unpack[types.ChatRequestDeclineInput]) -> types.Chat:
        """Decline a message request, as archiving it also does. Its sender can add nothing, and is not notified."""
        return cast(types.Chat, await self._call(Route("POST", "/chats/{chat_id}/decline"), fields))

    async def chat_state_update(self, **fields: Unpack[types.ChatStateUpdateInput]) -> types.Chat:
        """Pin, archive or mute a chat, or keep a draft, for oneself on all one's devices. Null clears a field."""
        return cast(types.Chat, await self._call(Route("PATCH", "/chats/{chat_id}/state"), fields))

    async def chat_typing(self, **fields: Unpack[types.ChatTypingInput]) -> types.Empty:
        """Tell the others that one is typing; repeat every 4 s while it lasts."""
        return cast(types.Empty, await self._call(Route("POST", "/chats/{chat_id}/typing"), fields))

    async def chat_update(self, **fields: Unpack[types.ChatUpdateInput]) -> types.Chat:
        """Change a chat's title, `custom` or settings. `disappear_seconds` is for new messages; 0 is never."""
        return cast(types.Chat, await self._call(Route("PATCH", "/chats/{chat_id}"), fields))

    async def close_friend_add(self, **fields: Unpack[types.CloseFriendAddInput]) -> types.Relationship:
        """Put someone on one's private list of close friends, which is an audience for posts."""
        return cast(
            types.Relationship,
            await self._call(Route("PUT", "/users/me/close-friends/{user_id}", repeatable=True), fields),
        )

    async def close_friend_list(self, **fields: Unpack[types.CloseFriendListInput]) -> types.PeoplePage:
        """List one's close friends."""
        return cast(
            types.PeoplePage, await self._call(Route("GET", "/users/me/close-friends", repeatable=True), fields)
        )

    def iter_close_friend_list(self, **fields: Unpack[types.CloseFriendListInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `close_friend_list`, across its pages."""
        return self._items(self.close_friend_list, "users", fields)

    async def close_friend_remove(self, **fields: Unpack[types.CloseFriendRemoveInput]) -> types.Relationship:
        """Take someone off one's list of close friends."""
        return cast(
            types.Relationship,
            await self._call(Route("DELETE", "/users/me/close-friends/{user_id}", repeatable=True), fields),
        )

    async def comment_create(self, **fields: Unpack[types.CommentCreateInput]) -> types.Comment:
        """Comment on a post, or reply to one of its comments."""
        return cast(
            types.Comment,
            await self._call(Route("POST", "/posts/{post_id}/comments", keyed=True, repeatable=True), fields),
        )

    async def comment_delete(self, **fields: Unpack[types.CommentDeleteInput]) -> types.Empty:
        """Delete one's comment, also from a post that one can no longer see, or any comment on one's own post."""
        return cast(
            types.Empty,
            await self._call(Route("DELETE", "/posts/{post_id}/comments/{comment_id}", repeatable=True), fields),
        )

    async def comment_like(self, **fields: Unpack[types.CommentLikeInput]) -> types.Comment:
        """Set one's reaction to a comment, in place of any earlier one."""
        return cast(
            types.Comment,
            await self._call(Route("PUT", "/posts/{post_id}/comments/{comment_id}/like", repeatable=True), fields),
        )

    async def comment_like_list(self, **fields: Unpack[types.CommentLikeListInput]) -> types.LikerPage:
        """List who has reacted to a comment, latest first."""
        return cast(
            types.LikerPage,
            await self._call(Route("GET", "/posts/{post_id}/comments/{comment_id}/likes", repeatable=True), fields),
        )

    def iter_comment_like_list(self, **fields: Unpack[types.CommentLikeListInput]) -> AsyncIterator[types.Liker]:
        """Each of the `users` of `comment_like_list`, across its pages."""
        return self._items(self.comment_like_list, "users", fields)

    async def comment_list(self, **fields: Unpack[types.CommentListInput]) -> types.CommentPage:
        """List a post's top comments, newest first; or one's replies, oldest first; or with `flat` all of them."""
        return cast(
            types.CommentPage, await self._call(Route("GET", "/posts/{post_id}/comments", repeatable=True), fields)
        )

    def iter_comment_list(self, **fields: Unpack[types.CommentListInput]) -> AsyncIterator[types.Comment]:
        """Each of the `comments` of `comment_list`, across its pages."""
        return self._items(self.comment_list, "comments", fields)

    async def comment_own_list(self, **fields: Unpack[types.CommentOwnListInput]) -> types.CommentPage:
        """List one's comments on the posts that one can see, newest first."""
        return cast(types.CommentPage, await self._call(Route("GET", "/users/me/comments", repeatable=True), fields))

    def iter_comment_own_list(self, **fields: Unpack[types.CommentOwnListInput]) -> AsyncIterator[types.Comment]:
        """Each of the `comments` of `comment_own_list`, across its pages."""
        return self._items(self.comment_own_list, "comments", fields)

    async def comment_unlike(self, **fields: Unpack[types.CommentUnlikeInput]) -> types.UndoneComment:
        """Take back one's reaction to a comment."""
        return cast(
            types.UndoneComment,
            await self._call(Route("DELETE", "/posts/{post_id}/comments/{comment_id}/like", repeatable=True), fields),
        )

    async def comment_update(self, **fields: Unpack[types.CommentUpdateInput]) -> types.Comment:
        """Replace the text of one's comment."""
        return cast(types.Comment, await self._call(Route("PATCH", "/posts/{post_id}/comments/{comment_id}"), fields))

    async def contact_find(self, **fields: Unpack[types.ContactFindInput]) -> types.FoundContacts:
        """Find the accounts that have verified these numbers, but for those that opt out. The numbers are not kept."""
        return cast(types.FoundContacts, await self._call(Route("POST", "/contacts/find"), fields))

    async def device_delete(self, **fields: Unpack[types.DeviceDeleteInput]) -> types.Empty:
        """Stop pushes to a device. Logging out does this too."""
        return cast(types.Empty, await self._call(Route("DELETE", "/devices/{device_id}", repeatable=True), fields))

    async def device_list(self, **fields: Unpack[types.DeviceListInput]) -> types.DeviceList:
        """List one's devices, most recently registered first. Tokens are not shown."""
        return cast(types.DeviceList, await self._call(Route("GET", "/devices", repeatable=True), fields))

    async def device_push_settings(self, **fields: Unpack[types.DevicePushSettingsInput]) -> types.PushSettings:
        """Say which push providers this server has, and give the key that a browser subscribes with."""
        return cast(types.PushSettings, await self._call(Route("GET", "/push-settings", repeatable=True), fields))

    async def device_put(self, **fields: Unpack[types.DevicePutInput]) -> types.RegisteredDevice:
        """Register a device for pushes, under this login. A token left out is kept, and null removes it."""
        return cast(
            types.RegisteredDevice, await self._call(Route("PUT", "/devices/{device_id}", repeatable=True), fields)
        )

    async def engagement_report(self, **fields: Unpack[types.EngagementReportInput]) -> types.Empty:
        """Say which posts were shown, and for how long. Safe to repeat. Posts that one cannot see are passed over."""
        return cast(types.Empty, await self._call(Route("POST", "/engagement"), fields))

    async def explore_get(self, **fields: Unpack[types.ExploreGetInput]) -> types.ExplorePage:
        """Read public posts that one has not seen, chosen for one's interests."""
        return cast(types.ExplorePage, await self._call(Route("GET", "/explore", repeatable=True), fields))

    def iter_explore_get(self, **fields: Unpack[types.ExploreGetInput]) -> AsyncIterator[types.ExploreItem]:
        """Each of the `items` of `explore_get`, across its pages."""
        return self._items(self.explore_get, "items", fields)

    async def explore_topic_get(self, **fields: Unpack[types.ExploreTopicGetInput]) -> types.TopicPage:
        """Read the public posts on a topic, ranked for oneself. It has those that one has seen, too."""
        return cast(
            types.TopicPage, await self._call(Route("GET", "/explore/topics/{topic_id}", repeatable=True), fields)
        )

    def iter_explore_topic_get(self, **fields: Unpack[types.ExploreTopicGetInput]) -> AsyncIterator[types.ExploreItem]:
        """Each of the `items` of `explore_topic_get`, across its pages."""
        return self._items(self.explore_topic_get, "items", fields)

    async def feed_following(self, **fields: Unpack[types.FeedFollowingInput]) -> types.FeedPage:
        """Read the posts of those whom one follows, outside groups, newest first."""
        return cast(types.FeedPage, await self._call(Route("GET", "/feed/following", repeatable=True), fields))

    def iter_feed_following(self, **fields: Unpack[types.FeedFollowingInput]) -> AsyncIterator[types.FeedPost]:
        """Each of the `posts` of `feed_following`, across its pages."""
        return self._items(self.feed_following, "posts", fields)

    async def feed_get(self, **fields: Unpack[types.FeedGetInput]) -> types.FeedPage:
        """Read one's own, followed, group and trending posts, ranked. `latest` is by time, with no trending ones."""
        return cast(types.FeedPage, await self._call(Route("GET", "/feed", repeatable=True), fields))

    def iter_feed_get(self, **fields: Unpack[types.FeedGetInput]) -> AsyncIterator[types.FeedPost]:
        """Each of the `posts` of `feed_get`, across its pages."""
        return self._items(self.feed_get, "posts", fields)

    async def feed_groups(self, **fields: Unpack[types.FeedGroupsInput]) -> types.FeedPage:
        """Read the posts in one's groups, newest first."""
        return cast(types.FeedPage, await self._call(Route("GET", "/feed/groups", repeatable=True), fields))

    def iter_feed_groups(self, **fields: Unpack[types.FeedGroupsInput]) -> AsyncIterator[types.FeedPost]:
        """Each of the `posts` of `feed_groups`, across its pages."""
        return self._items(self.feed_groups, "posts", fields)

    async def follow_request_approve(self, **fields: Unpack[types.FollowRequestApproveInput]) -> types.Follow:
        """Approve someone's request to follow."""
        return cast(
            types.Follow,
            await self._call(Route("PUT", "/users/me/follow-requests/{user_id}/approve", repeatable=True), fields),
        )

    async def follow_request_list(self, **fields: Unpack[types.FollowRequestListInput]) -> types.PeoplePage:
        """List who is asking to follow oneself, or with `outgoing` whom one has asked."""
        return cast(
            types.PeoplePage, await self._call(Route("GET", "/users/me/follow-requests", repeatable=True), fields)
        )

    def iter_follow_request_list(
        self, **fields: Unpack[types.FollowRequestListInput]
    ) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `follow_request_list`, across its pages."""
        return self._items(self.follow_request_list, "users", fields)

    async def follow_request_reject(self, **fields: Unpack[types.FollowRequestRejectInput]) -> types.Empty:
        """Reject someone's request to follow. They are not told, and may ask again."""
        return cast(
            types.Empty,
            await self._call(Route("DELETE", "/users/me/follow-requests/{user_id}", repeatable=True), fields),
        )

    async def follower_list(self, **fields: Unpack[types.FollowerListInput]) -> types.PeoplePage:
        """List who follows someone, latest first."""
        return cast(
            types.PeoplePage, await self._call(Route("GET", "/users/{user_id}/followers", repeatable=True), fields)
        )

    def iter_follower_list(self, **fields: Unpack[types.FollowerListInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `follower_list`, across its pages."""
        return self._items(self.follower_list, "users", fields)

    async def follower_remove(self, **fields: Unpack[types.FollowerRemoveInput]) -> types.Empty:
        """Make someone stop following, and take back any friend request to them. They are not told."""
        return cast(
            types.Empty, await self._call(Route("DELETE", "/users/me/followers/{user_id}", repeatable=True), fields)
        )

    async def following_list(self, **fields: Unpack[types.FollowingListInput]) -> types.PeoplePage:
        """List whom someone follows, latest first."""
        return cast(
            types.PeoplePage, await self._call(Route("GET", "/users/{user_id}/following", repeatable=True), fields)
        )

    def iter_following_list(self, **fields: Unpack[types.FollowingListInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `following_list`, across its pages."""
        return self._items(self.following_list, "users", fields)

    async def friend_list(self, **fields: Unpack[types.FriendListInput]) -> types.PeoplePage:
        """List someone's friends, if one may see both of their other lists."""
        return cast(
            types.PeoplePage, await self._call(Route("GET", "/users/{user_id}/friends", repeatable=True), fields)
        )

    def iter_friend_list(self, **fields: Unpack[types.FriendListInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `friend_list`, across its pages."""
        return self._items(self.friend_list, "users", fields)

    async def friend_request_accept(self, **fields: Unpack[types.FriendRequestAcceptInput]) -> types.Relationship:
        """Accept a friend request: each then follows the other."""
        return cast(
            types.Relationship,
            await self._call(Route("PUT", "/users/me/friend-requests/{user_id}/accept", repeatable=True), fields),
        )

    async def friend_request_cancel(self, **fields: Unpack[types.FriendRequestCancelInput]) -> types.Relationship:
        """Take back one's friend request. To end a friendship, unfollow."""
        return cast(
            types.Relationship,
            await self._call(Route("DELETE", "/users/{user_id}/friend-request", repeatable=True), fields),
        )

    async def friend_request_list(self, **fields: Unpack[types.FriendRequestListInput]) -> types.PeoplePage:
        """List who is asking to be friends, or with `outgoing` whom one has asked."""
        return cast(
            types.PeoplePage, await self._call(Route("GET", "/users/me/friend-requests", repeatable=True), fields)
        )

    def iter_friend_request_list(
        self, **fields: Unpack[types.FriendRequestListInput]
    ) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `friend_request_list`, across its pages."""
        return self._items(self.friend_request_list, "users", fields)

    async def friend_request_reject(self, **fields: Unpack[types.FriendRequestRejectInput]) -> types.Relationship:
        """Reject a friend request. They are not told."""
        return cast(
            types.Relationship,
            await self._call(Route("DELETE", "/users/me/friend-requests/{user_id}", repeatable=True), fields),
        )

    async def friend_request_send(self, **fields: Unpack[types.FriendRequestSendInput]) -> types.Relationship:
        """Ask to be friends. If they have asked too, that is accepted."""
        return cast(
            types.Relationship,
            await self._call(Route("POST", "/users/{user_id}/friend-request", keyed=True, repeatable=True), fields),
        )

    async def hashtag_get(self, **fields: Unpack[types.HashtagGetInput]) -> types.Hashtag:
        """Count a hashtag's public posts."""
        return cast(types.Hashtag, await self._call(Route("GET", "/hashtags/{tag}", repeatable=True), fields))

    async def hashtag_post_list(self, **fields: Unpack[types.HashtagPostListInput]) -> types.PostPage:
        """List the posts with a hashtag that one may see, newest first."""
        return cast(types.PostPage, await self._call(Route("GET", "/hashtags/{tag}/posts", repeatable=True), fields))

    def iter_hashtag_post_list(self, **fields: Unpack[types.HashtagPostListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `hashtag_post_list`, across its pages."""
        return self._items(self.hashtag_post_list, "posts", fields)

    async def hashtag_search(self, **fields: Unpack[types.HashtagSearchInput]) -> types.HashtagPage:
        """Find hashtags by their start, the most used first."""
        return cast(types.HashtagPage, await self._call(Route("GET", "/hashtags", repeatable=True), fields))

    def iter_hashtag_search(self, **fields: Unpack[types.HashtagSearchInput]) -> AsyncIterator[types.Hashtag]:
        """Each of the `hashtags` of `hashtag_search`, across its pages."""
        return self._items(self.hashtag_search, "hashtags", fields)

    async def highlight_create(self, **fields: Unpack[types.HighlightCreateInput]) -> types.Highlight:
        """Keep some of one's live, archived or highlighted stories on one's profile."""
        return cast(
            types.Highlight, await self._call(Route("POST", "/highlights", keyed=True, repeatable=True), fields)
        )

    async def highlight_delete(self, **fields: Unpack[types.HighlightDeleteInput]) -> types.Empty:
        """Remove one's highlight. Its expired stories are erased, unless they are archived or in another."""
        return cast(
            types.Empty, await self._call(Route("DELETE", "/highlights/{highlight_id}", repeatable=True), fields)
        )

    async def highlight_get(self, **fields: Unpack[types.HighlightGetInput]) -> types.HighlightStories:
        """Read those of a highlight's stories that one may see, in its order."""
        return cast(
            types.HighlightStories,
            await self._call(Route("GET", "/highlights/{highlight_id}", repeatable=True), fields),
        )

    def iter_highlight_get(self, **fields: Unpack[types.HighlightGetInput]) -> AsyncIterator[types.Story]:
        """Each of the `stories` of `highlight_get`, across its pages."""
        return self._items(self.highlight_get, "stories", fields)

    async def highlight_list(self, **fields: Unpack[types.HighlightListInput]) -> types.HighlightPage:
        """List someone's highlights that hold a story which one may see, newest first."""
        return cast(
            types.HighlightPage, await self._call(Route("GET", "/users/{user_id}/highlights", repeatable=True), fields)
        )

    def iter_highlight_list(self, **fields: Unpack[types.HighlightListInput]) -> AsyncIterator[types.Highlight]:
        """Each of the `highlights` of `highlight_list`, across its pages."""
        return self._items(self.highlight_list, "highlights", fields)

    async def highlight_update(self, **fields: Unpack[types.HighlightUpdateInput]) -> types.Highlight:
        """Rename one's highlight, or set its stories and their order. An expired story that nothing keeps is
        erased.
        """
        return cast(types.Highlight, await self._call(Route("PATCH", "/highlights/{highlight_id}"), fields))

    async def location_create(self, **fields: Unpack[types.LocationCreateInput]) -> types.CountedLocation:
        """Add a place, which anyone can find unless it is `unlisted`. One of that name that is there is returned."""
        return cast(
            types.CountedLocation, await self._call(Route("POST", "/locations", keyed=True, repeatable=True), fields)
        )

    async def location_get(self, **fields: Unpack[types.LocationGetInput]) -> types.CountedLocation:
        """Read a place, with the number of its public posts."""
        return cast(
            types.CountedLocation, await self._call(Route("GET", "/locations/{location_id}", repeatable=True), fields)
        )

    async def location_post_list(self, **fields: Unpack[types.LocationPostListInput]) -> types.PostPage:
        """List the posts at a place that one may see, newest first."""
        return cast(
            types.PostPage, await self._call(Route("GET", "/locations/{location_id}/posts", repeatable=True), fields)
        )

    def iter_location_post_list(self, **fields: Unpack[types.LocationPostListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `location_post_list`, across its pages."""
        return self._items(self.location_post_list, "posts", fields)

    async def location_search(self, **fields: Unpack[types.LocationSearchInput]) -> types.LocationPage:
        """Find places by the start of any word of their name or address, ignoring case and accents."""
        return cast(types.LocationPage, await self._call(Route("GET", "/locations", repeatable=True), fields))

    def iter_location_search(self, **fields: Unpack[types.LocationSearchInput]) -> AsyncIterator[types.CountedLocation]:
        """Each of the `locations` of `location_search`, across its pages."""
        return self._items(self.location_search, "locations", fields)

    async def media_delete(self, **fields: Unpack[types.MediaDeleteInput]) -> types.Empty:
        """Erase or cancel an upload that nothing holds, or that is in a chat which one has left.  A group keeps its
        picture, which only leaves one's list and quota.
        """
        return cast(types.Empty, await self._call(Route("DELETE", "/media/{media_id}", repeatable=True), fields))

    async def media_list(self, **fields: Unpack[types.MediaListInput]) -> types.UploadPage:
        """List one's uploads, newest first, and how much of one's quota they take."""
        return cast(types.UploadPage, await self._call(Route("GET", "/media", repeatable=True), fields))

    def iter_media_list(self, **fields: Unpack[types.MediaListInput]) -> AsyncIterator[types.Upload]:
        """Each of the `uploads` of `media_list`, across its pages."""
        return self._items(self.media_list, "uploads", fields)

    async def media_status(self, **fields: Unpack[types.MediaStatusInput]) -> types.Upload:
        """See how far one's own upload has come."""
        return cast(types.Upload, await self._call(Route("GET", "/media/{media_id}/status", repeatable=True), fields))

    async def media_upload(self, **fields: Unpack[types.MediaUploadInput]) -> types.Upload:
        """Upload a file. With a caption, location, tags or hashtags it becomes a post. A retry answers 200."""
        return cast(types.Upload, await self._call(Route("POST", "/media", keyed=True, repeatable=True), fields))

    async def message_delete(self, **fields: Unpack[types.MessageDeleteInput]) -> types.Message:
        """Delete a message for everyone, as its sender or a group's admin. A tombstone keeps its place."""
        return cast(
            types.Message,
            await self._call(Route("DELETE", "/chats/{chat_id}/messages/{message_id}", repeatable=True), fields),
        )

    async def message_edit(self, **fields: Unpack[types.MessageEditInput]) -> types.Message:
        """Replace the text, `custom` or mentions of one's own message. What it had before is not kept."""
        return cast(types.Message, await self._call(Route("PATCH", "/chats/{chat_id}/messages/{message_id}"), fields))

    async def message_forward(self, **fields: Unpack[types.MessageForwardInput]) -> types.Message:
        """Send a copy of a message from one of one's chats, naming its author. Later changes do not follow it."""
        return cast(
            types.Message,
            await self._call(Route("POST", "/chats/{chat_id}/forwards", keyed=True, repeatable=True), fields),
        )

    async def message_get(self, **fields: Unpack[types.MessageGetInput]) -> types.Message:
        """Read one message."""
        return cast(
            types.Message,
            await self._call(Route("GET", "/chats/{chat_id}/messages/{message_id}", repeatable=True), fields),
        )

    async def message_list(self, **fields: Unpack[types.MessageListInput]) -> types.MessagePage:
        """Page through history, newest first, or oldest first with `after_seq`. It starts at the Chat's
        `first_seq`.
        """
        return cast(
            types.MessagePage, await self._call(Route("GET", "/chats/{chat_id}/messages", repeatable=True), fields)
        )

    def iter_message_list(self, **fields: Unpack[types.MessageListInput]) -> AsyncIterator[types.Message]:
        """Each of the `messages` of `message_list`, across its pages."""
        return self._items(self.message_list, "messages", fields)

    async def message_media_list(self, **fields: Unpack[types.MessageMediaListInput]) -> types.MessagePage:
        """List a chat's messages that have attachments, or one of this `type`, newest first."""
        return cast(
            types.MessagePage, await self._call(Route("GET", "/chats/{chat_id}/media", repeatable=True), fields)
        )

    def iter_message_media_list(self, **fields: Unpack[types.MessageMediaListInput]) -> AsyncIterator[types.Message]:
        """Each of the `messages` of `message_media_list`, across its pages."""
        return self._items(self.message_media_list, "messages", fields)

    async def message_pin(self, **fields: Unpack[types.MessagePinInput]) -> types.Chat:
        """Pin a message for everyone. In a group, only admins may."""
        return cast(
            types.Chat,
            await self._call(Route("PUT", "/chats/{chat_id}/messages/{message_id}/pin", repeatable=True), fields),
        )

    async def message_react(self, **fields: Unpack[types.MessageReactInput]) -> types.Message:
        """Set one's reaction to a message, in place of any earlier one."""
        return cast(
            types.Message,
            await self._call(Route("PUT", "/chats/{chat_id}/messages/{message_id}/reaction", repeatable=True), fields),
        )

    async def message_reaction_list(self, **fields: Unpack[types.MessageReactionListInput]) -> types.ReactionPage:
        """List who has reacted to a message, and how."""
        return cast(
            types.ReactionPage,
            await self._call(Route("GET", "/chats/{chat_id}/messages/{message_id}/reactions", repeatable=True), fields),
        )

    def iter_message_reaction_list(
        self, **fields: Unpack[types.MessageReactionListInput]
    ) -> AsyncIterator[types.PersonsReaction]:
        """Each of the `reactions` of `message_reaction_list`, across its pages."""
        return self._items(self.message_reaction_list, "reactions", fields)

    async def message_reader_list(self, **fields: Unpack[types.MessageReaderListInput]) -> types.ReaderPage:
        """List the members, other than its sender, who have read a message."""
        return cast(
            types.ReaderPage,
            await self._call(Route("GET", "/chats/{chat_id}/messages/{message_id}/readers", repeatable=True), fields),
        )

    def iter_message_reader_list(self, **fields: Unpack[types.MessageReaderListInput]) -> AsyncIterator[types.UserCard]:
        """Each of the `users` of `message_reader_list`, across its pages."""
        return self._items(self.message_reader_list, "users", fields)

    async def message_search(self, **fields: Unpack[types.MessageSearchInput]) -> types.MessagePage:
        """Find messages in one chat or all, newest first. Each word must start one of the text or a file's name."""
        return cast(types.MessagePage, await self._call(Route("GET", "/messages/search", repeatable=True), fields))

    def iter_message_search(self, **fields: Unpack[types.MessageSearchInput]) -> AsyncIterator[types.Message]:
        """Each of the `messages` of `message_search`, across its pages."""
        return self._items(self.message_search, "messages", fields)

    async def message_send(self, **fields: Unpack[types.MessageSendInput]) -> types.Message:
        """Send a message. A retry with the same `client_id` gives the first one; `read_seq` moves the read mark."""
        return cast(
            types.Message,
            await self._call(Route("POST", "/chats/{chat_id}/messages", keyed=True, repeatable=True), fields),
        )

    async def message_sent_list(self, **fields: Unpack[types.MessageSentListInput]) -> types.MessagePage:
        """List one's own messages in the chats that one is in, newest first."""
        return cast(types.MessagePage, await self._call(Route("GET", "/messages/sent", repeatable=True), fields))

    def iter_message_sent_list(self, **fields: Unpack[types.MessageSentListInput]) -> AsyncIterator[types.Message]:
        """Each of the `messages` of `message_sent_list`, across its pages."""
        return self._items(self.message_sent_list, "messages", fields)

    async def message_unpin(self, **fields: Unpack[types.MessageUnpinInput]) -> types.Chat:
        """Unpin a message for everyone. Deleting one does this too."""
        return cast(
            types.Chat,
            await self._call(Route("DELETE", "/chats/{chat_id}/messages/{message_id}/pin", repeatable=True), fields),
        )

    async def message_unreact(self, **fields: Unpack[types.MessageUnreactInput]) -> types.Message:
        """Take back one's reaction to a message."""
        return cast(
            types.Message,
            await self._call(
                Route("DELETE", "/chats/{chat_id}/messages/{message_id}/reaction", repeatable=True), fields
            ),
        )

    async def moderation_remove(self, **fields: Unpack[types.ModerationRemoveInput]) -> types.Empty:
        """Erase a message, post, comment or story for good, or a profile's picture and texts."""
        return cast(types.Empty, await self._call(Route("POST", "/moderation/removals"), fields))

    async def moderation_report_list(self, **fields: Unpack[types.ModerationReportListInput]) -> types.ReportPage:
        """List the open reports, oldest first, or those with another `status`, newest first."""
        return cast(types.ReportPage, await self._call(Route("GET", "/moderation/reports", repeatable=True), fields))

    def iter_moderation_report_list(
        self, **fields: Unpack[types.ModerationReportListInput]
    ) -> AsyncIterator[types.Report]:
        """Each of the `reports` of `moderation_report_list`, across its pages."""
        return self._items(self.moderation_report_list, "reports", fields)

    async def moderation_report_resolve(self, **fields: Unpack[types.ModerationReportResolveInput]) -> types.Report:
        """Close a report, and all other open ones on the same thing. `remove` also removes it.  On a report that
        was closed in another way, `remove` still does so, and the other actions are a `conflict`.
        """
        return cast(types.Report, await self._call(Route("POST", "/moderation/reports/{report_id}/resolve"), fields))

    async def moderation_standing_get(self, **fields: Unpack[types.ModerationStandingGetInput]) -> types.UserStanding:
        """See whether an account is suspended or banned."""
        return cast(
            types.UserStanding,
            await self._call(Route("GET", "/moderation/users/{user_id}/standing", repeatable=True), fields),
        )

    async def moderation_standing_put(self, **fields: Unpack[types.ModerationStandingPutInput]) -> types.UserStanding:
        """Suspend an account `until` a time, ban it, or lift either. Its logins end and its sockets close at once."""
        return cast(
            types.UserStanding,
            await self._call(Route("PUT", "/moderation/users/{user_id}/standing", repeatable=True), fields),
        )

    async def moderation_word_list(self, **fields: Unpack[types.ModerationWordListInput]) -> types.FilteredWords:
        """List the words and phrases that are refused."""
        return cast(types.FilteredWords, await self._call(Route("GET", "/moderation/words", repeatable=True), fields))

    async def moderation_word_put(self, **fields: Unpack[types.ModerationWordPutInput]) -> types.FilteredWords:
        """Replace the words and phrases that are refused. They match whole words, ignoring case and accents."""
        return cast(types.FilteredWords, await self._call(Route("PUT", "/moderation/words", repeatable=True), fields))

    async def muted_list(self, **fields: Unpack[types.MutedListInput]) -> types.PeoplePage:
        """List whom one has muted."""
        return cast(types.PeoplePage, await self._call(Route("GET", "/users/me/muted", repeatable=True), fields))

    def iter_muted_list(self, **fields: Unpack[types.MutedListInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `muted_list`, across its pages."""
        return self._items(self.muted_list, "users", fields)

    async def notification_ack(self, **fields: Unpack[types.NotificationAckInput]) -> types.Empty:
        """Confirm that notifications have reached a client, so that they are neither pushed nor replayed."""
        return cast(types.Empty, await self._call(Route("POST", "/notifications/ack", repeatable=True), fields))

    async def notification_count(self, **fields: Unpack[types.NotificationCountInput]) -> types.UnreadCounts:
        """Count one's unread notifications, and give the badge that pushes carry."""
        return cast(types.UnreadCounts, await self._call(Route("GET", "/notifications/count", repeatable=True), fields))

    async def notification_delivery(self, **fields: Unpack[types.NotificationDeliveryInput]) -> types.Delivery:
        """Say whether a client has confirmed a notification, and what became of its push to each device."""
        return cast(
            types.Delivery,
            await self._call(Route("GET", "/notifications/{notification_id}/delivery", repeatable=True), fields),
        )

    async def notification_list(self, **fields: Unpack[types.NotificationListInput]) -> types.NotificationPage:
        """List one's notifications, latest first. The counts cover all, whatever the filter."""
        return cast(types.NotificationPage, await self._call(Route("GET", "/notifications", repeatable=True), fields))

    def iter_notification_list(
        self, **fields: Unpack[types.NotificationListInput]
    ) -> AsyncIterator[types.Notification]:
        """Each of the `notifications` of `notification_list`, across its pages."""
        return self._items(self.notification_list, "notifications", fields)

    async def notification_preferences_get(
        self, **fields: Unpack[types.NotificationPreferencesGetInput]
    ) -> types.NotificationPreferences:
        """Read one's notification preferences."""
        return cast(
            types.NotificationPreferences,
            await self._call(Route("GET", "/notifications/preferences", repeatable=True), fields),
        )

    async def notification_preferences_update(
        self, **fields: Unpack[types.NotificationPreferencesUpdateInput]
    ) -> types.NotificationPreferences:
        """Change the given preferences, and within `push` and `categories` the given keys. They govern pushes only."""
        return cast(
            types.NotificationPreferences, await self._call(Route("PATCH", "/notifications/preferences"), fields)
        )

    async def notification_read(self, **fields: Unpack[types.NotificationReadInput]) -> types.UnreadCounts:
        """Mark notifications as read, on all one's devices. This does not move a chat's read mark."""
        return cast(types.UnreadCounts, await self._call(Route("POST", "/notifications/read"), fields))

    async def post_create(self, **fields: Unpack[types.PostCreateInput]) -> types.Post:
        """Publish a post. Hashtags and @names are read from the caption. The account's level applies too."""
        return cast(types.Post, await self._call(Route("POST", "/posts", keyed=True, repeatable=True), fields))

    async def post_delete(self, **fields: Unpack[types.PostDeleteInput]) -> types.Empty:
        """Hide one's post at once. It can be restored for 30 days and is then erased; with `forever`, erased now.
        A group's admin may also delete a member's post in it, which is always for ever.
        """
        return cast(types.Empty, await self._call(Route("DELETE", "/posts/{post_id}", repeatable=True), fields))

    async def post_deleted_list(self, **fields: Unpack[types.PostDeletedListInput]) -> types.PostPage:
        """List one's deleted posts that can still be restored."""
        return cast(types.PostPage, await self._call(Route("GET", "/users/me/deleted-posts", repeatable=True), fields))

    def iter_post_deleted_list(self, **fields: Unpack[types.PostDeletedListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `post_deleted_list`, across its pages."""
        return self._items(self.post_deleted_list, "posts", fields)

    async def post_dismiss(self, **fields: Unpack[types.PostDismissInput]) -> types.Empty:
        """Keep a post out of one's feeds, Explore and public lists, and rank its author's and ones like it lower."""
        return cast(
            types.Empty, await self._call(Route("PUT", "/posts/{post_id}/not-interested", repeatable=True), fields)
        )

    async def post_get(self, **fields: Unpack[types.PostGetInput]) -> types.Post:
        """Read one post."""
        return cast(types.Post, await self._call(Route("GET", "/posts/{post_id}", repeatable=True), fields))

    async def post_group_list(self, **fields: Unpack[types.PostGroupListInput]) -> types.PostPage:
        """List the posts of a group that one is in, newest first."""
        return cast(types.PostPage, await self._call(Route("GET", "/chats/{chat_id}/posts", repeatable=True), fields))

    def iter_post_group_list(self, **fields: Unpack[types.PostGroupListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `post_group_list`, across its pages."""
        return self._items(self.post_group_list, "posts", fields)

    async def post_like(self, **fields: Unpack[types.PostLikeInput]) -> types.Post:
        """Set one's reaction to a post, in place of any earlier one. Each kind counts as a like."""
        return cast(types.Post, await self._call(Route("PUT", "/posts/{post_id}/like", repeatable=True), fields))

    async def post_like_list(self, **fields: Unpack[types.PostLikeListInput]) -> types.LikerPage:
        """List who has reacted to a post, latest first. While `likes_hidden`, only its author may."""
        return cast(types.LikerPage, await self._call(Route("GET", "/posts/{post_id}/likes", repeatable=True), fields))

    def iter_post_like_list(self, **fields: Unpack[types.PostLikeListInput]) -> AsyncIterator[types.Liker]:
        """Each of the `users` of `post_like_list`, across its pages."""
        return self._items(self.post_like_list, "users", fields)

    async def post_list(self, **fields: Unpack[types.PostListInput]) -> types.PostPage:
        """List those of someone's posts that one may see, newest first."""
        return cast(types.PostPage, await self._call(Route("GET", "/users/{user_id}/posts", repeatable=True), fields))

    def iter_post_list(self, **fields: Unpack[types.PostListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `post_list`, across its pages."""
        return self._items(self.post_list, "posts", fields)

    async def post_play(self, **fields: Unpack[types.PostPlayInput]) -> types.Plays:
        """Count a play of a reel or video. One person counts once a minute, so a retry is safe."""
        return cast(types.Plays, await self._call(Route("POST", "/posts/{post_id}/plays"), fields))

    async def post_public_list(self, **fields: Unpack[types.PostPublicListInput]) -> types.PostPage:
        """List the public posts of public accounts, newest first."""
        return cast(types.PostPage, await self._call(Route("GET", "/posts", repeatable=True), fields))

    def iter_post_public_list(self, **fields: Unpack[types.PostPublicListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `post_public_list`, across its pages."""
        return self._items(self.post_public_list, "posts", fields)

    async def post_restore(self, **fields: Unpack[types.PostRestoreInput]) -> types.Post:
        """Bring back a post that one deleted in the last 30 days, with its comments and reactions."""
        return cast(types.Post, await self._call(Route("POST", "/posts/{post_id}/restore"), fields))

    async def post_save(self, **fields: Unpack[types.PostSaveInput]) -> types.Post:
        """Save a post to one's private list."""
        return cast(types.Post, await self._call(Route("PUT", "/posts/{post_id}/save", repeatable=True), fields))

    async def post_saved_list(self, **fields: Unpack[types.PostSavedListInput]) -> types.PostPage:
        """List the posts that one has saved and can still see, latest saved first."""
        return cast(types.PostPage, await self._call(Route("GET", "/users/me/saved", repeatable=True), fields))

    def iter_post_saved_list(self, **fields: Unpack[types.PostSavedListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `post_saved_list`, across its pages."""
        return self._items(self.post_saved_list, "posts", fields)

    async def post_share(self, **fields: Unpack[types.PostShareInput]) -> types.Post:
        """Record that one has shared a post. It counts in ranking, and widens nobody's access."""
        return cast(types.Post, await self._call(Route("PUT", "/posts/{post_id}/share", repeatable=True), fields))

    async def post_shared_list(self, **fields: Unpack[types.PostSharedListInput]) -> types.PostPage:
        """List the posts that one has shared and can still see, latest shared first."""
        return cast(types.PostPage, await self._call(Route("GET", "/users/me/shared", repeatable=True), fields))

    def iter_post_shared_list(self, **fields: Unpack[types.PostSharedListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `post_shared_list`, across its pages."""
        return self._items(self.post_shared_list, "posts", fields)

    async def post_undismiss(self, **fields: Unpack[types.PostUndismissInput]) -> types.Empty:
        """Take back a 'not interested'."""
        return cast(
            types.Empty, await self._call(Route("DELETE", "/posts/{post_id}/not-interested", repeatable=True), fields)
        )

    async def post_unlike(self, **fields: Unpack[types.PostUnlikeInput]) -> types.UndonePost:
        """Take back one's reaction to a post."""
        return cast(
            types.UndonePost, await self._call(Route("DELETE", "/posts/{post_id}/like", repeatable=True), fields)
        )

    async def post_unsave(self, **fields: Unpack[types.PostUnsaveInput]) -> types.UndonePost:
        """Take a post off one's saved list."""
        return cast(
            types.UndonePost, await self._call(Route("DELETE", "/posts/{post_id}/save", repeatable=True), fields)
        )

    async def post_unshare(self, **fields: Unpack[types.PostUnshareInput]) -> types.UndonePost:
        """Take back one's share of a post."""
        return cast(
            types.UndonePost, await self._call(Route("DELETE", "/posts/{post_id}/share", repeatable=True), fields)
        )

    async def post_update(self, **fields: Unpack[types.PostUpdateInput]) -> types.Post:
        """Change the given fields of one's post. A narrower audience holds at once."""
        return cast(types.Post, await self._call(Route("PATCH", "/posts/{post_id}"), fields))

    async def presence_get(self, **fields: Unpack[types.PresenceGetInput]) -> types.PresenceList:
        """Read the presence of friends, and of those who chose a chat that one is in. Anyone else is left out."""
        return cast(types.PresenceList, await self._call(Route("POST", "/presence", repeatable=True), fields))

    async def reaction_own_list(self, **fields: Unpack[types.ReactionOwnListInput]) -> types.OwnReactionPage:
        """List one's reactions to the posts that one can see and to their comments, latest first."""
        return cast(
            types.OwnReactionPage, await self._call(Route("GET", "/users/me/reactions", repeatable=True), fields)
        )

    def iter_reaction_own_list(self, **fields: Unpack[types.ReactionOwnListInput]) -> AsyncIterator[types.OwnReaction]:
        """Each of the `reactions` of `reaction_own_list`, across its pages."""
        return self._items(self.reaction_own_list, "reactions", fields)

    async def reel_list(self, **fields: Unpack[types.ReelListInput]) -> types.PostPage:
        """List the reels that one may see, or those with this `audio_id`, newest first."""
        return cast(types.PostPage, await self._call(Route("GET", "/reels", repeatable=True), fields))

    def iter_reel_list(self, **fields: Unpack[types.ReelListInput]) -> AsyncIterator[types.Post]:
        """Each of the `posts` of `reel_list`, across its pages."""
        return self._items(self.reel_list, "posts", fields)

    async def report_create(self, **fields: Unpack[types.ReportCreateInput]) -> types.Receipt:
        """Report a person, or a message, post, comment or story that one can see. Only moderators learn who did."""
        return cast(types.Receipt, await self._call(Route("POST", "/reports", keyed=True, repeatable=True), fields))

    async def server_get(self, **fields: Unpack[types.ServerGetInput]) -> types.ServerInfo:
        """Say which operations this server has closed to the caller, so that an app can hide them."""
        return cast(types.ServerInfo, await self._call(Route("GET", "/server", repeatable=True), fields))

    async def story_archive(self, **fields: Unpack[types.StoryArchiveInput]) -> types.Story:
        """Keep one's story past its time, for oneself alone."""
        return cast(types.Story, await self._call(Route("PUT", "/story/{story_id}/archive", repeatable=True), fields))

    async def story_archive_list(self, **fields: Unpack[types.StoryArchiveListInput]) -> types.StoryPage:
        """List one's archived stories, newest first."""
        return cast(types.StoryPage, await self._call(Route("GET", "/users/me/story-archive", repeatable=True), fields))

    def iter_story_archive_list(self, **fields: Unpack[types.StoryArchiveListInput]) -> AsyncIterator[types.Story]:
        """Each of the `stories` of `story_archive_list`, across its pages."""
        return self._items(self.story_archive_list, "stories", fields)

    async def story_create(self, **fields: Unpack[types.StoryCreateInput]) -> types.Story:
        """Post a story from a `file`, or from a completed upload. Others see it once its media is ready."""
        return cast(types.Story, await self._call(Route("POST", "/stories", keyed=True, repeatable=True), fields))

    async def story_delete(self, **fields: Unpack[types.StoryDeleteInput]) -> types.Empty:
        """Erase one's story, also from the archive and highlights. It cannot be restored."""
        return cast(types.Empty, await self._call(Route("DELETE", "/story/{story_id}", repeatable=True), fields))

    async def story_get(self, **fields: Unpack[types.StoryGetInput]) -> types.Story:
        """Read one story. Only `story.view` tells its author."""
        return cast(types.Story, await self._call(Route("GET", "/story/{story_id}", repeatable=True), fields))

    async def story_list(self, **fields: Unpack[types.StoryListInput]) -> types.StoryPage:
        """List those of someone's live stories that one may see, oldest first."""
        return cast(types.StoryPage, await self._call(Route("GET", "/stories/{user_id}", repeatable=True), fields))

    def iter_story_list(self, **fields: Unpack[types.StoryListInput]) -> AsyncIterator[types.Story]:
        """Each of the `stories` of `story_list`, across its pages."""
        return self._items(self.story_list, "stories", fields)

    async def story_reply(self, **fields: Unpack[types.StoryReplyInput]) -> types.Message:
        """Answer a story with a message in the private chat with its author, which is opened if need be."""
        return cast(
            types.Message,
            await self._call(Route("POST", "/story/{story_id}/replies", keyed=True, repeatable=True), fields),
        )

    async def story_tray(self, **fields: Unpack[types.StoryTrayInput]) -> types.Tray:
        """List the followed, unmuted people who have live stories that one may see, closest and newest first."""
        return cast(types.Tray, await self._call(Route("GET", "/stories/tray", repeatable=True), fields))

    async def story_unarchive(self, **fields: Unpack[types.StoryUnarchiveInput]) -> types.Empty:
        """Stop keeping a story. One that is past its time, and in no highlight, is erased."""
        return cast(
            types.Empty, await self._call(Route("DELETE", "/story/{story_id}/archive", repeatable=True), fields)
        )

    async def story_view(self, **fields: Unpack[types.StoryViewInput]) -> types.Empty:
        """Record that one has seen a story. Its author can list who has."""
        return cast(types.Empty, await self._call(Route("PUT", "/story/{story_id}/view", repeatable=True), fields))

    async def story_viewer_list(self, **fields: Unpack[types.StoryViewerListInput]) -> types.ViewerPage:
        """List who has seen one's story, and how they voted, latest first."""
        return cast(
            types.ViewerPage, await self._call(Route("GET", "/story/{story_id}/viewers", repeatable=True), fields)
        )

    def iter_story_viewer_list(self, **fields: Unpack[types.StoryViewerListInput]) -> AsyncIterator[types.StoryViewer]:
        """Each of the `users` of `story_viewer_list`, across its pages."""
        return self._items(self.story_viewer_list, "users", fields)

    async def story_vote(self, **fields: Unpack[types.StoryVoteInput]) -> types.Story:
        """Vote in a live story's poll, once. The author sees who chose what."""
        return cast(types.Story, await self._call(Route("PUT", "/story/{story_id}/vote", repeatable=True), fields))

    async def sync(self, **fields: Unpack[types.SyncInput]) -> types.Synced:
        """Get one's chats, and for those named with a position the entries after it, oldest first."""
        return cast(types.Synced, await self._call(Route("POST", "/sync", repeatable=True), fields))

    def iter_sync(self, **fields: Unpack[types.SyncInput]) -> AsyncIterator[types.SyncedChat]:
        """Each of the `chats` of `sync`, across its pages."""
        return self._items(self.sync, "chats", fields)

    async def user_avatar_delete(self, **fields: Unpack[types.UserAvatarDeleteInput]) -> types.User:
        """Remove one's picture."""
        return cast(types.User, await self._call(Route("DELETE", "/users/me/avatar", repeatable=True), fields))

    async def user_avatar_put(self, **fields: Unpack[types.UserAvatarPutInput]) -> types.User:
        """Make a completed picture one's `profile_pic_url`. The earlier one is erased."""
        return cast(types.User, await self._call(Route("PUT", "/users/me/avatar", repeatable=True), fields))

    async def user_block(self, **fields: Unpack[types.UserBlockInput]) -> types.Empty:
        """Block someone, both ways and everywhere but in shared groups. Only oneself sees the `reason`."""
        return cast(
            types.Empty, await self._call(Route("POST", "/users/{user_id}/block", keyed=True, repeatable=True), fields)
        )

    async def user_delete(self, **fields: Unpack[types.UserDeleteInput]) -> types.Empty:
        """Delete one's account and all that one has made, for good."""
        return cast(types.Empty, await self._call(Route("POST", "/users/me/deletion"), fields))

    async def user_follow(self, **fields: Unpack[types.UserFollowInput]) -> types.FollowResult:
        """Follow someone, or ask to if their account is not public or wants approval."""
        return cast(
            types.FollowResult,
            await self._call(Route("POST", "/users/{user_id}/follow", keyed=True, repeatable=True), fields),
        )

    async def user_get(self, **fields: Unpack[types.UserGetInput]) -> types.User:
        """Read a profile. One's own (`me`) also has the phone number, email address and settings."""
        return cast(types.User, await self._call(Route("GET", "/users/{user_id}", repeatable=True), fields))

    async def user_lookup(self, **fields: Unpack[types.UserLookupInput]) -> types.User:
        """Find one user by exact username."""
        return cast(types.User, await self._call(Route("GET", "/users/lookup", repeatable=True), fields))

    async def user_mute(self, **fields: Unpack[types.UserMuteInput]) -> types.Relationship:
        """Keep someone's posts out of one's feeds, and them out of one's suggestions. They are not told."""
        return cast(
            types.Relationship, await self._call(Route("PUT", "/users/{user_id}/mute", repeatable=True), fields)
        )

    async def user_mutual_list(self, **fields: Unpack[types.UserMutualListInput]) -> types.PeoplePage:
        """List the people who follow both oneself and someone whose followers one may see."""
        return cast(
            types.PeoplePage, await self._call(Route("GET", "/users/mutual/{user_id}", repeatable=True), fields)
        )

    def iter_user_mutual_list(self, **fields: Unpack[types.UserMutualListInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `user_mutual_list`, across its pages."""
        return self._items(self.user_mutual_list, "users", fields)

    async def user_popular(self, **fields: Unpack[types.UserPopularInput]) -> types.PeoplePage:
        """List public accounts, the most followed first."""
        return cast(types.PeoplePage, await self._call(Route("GET", "/users/popular", repeatable=True), fields))

    def iter_user_popular(self, **fields: Unpack[types.UserPopularInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `user_popular`, across its pages."""
        return self._items(self.user_popular, "users", fields)

    async def user_relationship(self, **fields: Unpack[types.UserRelationshipInput]) -> types.Relationship:
        """Say how one stands to someone. Only the one who blocked is told `blocked`."""
        return cast(
            types.Relationship, await self._call(Route("GET", "/users/{user_id}/relationship", repeatable=True), fields)
        )

    async def user_search(self, **fields: Unpack[types.UserSearchInput]) -> types.UserPage:
        """Find people by the start of any word of their names, ignoring case and accents, or by `custom`."""
        return cast(types.UserPage, await self._call(Route("GET", "/users/search", repeatable=True), fields))

    def iter_user_search(self, **fields: Unpack[types.UserSearchInput]) -> AsyncIterator[types.User]:
        """Each of the `users` of `user_search`, across its pages."""
        return self._items(self.user_search, "users", fields)

    async def user_suggestions(self, **fields: Unpack[types.UserSuggestionsInput]) -> types.PeoplePage:
        """Suggest people to follow, using only lists that one may see."""
        return cast(types.PeoplePage, await self._call(Route("GET", "/users/suggestions", repeatable=True), fields))

    def iter_user_suggestions(self, **fields: Unpack[types.UserSuggestionsInput]) -> AsyncIterator[types.ListedUser]:
        """Each of the `users` of `user_suggestions`, across its pages."""
        return self._items(self.user_suggestions, "users", fields)

    async def user_unblock(self, **fields: Unpack[types.UserUnblockInput]) -> types.Empty:
        """Lift one's block. Follows do not come back."""
        return cast(types.Empty, await self._call(Route("DELETE", "/users/{user_id}/block", repeatable=True), fields))

    async def user_unfollow(self, **fields: Unpack[types.UserUnfollowInput]) -> types.Empty:
        """Stop following someone, or take back the request to."""
        return cast(types.Empty, await self._call(Route("DELETE", "/users/{user_id}/follow", repeatable=True), fields))

    async def user_unmute(self, **fields: Unpack[types.UserUnmuteInput]) -> types.Relationship:
        """Stop muting someone."""
        return cast(
            types.Relationship, await self._call(Route("DELETE", "/users/{user_id}/mute", repeatable=True), fields)
        )

    async def user_update(self, **fields: Unpack[types.UserUpdateInput]) -> types.User:
        """Change the given fields of one's profile; null clears a text or the birth date."""
        return cast(types.User, await self._call(Route("PATCH", "/users/me"), fields))
