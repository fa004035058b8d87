# ruff: noqa: E501, N815, RUF100
"""Written by scripts/generate-types from the server's operation table. Do not edit."""

from typing import Any, Literal, NotRequired, TypedDict


class AddSticker(TypedDict):
    type: Literal["poll", "text"]
    text: NotRequired[str | None]
    question: NotRequired[str | None]
    options: NotRequired[list[str]]
    x: NotRequired[float | None]
    y: NotRequired[float | None]


class AdminChat(TypedDict):
    chat_id: str
    chat_type: Literal["group", "private"]
    title: str | None
    avatar_url: str | None
    peer: "UserCard | None"
    member_count: int
    first_seq: int
    joined_seq: int
    head_seq: int
    read_seq: int
    delivered_seq: int
    unread_count: int
    unread_mentions: int
    others_read_seq: int | None
    others_delivered_seq: int | None
    last_message: "Message | None"
    last_activity_at: str
    role: Literal["admin", "member"]
    admins_only: bool
    blocked: bool
    requested_of: str | None
    disappear_seconds: int
    pinned_message_ids: list[str]
    muted_until: str | None
    pinned: bool
    archived: bool
    draft: str | None
    state_version: int
    history: Literal["all", "joined"]
    managed: bool
    external_id: str | None
    custom: dict[str, Any] | None
    peer_ids: list[str] | None
    message_count: int


class Attachment(TypedDict):
    media_id: str
    type: Literal["audio", "file", "image", "video"]
    url: str
    preview_url: str | None
    thumbnail_url: str | None
    manifest_url: str | None
    thumbhash: str | None
    width: int | None
    height: int | None
    duration_ms: int | None
    waveform: list[int] | None
    codec: str | None
    mime_type: str
    size_bytes: int
    sha256: str
    file_name: str | None


class AuditEntry(TypedDict):
    audit_id: str
    actor_id: str | None
    as_user_id: str | None
    address: str
    operation: str
    fields: dict[str, str]
    outcome: str
    at: str
    request_id: str | None


class AuditPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    entries: "list[AuditEntry]"


class CallPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    calls: "list[CallState]"


class CallState(TypedDict):
    call_id: str
    chat_id: str
    initiator_id: str
    call_type: Literal["audio", "video"]
    status: Literal["active", "declined", "ended", "missed", "ringing"]
    participants: "list[Participant]"
    started_at: str
    ring_expires_at: str
    answered_at: str | None
    ended_at: str | None
    end_reason: Literal["busy", "cancelled", "declined", "disconnected", "hangup", "removed", "timeout"] | None
    duration_seconds: int | None
    version: int


class CallSummary(TypedDict):
    call_id: str
    call_type: Literal["audio", "video"]
    status: Literal["active", "declined", "ended", "missed", "ringing"]
    end_reason: Literal["busy", "cancelled", "declined", "disconnected", "hangup", "removed", "timeout"]
    duration_seconds: int | None


class Candidate(TypedDict):
    candidate: str
    sdpMid: NotRequired[str | None]
    sdpMLineIndex: NotRequired[int | None]
    usernameFragment: NotRequired[str | None]


class Chat(TypedDict):
    chat_id: str
    chat_type: Literal["group", "private"]
    title: str | None
    avatar_url: str | None
    peer: "UserCard | None"
    member_count: int
    first_seq: int
    joined_seq: int
    head_seq: int
    read_seq: int
    delivered_seq: int
    unread_count: int
    unread_mentions: int
    others_read_seq: int | None
    others_delivered_seq: int | None
    last_message: "Message | None"
    last_activity_at: str
    role: Literal["admin", "member"]
    admins_only: bool
    blocked: bool
    requested_of: str | None
    disappear_seconds: int
    pinned_message_ids: list[str]
    muted_until: str | None
    pinned: bool
    archived: bool
    draft: str | None
    state_version: int
    history: Literal["all", "joined"]
    managed: bool
    external_id: str | None
    custom: dict[str, Any] | None


class ChatEntry(TypedDict):
    title: NotRequired[str | None]
    avatar_url: NotRequired[str | None]
    member_count: NotRequired[int]
    admins_only: NotRequired[bool]
    blocked: NotRequired[bool]
    requested_of: NotRequired[str | None]
    disappear_seconds: NotRequired[int]
    history: NotRequired[Literal["all", "joined"]]
    roles: NotRequired[dict[str, Literal["admin", "member"]]]
    chat_id: str
    seq: int
    kind: Literal["chat", "delete", "edit", "members", "message", "reaction", "skip"]
    message: NotRequired["Message"]
    actor: NotRequired["UserCard"]
    emoji: NotRequired[str | None]
    added: NotRequired["list[UserCard]"]
    added_count: NotRequired[int]
    removed: NotRequired["list[UserCard]"]
    pinned_message_ids: NotRequired[list[str]]
    system: NotRequired["Message"]
    custom: NotRequired[dict[str, Any] | None]
    external_id: NotRequired[str | None]
    managed: NotRequired[bool]


class ChatMarks(TypedDict):
    chat_id: str
    marks: "list[MemberMarks]"


class ChatPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    chats: "list[Chat]"
    unread_total: int


class ChatSummary(TypedDict):
    chat_id: str
    chat_type: Literal["group", "private"]
    title: str | None
    peer_ids: list[str] | None
    member_count: int
    message_count: int
    last_activity_at: str
    history: Literal["all", "joined"]
    managed: bool
    external_id: str | None
    custom: dict[str, Any] | None


class ChatSummaryPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    chats: "list[ChatSummary]"


class Comment(TypedDict):
    comment_id: str
    post_id: str
    parent_comment_id: str | None
    user: "UserCard | None"
    text: str | None
    entities: "list[Entity]"
    mentions: "list[UserCard]"
    like_count: int
    reactions: dict[str, int]
    reply_count: int
    has_liked: bool
    my_reaction: Literal["angry", "laugh", "like", "love", "sad", "wow"] | None
    created_at: str
    edited_at: str | None
    deleted_at: str | None


class CommentPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    comments: "list[Comment]"


class Contact(TypedDict):
    phone: str
    user: "UserCard"
    phone_verified: bool


class CountedLocation(TypedDict):
    location_id: str
    name: str
    latitude: float | None
    longitude: float | None
    address: str | None
    post_count: int


class DayStats(TypedDict):
    date: str
    active_users: int
    messages: int
    calls: int
    pushes: int
    failed_pushes: int
    database_bytes: int | None
    file_bytes: int | None


class Delivery(TypedDict):
    confirmed: bool
    acknowledged_at: str | None
    pushes: "list[DevicePush]"


class Description(TypedDict):
    type: Literal["answer", "offer", "pranswer", "rollback"]
    sdp: str


class DeviceList(TypedDict):
    devices: "list[RegisteredDevice]"


class DeviceLogin(TypedDict):
    login_id: str
    device_name: str | None
    current: bool
    created_at: str
    last_used_at: str
    expires_at: str


class DevicePush(TypedDict):
    device_id: str
    provider: str
    status: Literal["expired", "failed", "sent", "skipped", "waiting"]
    attempts: int


class Empty(TypedDict):
    pass


class EngagementEvent(TypedDict):
    post_id: str
    type: Literal["comment", "dwell", "impression", "like", "save", "share", "watch"]
    duration_ms: NotRequired[float | None]


class Entity(TypedDict):
    type: Literal["hashtag", "link", "mention"]
    offset: int
    length: int
    user_id: NotRequired[str | None]
    tag: NotRequired[str | None]
    url: NotRequired[str | None]


class ExploreItem(TypedDict):
    type: Literal["post", "reel"]
    post: NotRequired["Post"]
    reel: NotRequired["Post"]
    score: float
    why: "Why"


class ExplorePage(TypedDict):
    next_cursor: str | None
    has_more: bool
    items: "list[ExploreItem]"
    topics: list[str]


class FailedJob(TypedDict):
    job_id: str
    kind: str
    attempts: int
    error: str


class FailedJobs(TypedDict):
    next_cursor: str | None
    has_more: bool
    jobs: "list[FailedJob]"


class Fault(TypedDict):
    line: int
    message: str
    field: str | None
    kept: bool


class FeedPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    posts: "list[FeedPost]"


class FeedPost(TypedDict):
    post_id: str
    user: "UserCard"
    post_type: Literal["carousel", "photo", "reel", "text", "video"]
    caption: str | None
    entities: "list[Entity]"
    media: "list[Attachment]"
    visibility: Literal["close_friends", "followers", "friends", "public"]
    group_id: str | None
    hashtags: list[str]
    mentions: "list[UserCard]"
    user_tags: "list[TaggedUser]"
    location: "Location | None"
    like_count: int | None
    reactions: dict[str, int]
    comment_count: int
    share_count: int
    save_count: int
    has_liked: bool
    has_saved: bool
    has_shared: bool
    my_reaction: Literal["angry", "laugh", "like", "love", "sad", "wow"] | None
    comments_disabled: bool
    likes_hidden: bool
    created_at: str
    edited_at: str | None
    deleted_at: str | None
    audio_id: str | None
    play_count: int | None
    kind: str | None
    custom: dict[str, Any] | None
    repost_count: int
    repost_of_id: str | None
    repost_of: "Post | None"
    score: float
    reason: Literal["following", "group", "self", "trending"]
    why: NotRequired["Why"]


class FileToken(TypedDict):
    token: str
    expires_at: str


class FilteredWords(TypedDict):
    words: list[str]


class Follow(TypedDict):
    follower_id: str
    following_id: str
    status: Literal["active", "pending"]
    created_at: str


class FollowResult(TypedDict):
    status: Literal["already_following", "blocked", "followed", "pending"]
    follow: "Follow | None"


class FoundContacts(TypedDict):
    contacts: "list[Contact]"
    unreadable: list[str]


class Hashtag(TypedDict):
    tag: str
    post_count: int


class HashtagPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    hashtags: "list[Hashtag]"


class Highlight(TypedDict):
    highlight_id: str
    user_id: str
    title: str
    story_ids: list[str]
    cover: "Attachment | None"
    created_at: str


class HighlightPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    highlights: "list[Highlight]"


class HighlightStories(TypedDict):
    next_cursor: str | None
    has_more: bool
    highlight: "Highlight"
    stories: "list[Story]"


class Holder(TypedDict):
    scope_type: Literal["chat", "message", "post", "profile", "story"]
    scope_id: str | None
    chat_id: str | None


class IceServer(TypedDict):
    urls: list[str]
    username: NotRequired[str | None]
    credential: NotRequired[str | None]


class IceServerList(TypedDict):
    ice_servers: "list[IceServer]"
    expires_at: str | None


class ImportReport(TypedDict):
    users: "Tally"
    chats: "Tally"
    messages: "Tally"
    deleted_messages: int
    older_messages: int
    error_count: int
    errors: "list[Fault]"


class InviteLink(TypedDict):
    invite_id: str
    chat_id: str
    code: str
    creator_id: str
    created_at: str
    expires_at: str


class InvitePage(TypedDict):
    next_cursor: str | None
    has_more: bool
    invites: "list[InviteLink]"


class InvitePreview(TypedDict):
    chat_id: str
    title: str | None
    member_count: int
    expires_at: str


class JoinedCall(TypedDict):
    call_id: str
    chat_id: str
    initiator_id: str
    call_type: Literal["audio", "video"]
    status: Literal["active", "declined", "ended", "missed", "ringing"]
    participants: "list[Participant]"
    started_at: str
    ring_expires_at: str
    answered_at: str | None
    ended_at: str | None
    end_reason: Literal["busy", "cancelled", "declined", "disconnected", "hangup", "removed", "timeout"] | None
    duration_seconds: int | None
    version: int
    session_id: str | None


class Liker(TypedDict):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool
    deleted: NotRequired[bool]
    reaction_type: Literal["angry", "laugh", "like", "love", "sad", "wow"]
    created_at: str


class LikerPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    users: "list[Liker]"


class ListedUser(TypedDict):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool
    deleted: NotRequired[bool]
    bio: str | None
    bio_entities: "list[Entity]"
    city: str | None
    age: int | None
    visibility: Literal["friends-only", "private", "public"]
    is_private: bool
    followers_count: int
    following_count: int
    friends_count: int
    posts_count: int
    is_bot: bool
    custom: dict[str, Any] | None
    external_id: NotRequired[str | None]
    locale: NotRequired[str | None]
    phone: NotRequired[str | None]
    email: NotRequired[str | None]
    birth_date: NotRequired[str | None]
    follow_approval_required: NotRequired[bool]
    followers_visible: NotRequired[Literal["followers", "private", "public"]]
    following_visible: NotRequired[Literal["followers", "private", "public"]]
    status_text: NotRequired[str | None]
    presence_hidden: NotRequired[bool]
    personalised: NotRequired[bool]
    findable_by_phone: NotRequired[bool]
    messages_from: NotRequired[Literal["everyone", "followed", "requests"]]
    calls_from: NotRequired[Literal["everyone", "followed", "nobody"]]
    phone_verified: NotRequired[bool]
    email_verified: NotRequired[bool]
    has_password: NotRequired[bool]
    role: NotRequired[Literal["admin", "moderator"] | None]
    since: NotRequired[str]
    reason: NotRequired[str | None]


class LiveCallPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    calls: "list[CallState]"


class Location(TypedDict):
    location_id: str
    name: str
    latitude: float | None
    longitude: float | None
    address: str | None


class LocationPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    locations: "list[CountedLocation]"


class LoginEnded(TypedDict):
    reason: Literal["banned", "deleted", "revoked", "suspended"]


class LoginPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    logins: "list[DeviceLogin]"


class ManagedUser(TypedDict):
    user: "User"
    external_id: str | None
    banned: bool
    suspended_until: str | None
    created_at: str


class ManagedUserPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    users: "list[ManagedUser]"


class Member(TypedDict):
    user: "UserCard"
    role: Literal["admin", "member"]
    joined_at: str | None


class MemberMarks(TypedDict):
    user_id: str
    read_seq: int
    delivered_seq: int


class MemberPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    members: "list[Member]"


class Message(TypedDict):
    message_id: str
    chat_id: str
    seq: int
    updated_seq: int
    client_id: str | None
    sender: "UserCard"
    message_type: Literal["audio", "file", "image", "system", "text", "video"]
    text: str | None
    attachments: "list[Attachment]"
    reactions: dict[str, int]
    reply_to: "Quote | None"
    created_at: str
    edited_at: str | None
    deleted_at: str | None
    entities: NotRequired["list[Entity] | None"]
    mention_ids: NotRequired[list[str] | None]
    mention_seqs: NotRequired[dict[str, int] | None]
    custom: NotRequired[dict[str, Any] | None]
    forwarded_from: NotRequired["UserCard | None"]
    story_id: NotRequired[str | None]
    expires_at: NotRequired[str | None]
    system_event: NotRequired["SystemEvent | None"]
    my_reaction: NotRequired[str | None]


class MessagePage(TypedDict):
    next_cursor: str | None
    has_more: bool
    messages: "list[Message]"


class NewPost(TypedDict):
    post_id: str
    user_id: str
    group_id: str | None


class NewStory(TypedDict):
    story_id: str
    user_id: str


class Notification(TypedDict):
    notification_id: str
    notification_type: Literal[
        "call_cancelled",
        "call_incoming",
        "call_missed",
        "comment",
        "custom",
        "follow",
        "follow_approved",
        "follow_request",
        "friend_accept",
        "friend_request",
        "like",
        "mention",
        "message",
        "tag",
    ]
    version: int
    actor: "UserCard | None"
    actors: "list[UserCard]"
    actor_count: int
    entity_type: str
    entity_id: str
    meta: dict[str, Any]
    text: str
    loc_key: str
    loc_args: list[str]
    read_at: str | None
    created_at: str
    expires_at: str
    broadcast_id: NotRequired[str | None]
    title: NotRequired[str | None]
    url: NotRequired[str | None]
    category: NotRequired[str | None]


class NotificationPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    notifications: "list[Notification]"
    unread_count: int
    badge: int


class NotificationPreferences(TypedDict):
    push: dict[str, bool]
    categories: dict[str, bool]
    show_previews: bool
    mentions_in_muted_chats: bool
    badge_counts_muted_chats: bool
    quiet_hours: "QuietHours | None"
    calls_in_quiet_hours: bool


class NotificationState(TypedDict):
    notification_ids: list[str]
    all: bool
    removed_ids: list[str]
    unread_count: int


class OwnMarks(TypedDict):
    read_seq: int
    delivered_seq: int
    unread_count: int


class OwnReaction(TypedDict):
    post_id: str
    comment_id: str | None
    reaction_type: Literal["angry", "laugh", "like", "love", "sad", "wow"]
    created_at: str


class OwnReactionPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    reactions: "list[OwnReaction]"


class OwnStories(TypedDict):
    story_count: int
    latest_story_at: str | None


class Participant(TypedDict):
    user: "UserCard"
    state: Literal["busy", "declined", "joined", "left", "missed", "ringing"]
    join_order: int | None
    joined_at: str | None
    left_at: str | None
    stays: "list[Stay]"
    session_id: str | None
    connected: bool
    muted: bool
    camera_on: bool
    screen_sharing: bool


class PeoplePage(TypedDict):
    next_cursor: str | None
    has_more: bool
    users: "list[ListedUser]"


class PersonsReaction(TypedDict):
    user: "UserCard"
    emoji: str


class Plays(TypedDict):
    play_count: int


class Post(TypedDict):
    post_id: str
    user: "UserCard"
    post_type: Literal["carousel", "photo", "reel", "text", "video"]
    caption: str | None
    entities: "list[Entity]"
    media: "list[Attachment]"
    visibility: Literal["close_friends", "followers", "friends", "public"]
    group_id: str | None
    hashtags: list[str]
    mentions: "list[UserCard]"
    user_tags: "list[TaggedUser]"
    location: "Location | None"
    like_count: int | None
    reactions: dict[str, int]
    comment_count: int
    share_count: int
    save_count: int
    has_liked: bool
    has_saved: bool
    has_shared: bool
    my_reaction: Literal["angry", "laugh", "like", "love", "sad", "wow"] | None
    comments_disabled: bool
    likes_hidden: bool
    created_at: str
    edited_at: str | None
    deleted_at: str | None
    audio_id: str | None
    play_count: int | None
    kind: str | None
    custom: dict[str, Any] | None
    repost_count: int
    repost_of_id: str | None
    repost_of: "Post | None"


class PostActivity(TypedDict):
    post_id: str
    counts: "PostCounts | None"
    comments: "list[Comment]"
    has_more: bool


class PostCounts(TypedDict):
    like_count: int | None
    reactions: dict[str, int]
    comment_count: int
    share_count: int
    save_count: int


class PostPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    posts: "list[Post]"


class PresenceList(TypedDict):
    presence: "list[PresenceState]"


class PresenceState(TypedDict):
    user_id: str
    status: Literal["offline", "online"]
    status_text: str | None
    last_seen_at: str | None


class Problem(TypedDict):
    code: Literal[
        "conflict",
        "forbidden",
        "internal",
        "invalid",
        "not_found",
        "rate_limited",
        "too_large",
        "unauthenticated",
        "unavailable",
    ]
    message: str
    field: NotRequired[str | None]
    retry_after: NotRequired[int | None]
    request_id: NotRequired[str | None]


class PushPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    pushes: "list[PushRecord]"
    devices: "list[RegisteredDevice]"


class PushRecord(TypedDict):
    notification_id: str
    notification_type: str | None
    device_id: str
    provider: str
    status: Literal["expired", "failed", "sent", "skipped", "waiting"]
    reason: str
    attempts: int
    queued_at: str
    sent_at: str | None


class PushSettings(TypedDict):
    providers: list[str]
    web_push_public_key: str | None


class QuietHours(TypedDict):
    start: str
    end: str
    time_zone: str


class Quote(TypedDict):
    message_id: str
    sender: "UserCard"
    text: str | None
    message_type: Literal["audio", "file", "image", "system", "text", "video"]
    expires_at: NotRequired[str | None]


class ReactionPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    reactions: "list[PersonsReaction]"


class ReaderPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    users: "list[UserCard]"


class Receipt(TypedDict):
    report_id: str


class Recounted(TypedDict):
    corrections: dict[str, int]


class RegisteredDevice(TypedDict):
    device_id: str
    platform: Literal["android", "ios", "web"]
    login_id: str
    tokens: dict[
        Literal["apns_token", "fcm_installation_id", "fcm_token", "voip_token", "web_push"],
        Literal["active", "disabled"],
    ]
    apns_environment: Literal["production", "sandbox"] | None
    push_provider: str | None
    app_version: str | None
    localized: bool
    app: str | None
    created_at: str
    last_seen_at: str


class Relationship(TypedDict):
    relationship: Literal["blocked", "follower", "following", "mutual", "none", "self"]
    pending_outgoing: bool
    pending_incoming: bool
    friend_request_outgoing: bool
    friend_request_incoming: bool
    muting: bool
    close_friend: bool


class Report(TypedDict):
    report_id: str
    status: Literal["dismissed", "handled", "open", "removed"]
    reporter: "UserCard"
    subject: "UserCard"
    target_type: Literal["comment", "message", "post", "story", "user"]
    target_id: str
    reason: Literal[
        "harassment", "hate", "illegal", "impersonation", "other", "self_harm", "sexual", "spam", "violence"
    ]
    details: str | None
    text: str | None
    custom: dict[str, Any] | None
    media: "list[Attachment]"
    note: str | None
    resolved_by: str | None
    created_at: str
    resolved_at: str | None


class ReportPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    reports: "list[Report]"


class SentNotification(TypedDict):
    notification_id: str | None
    broadcast_id: str | None


class ServerInfo(TypedDict):
    closed_operations: list[str]


class Signal(TypedDict):
    call_id: str
    from_user_id: str
    session_id: str
    description: NotRequired["Description"]
    candidate: NotRequired["Candidate | None"]


class SignedIn(TypedDict):
    user: "User"
    token: str
    login_id: str
    device_proof: str


class Stats(TypedDict):
    days: "list[DayStats]"


class Stay(TypedDict):
    joined_at: str
    left_at: str | None


class Sticker(TypedDict):
    type: Literal["poll", "text"]
    text: NotRequired[str | None]
    question: NotRequired[str | None]
    options: NotRequired[list[str] | None]
    votes: NotRequired[list[int] | None]
    my_vote: NotRequired[int | None]
    x: NotRequired[float | None]
    y: NotRequired[float | None]


class Story(TypedDict):
    story_id: str
    user: "UserCard"
    status: Literal["processing", "published"]
    media_id: str
    media_type: Literal["audio", "file", "image", "video"] | None
    media_url: str | None
    media: "Attachment | None"
    visibility: Literal["close_friends", "followers", "friends", "public"]
    stickers: "list[Sticker]"
    mentions: "list[UserCard]"
    has_viewed: bool
    view_count: int | None
    is_archived: bool | None
    created_at: str
    expires_at: str


class StoryPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    user: "UserCard"
    stories: "list[Story]"


class StoryViewer(TypedDict):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool
    deleted: NotRequired[bool]
    view_count: int
    first_viewed_at: str
    last_viewed_at: str
    votes: dict[str, int]


class SubscriptionKeys(TypedDict):
    p256dh: str
    auth: str


class Synced(TypedDict):
    next_cursor: str | None
    has_more: bool
    epoch: str
    chats: "list[SyncedChat]"
    left_chat_ids: list[str]
    calls: "list[CallState]"
    unread_notifications: int
    server_time: str


class SyncedChat(TypedDict):
    chat: "Chat"
    entries: "list[ChatEntry]"
    has_more: bool
    reset: bool


class SystemEvent(TypedDict):
    title: NotRequired[str | None]
    avatar_url: NotRequired[str | None]
    member_count: NotRequired[int]
    admins_only: NotRequired[bool]
    blocked: NotRequired[bool]
    requested_of: NotRequired[str | None]
    disappear_seconds: NotRequired[int]
    history: NotRequired[Literal["all", "joined"]]
    roles: NotRequired[dict[str, Literal["admin", "member"]]]
    event: Literal[
        "call",
        "created",
        "member_joined",
        "member_left",
        "member_removed",
        "members_added",
        "message_pinned",
        "notice",
        "role_changed",
        "settings_changed",
    ]
    users: "list[UserCard]"
    call: NotRequired["CallSummary | None"]


class TagUser(TypedDict):
    user_id: str
    x: NotRequired[float | None]
    y: NotRequired[float | None]


class TaggedUser(TypedDict):
    user: "UserCard"
    x: float | None
    y: float | None


class Tally(TypedDict):
    created: int
    existing: int


class Topic(TypedDict):
    topic_id: str
    display_name: str
    post_count: int


class TopicPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    topic: "Topic"
    items: "list[ExploreItem]"


class Translation(TypedDict):
    title: NotRequired[str | None]
    text: str


class Tray(TypedDict):
    tray: "list[TrayItem]"
    own_story: "OwnStories"


class TrayItem(TypedDict):
    user: "UserCard"
    has_unseen: bool
    latest_story_at: str
    story_count: int
    score: float
    prediction: float


class Typing(TypedDict):
    chat_id: str
    user: "UserCard"
    typing: bool


class UndoneComment(TypedDict):
    comment_id: str
    post_id: str
    parent_comment_id: str | None
    user: "UserCard | None"
    text: str | None
    entities: "list[Entity]"
    mentions: "list[UserCard]"
    like_count: int
    reactions: dict[str, int]
    reply_count: int
    has_liked: bool
    my_reaction: Literal["angry", "laugh", "like", "love", "sad", "wow"] | None
    created_at: str
    edited_at: str | None
    deleted_at: str | None
    hidden: bool


class UndonePost(TypedDict):
    post_id: str
    user: "UserCard"
    post_type: Literal["carousel", "photo", "reel", "text", "video"]
    caption: str | None
    entities: "list[Entity]"
    media: "list[Attachment]"
    visibility: Literal["close_friends", "followers", "friends", "public"]
    group_id: str | None
    hashtags: list[str]
    mentions: "list[UserCard]"
    user_tags: "list[TaggedUser]"
    location: "Location | None"
    like_count: int | None
    reactions: dict[str, int]
    comment_count: int
    share_count: int
    save_count: int
    has_liked: bool
    has_saved: bool
    has_shared: bool
    my_reaction: Literal["angry", "laugh", "like", "love", "sad", "wow"] | None
    comments_disabled: bool
    likes_hidden: bool
    created_at: str
    edited_at: str | None
    deleted_at: str | None
    audio_id: str | None
    play_count: int | None
    kind: str | None
    custom: dict[str, Any] | None
    repost_count: int
    repost_of_id: str | None
    repost_of: "Post | None"
    hidden: bool


class UnreadCounts(TypedDict):
    unread_count: int
    badge: int


class Upload(TypedDict):
    media_id: str
    upload_id: str
    status: Literal["completed", "failed", "processing", "uploading"]
    failure: str | None
    estimated_completion_seconds: int
    processing_time_ms: int | None
    size_bytes: int
    sha256: str | None
    file_name: str | None
    attachment: "Attachment | None"
    media_url: str | None
    thumbnail_url: str | None
    thumbhash: str | None
    width: int | None
    height: int | None
    renditions: list[str]
    attached_to: "Holder | None"
    post_id: str | None
    story_id: str | None
    created_at: str
    expires_at: str | None


class UploadPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    uploads: "list[Upload]"
    used_bytes: int
    quota_bytes: int | None


class User(TypedDict):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool
    deleted: NotRequired[bool]
    bio: str | None
    bio_entities: "list[Entity]"
    city: str | None
    age: int | None
    visibility: Literal["friends-only", "private", "public"]
    is_private: bool
    followers_count: int
    following_count: int
    friends_count: int
    posts_count: int
    is_bot: bool
    custom: dict[str, Any] | None
    external_id: NotRequired[str | None]
    locale: NotRequired[str | None]
    phone: NotRequired[str | None]
    email: NotRequired[str | None]
    birth_date: NotRequired[str | None]
    follow_approval_required: NotRequired[bool]
    followers_visible: NotRequired[Literal["followers", "private", "public"]]
    following_visible: NotRequired[Literal["followers", "private", "public"]]
    status_text: NotRequired[str | None]
    presence_hidden: NotRequired[bool]
    personalised: NotRequired[bool]
    findable_by_phone: NotRequired[bool]
    messages_from: NotRequired[Literal["everyone", "followed", "requests"]]
    calls_from: NotRequired[Literal["everyone", "followed", "nobody"]]
    phone_verified: NotRequired[bool]
    email_verified: NotRequired[bool]
    has_password: NotRequired[bool]
    role: NotRequired[Literal["admin", "moderator"] | None]


class UserCard(TypedDict):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool
    deleted: NotRequired[bool]


class UserPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    users: "list[User]"


class UserStanding(TypedDict):
    user_id: str
    standing: Literal["active", "banned", "suspended"]
    until: str | None


class Verified(TypedDict):
    channel: Literal["email", "phone"]
    address: str


class ViewerPage(TypedDict):
    next_cursor: str | None
    has_more: bool
    users: "list[StoryViewer]"


class WebPushSubscription(TypedDict):
    endpoint: str
    keys: "SubscriptionKeys"


class Why(TypedDict):
    cause: Literal["author", "interests", "other", "relationship", "similar_author", "similar_people", "trending"]
    text: str
    predictions: dict[str, float]
    freshness: float
    boost: float


class AdminAuditListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class AdminCallListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class AdminChatCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    chat_type: Literal["group", "private"]
    member_ids: NotRequired[list[str]]
    title: NotRequired[str | None]
    history: NotRequired[Literal["all", "joined"] | None]
    custom: NotRequired[dict[str, Any] | None]
    external_id: NotRequired[str | None]
    admin_ids: NotRequired[list[str]]


class AdminChatDeleteInput(TypedDict):
    chat_id: str


class AdminChatGetInput(TypedDict):
    chat_id: str


class AdminChatListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    user_id: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class AdminChatMemberAddInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    chat_id: str
    user_ids: list[str]


class AdminChatMemberListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str
    role: NotRequired[Literal["admin", "member"] | None]


class AdminChatMemberRemoveInput(TypedDict):
    chat_id: str
    user_id: str


class AdminChatMemberUpdateInput(TypedDict):
    chat_id: str
    user_id: str
    role: Literal["admin", "member"]


class AdminChatUpdateInput(TypedDict):
    chat_id: str
    title: NotRequired[str | None]
    admins_only: NotRequired[bool]
    disappear_seconds: NotRequired[int | None]
    history: NotRequired[Literal["all", "joined"]]
    custom: NotRequired[dict[str, Any] | None]
    external_id: NotRequired[str]


class AdminImportInput(TypedDict):
    day_first: NotRequired[bool | None]
    dry_run: NotRequired[bool]
    allow_older: NotRequired[bool]


class AdminJobListFailedInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class AdminJobRetryInput(TypedDict):
    job_id: str


class AdminMessageDeleteInput(TypedDict):
    chat_id: str
    message_id: str


class AdminMessageListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str
    before_seq: NotRequired[int | None]
    after_seq: NotRequired[int | None]
    custom: NotRequired[dict[str, Any] | None]


class AdminMessageSendInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    chat_id: str
    text: str
    custom: NotRequired[dict[str, Any] | None]
    notify: NotRequired[bool]


class AdminMessageUpdateInput(TypedDict):
    chat_id: str
    message_id: str
    text: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class AdminNotificationSendInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    user_id: NotRequired[str | None]
    user_ids: NotRequired[list[str] | None]
    chat_id: NotRequired[str | None]
    notification_type: NotRequired[
        Literal[
            "comment",
            "custom",
            "follow",
            "follow_approved",
            "follow_request",
            "friend_accept",
            "friend_request",
            "like",
            "mention",
            "tag",
        ]
    ]
    actor_id: NotRequired[str | None]
    entity_type: NotRequired[str | None]
    entity_id: NotRequired[str | None]
    text: NotRequired[str | None]
    meta: NotRequired[dict[str, Any] | None]
    title: NotRequired[str | None]
    url: NotRequired[str | None]
    category: NotRequired[str | None]
    send_at: NotRequired[str | None]
    expires_at: NotRequired[str | None]
    translations: NotRequired["dict[str, Translation] | None"]


class AdminNotificationWithdrawInput(TypedDict):
    broadcast_id: str


class AdminStatsInput(TypedDict):
    days: NotRequired[int]


class AdminUserCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    username: NotRequired[str | None]
    phone: NotRequired[str | None]
    email: NotRequired[str | None]
    region: NotRequired[str | None]
    display_name: NotRequired[str | None]
    device_name: NotRequired[str | None]
    external_id: NotRequired[str | None]
    locale: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    is_bot: NotRequired[bool | None]
    profile_pic_url: NotRequired[str | None]
    phone_verified: NotRequired[bool | None]
    email_verified: NotRequired[bool | None]


class AdminUserDeleteInput(TypedDict):
    user_id: str


class AdminUserGetInput(TypedDict):
    user_id: str


class AdminUserListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    login: NotRequired[str | None]
    external_id: NotRequired[str | None]
    query: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class AdminUserLoginInput(TypedDict):
    user_id: str
    device_name: NotRequired[str | None]


class AdminUserLogoutInput(TypedDict):
    user_id: str


class AdminUserPushListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    user_id: str


class AdminUserRecountInput(TypedDict):
    user_id: str


class AdminUserUpdateInput(TypedDict):
    username: NotRequired[str]
    display_name: NotRequired[str | None]
    bio: NotRequired[str | None]
    city: NotRequired[str | None]
    birth_date: NotRequired[str | None]
    visibility: NotRequired[Literal["friends-only", "private", "public"]]
    follow_approval_required: NotRequired[bool]
    followers_visible: NotRequired[Literal["followers", "private", "public"]]
    following_visible: NotRequired[Literal["followers", "private", "public"]]
    status_text: NotRequired[str | None]
    presence_hidden: NotRequired[bool]
    personalised: NotRequired[bool]
    findable_by_phone: NotRequired[bool]
    messages_from: NotRequired[Literal["everyone", "followed", "requests"]]
    calls_from: NotRequired[Literal["everyone", "followed", "nobody"]]
    locale: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    user_id: str
    is_verified: NotRequired[bool]
    is_bot: NotRequired[bool]
    profile_pic_url: NotRequired[str | None]
    role: NotRequired[Literal["admin", "moderator"] | None]
    external_id: NotRequired[str | None]
    phone: NotRequired[str | None]
    email: NotRequired[str | None]
    phone_verified: NotRequired[bool]
    email_verified: NotRequired[bool]
    password: NotRequired[str]


class AuthExchangeInput(TypedDict):
    jwt: str
    device_name: NotRequired[str | None]


class AuthFileTokenInput(TypedDict):
    pass


class AuthLoginInput(TypedDict):
    login: str
    password: str
    region: NotRequired[str | None]
    device_name: NotRequired[str | None]
    device_proofs: NotRequired[list[str]]


class AuthLoginListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class AuthLoginRevokeInput(TypedDict):
    login_id: str


class AuthLogoutInput(TypedDict):
    everywhere: NotRequired[bool]


class AuthPasswordChangeInput(TypedDict):
    current_password: str
    new_password: str


class AuthRegisterInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    username: NotRequired[str | None]
    phone: NotRequired[str | None]
    email: NotRequired[str | None]
    region: NotRequired[str | None]
    display_name: NotRequired[str | None]
    device_name: NotRequired[str | None]
    password: str


class AuthResetConfirmInput(TypedDict):
    login: str
    region: NotRequired[str | None]
    code: str
    new_password: str


class AuthResetStartInput(TypedDict):
    login: str
    region: NotRequired[str | None]


class AuthVerificationConfirmInput(TypedDict):
    channel: Literal["email", "phone"]
    code: str


class AuthVerificationStartInput(TypedDict):
    channel: Literal["email", "phone"]
    address: NotRequired[str | None]
    region: NotRequired[str | None]
    password: NotRequired[str | None]


class BlockedListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class CallDeclineInput(TypedDict):
    call_id: str


class CallGetInput(TypedDict):
    call_id: str


class CallIceServersInput(TypedDict):
    pass


class CallLeaveInput(TypedDict):
    call_id: str


class CallListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: NotRequired[str | None]


class CallMediaInput(TypedDict):
    call_id: str
    muted: NotRequired[bool | None]
    camera_on: NotRequired[bool | None]
    screen_sharing: NotRequired[bool | None]


class ChatAvatarDeleteInput(TypedDict):
    chat_id: str


class ChatAvatarPutInput(TypedDict):
    chat_id: str
    media_id: str


class ChatCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    chat_type: Literal["group", "private"]
    member_ids: NotRequired[list[str]]
    title: NotRequired[str | None]
    history: NotRequired[Literal["all", "joined"] | None]
    custom: NotRequired[dict[str, Any] | None]


class ChatDeliveredInput(TypedDict):
    chat_id: str
    seq: int


class ChatDeliveredManyInput(TypedDict):
    chats: dict[str, int]


class ChatGetInput(TypedDict):
    chat_id: str


class ChatInviteCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    chat_id: str
    expires_in_seconds: NotRequired[int]


class ChatInviteGetInput(TypedDict):
    code: str


class ChatInviteJoinInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    code: str


class ChatInviteListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str


class ChatInviteRevokeInput(TypedDict):
    chat_id: str
    invite_id: str


class ChatListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_type: NotRequired[Literal["group", "private"] | None]
    unread: NotRequired[bool | None]
    archived: NotRequired[bool]
    requests: NotRequired[bool]
    unread_first: NotRequired[bool]
    custom: NotRequired[dict[str, Any] | None]


class ChatMemberAddInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    chat_id: str
    user_ids: list[str]


class ChatMemberListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str
    role: NotRequired[Literal["admin", "member"] | None]


class ChatMemberRemoveInput(TypedDict):
    chat_id: str
    user_id: str


class ChatMemberUpdateInput(TypedDict):
    chat_id: str
    user_id: str
    role: Literal["admin", "member"]


class ChatReadInput(TypedDict):
    chat_id: str
    seq: int


class ChatRequestAcceptInput(TypedDict):
    chat_id: str


class ChatRequestDeclineInput(TypedDict):
    chat_id: str


class ChatStateUpdateInput(TypedDict):
    chat_id: str
    pinned: NotRequired[bool]
    archived: NotRequired[bool]
    muted_until: NotRequired[str | None]
    draft: NotRequired[str | None]


class ChatTypingInput(TypedDict):
    chat_id: str
    typing: NotRequired[bool]


class ChatUpdateInput(TypedDict):
    chat_id: str
    title: NotRequired[str | None]
    admins_only: NotRequired[bool]
    disappear_seconds: NotRequired[int | None]
    history: NotRequired[Literal["all", "joined"]]
    custom: NotRequired[dict[str, Any] | None]


class CloseFriendAddInput(TypedDict):
    user_id: str


class CloseFriendListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class CloseFriendRemoveInput(TypedDict):
    user_id: str


class CommentCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    post_id: str
    text: str
    parent_comment_id: NotRequired[str | None]


class CommentDeleteInput(TypedDict):
    post_id: str
    comment_id: str


class CommentLikeInput(TypedDict):
    post_id: str
    comment_id: str
    reaction_type: NotRequired[Literal["angry", "laugh", "like", "love", "sad", "wow"]]


class CommentLikeListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    post_id: str
    comment_id: str


class CommentListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    post_id: str
    parent_comment_id: NotRequired[str | None]
    flat: NotRequired[bool]
    order: NotRequired[Literal["newest", "oldest"] | None]


class CommentOwnListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class CommentUnlikeInput(TypedDict):
    post_id: str
    comment_id: str


class CommentUpdateInput(TypedDict):
    post_id: str
    comment_id: str
    text: str


class ContactFindInput(TypedDict):
    phones: list[str]
    region: NotRequired[str | None]


class DeviceDeleteInput(TypedDict):
    device_id: str


class DeviceListInput(TypedDict):
    pass


class DevicePushSettingsInput(TypedDict):
    pass


class DevicePutInput(TypedDict):
    device_id: str
    platform: Literal["android", "ios", "web"]
    fcm_token: NotRequired[str | None]
    fcm_installation_id: NotRequired[str | None]
    apns_token: NotRequired[str | None]
    voip_token: NotRequired[str | None]
    apns_environment: NotRequired[Literal["development", "production", "sandbox"] | None]
    web_push: NotRequired["WebPushSubscription | None"]
    app_version: NotRequired[str | None]
    localized: NotRequired[bool | None]
    app: NotRequired[str | None]


class EngagementReportInput(TypedDict):
    events: "list[EngagementEvent]"


class ExploreGetInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class ExploreTopicGetInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    topic_id: str


class FeedFollowingInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class FeedGetInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    ranking: NotRequired[Literal["engagement", "latest", "predicted"]]


class FeedGroupsInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class FollowRequestApproveInput(TypedDict):
    user_id: str


class FollowRequestListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    direction: NotRequired[Literal["incoming", "outgoing"]]


class FollowRequestRejectInput(TypedDict):
    user_id: str


class FollowerListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    user_id: str


class FollowerRemoveInput(TypedDict):
    user_id: str


class FollowingListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    user_id: str


class FriendListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    user_id: str


class FriendRequestAcceptInput(TypedDict):
    user_id: str


class FriendRequestCancelInput(TypedDict):
    user_id: str


class FriendRequestListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    direction: NotRequired[Literal["incoming", "outgoing"]]


class FriendRequestRejectInput(TypedDict):
    user_id: str


class FriendRequestSendInput(TypedDict):
    user_id: str
    idempotency_key: NotRequired[str | None]


class HashtagGetInput(TypedDict):
    tag: str


class HashtagPostListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    tag: str


class HashtagSearchInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    query: str


class HighlightCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    title: str
    story_ids: list[str]


class HighlightDeleteInput(TypedDict):
    highlight_id: str


class HighlightGetInput(TypedDict):
    highlight_id: str
    cursor: NotRequired[str | None]


class HighlightListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    user_id: str


class HighlightUpdateInput(TypedDict):
    highlight_id: str
    title: NotRequired[str]
    story_ids: NotRequired[list[str]]


class LocationCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    name: str
    latitude: NotRequired[float | None]
    longitude: NotRequired[float | None]
    address: NotRequired[str | None]
    unlisted: NotRequired[bool | None]


class LocationGetInput(TypedDict):
    location_id: str


class LocationPostListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    location_id: str


class LocationSearchInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    query: str


class MediaDeleteInput(TypedDict):
    media_id: str


class MediaListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class MediaStatusInput(TypedDict):
    media_id: str


class MediaUploadInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    filter: NotRequired[Literal["cool", "fade", "mono", "sepia", "vivid", "warm"] | None]
    sha256: NotRequired[str | None]
    as_file: NotRequired[bool]
    caption: NotRequired[str | None]
    location_id: NotRequired[str | None]
    user_tags: NotRequired["list[TagUser]"]
    hashtags: NotRequired[list[str]]
    visibility: NotRequired[Literal["close-friends", "close_friends", "followers", "friends", "public"] | None]


class MessageDeleteInput(TypedDict):
    chat_id: str
    message_id: str


class MessageEditInput(TypedDict):
    chat_id: str
    message_id: str
    text: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    mention_ids: NotRequired[list[str] | None]
    mentions_from_text: NotRequired[bool]


class MessageForwardInput(TypedDict):
    chat_id: str
    client_id: NotRequired[str | None]
    idempotency_key: NotRequired[str | None]
    from_chat_id: str
    message_id: str


class MessageGetInput(TypedDict):
    chat_id: str
    message_id: str


class MessageListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str
    before_seq: NotRequired[int | None]
    after_seq: NotRequired[int | None]
    custom: NotRequired[dict[str, Any] | None]


class MessageMediaListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str
    type: NotRequired[Literal["audio", "file", "image", "video"] | None]


class MessagePinInput(TypedDict):
    chat_id: str
    message_id: str


class MessageReactInput(TypedDict):
    chat_id: str
    message_id: str
    emoji: str


class MessageReactionListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str
    message_id: str


class MessageReaderListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    chat_id: str
    message_id: str


class MessageSearchInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    query: str
    chat_id: NotRequired[str | None]


class MessageSendInput(TypedDict):
    chat_id: str
    client_id: NotRequired[str | None]
    idempotency_key: NotRequired[str | None]
    text: NotRequired[str | None]
    attachment_ids: NotRequired[list[str] | None]
    reply_to_id: NotRequired[str | None]
    mention_ids: NotRequired[list[str] | None]
    mentions_from_text: NotRequired[bool]
    custom: NotRequired[dict[str, Any] | None]
    read_seq: NotRequired[int | None]


class MessageSentListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class MessageUnpinInput(TypedDict):
    chat_id: str
    message_id: str


class MessageUnreactInput(TypedDict):
    chat_id: str
    message_id: str


class ModerationRemoveInput(TypedDict):
    target_type: Literal["comment", "message", "post", "story", "user"]
    target_id: str
    note: NotRequired[str | None]


class ModerationReportListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    status: NotRequired[Literal["dismissed", "handled", "open", "removed"]]


class ModerationReportResolveInput(TypedDict):
    report_id: str
    action: Literal["dismiss", "handled", "remove"]
    note: NotRequired[str | None]


class ModerationStandingGetInput(TypedDict):
    user_id: str


class ModerationStandingPutInput(TypedDict):
    user_id: str
    standing: Literal["active", "banned", "suspended"]
    until: NotRequired[str | None]
    note: NotRequired[str | None]


class ModerationWordListInput(TypedDict):
    pass


class ModerationWordPutInput(TypedDict):
    words: list[str]


class MutedListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class NotificationAckInput(TypedDict):
    notification_ids: NotRequired[list[str] | None]
    all: NotRequired[bool]
    versions: NotRequired[dict[str, int]]


class NotificationCountInput(TypedDict):
    pass


class NotificationDeliveryInput(TypedDict):
    notification_id: str


class NotificationListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    unread: NotRequired[bool | None]
    notification_type: NotRequired[
        Literal[
            "call_cancelled",
            "call_incoming",
            "call_missed",
            "comment",
            "custom",
            "follow",
            "follow_approved",
            "follow_request",
            "friend_accept",
            "friend_request",
            "like",
            "mention",
            "message",
            "tag",
        ]
        | None
    ]


class NotificationPreferencesGetInput(TypedDict):
    pass


class NotificationPreferencesUpdateInput(TypedDict):
    push: NotRequired[dict[str, bool]]
    categories: NotRequired[dict[str, bool]]
    show_previews: NotRequired[bool]
    mentions_in_muted_chats: NotRequired[bool]
    badge_counts_muted_chats: NotRequired[bool]
    quiet_hours: NotRequired["QuietHours | None"]
    calls_in_quiet_hours: NotRequired[bool]


class NotificationReadInput(TypedDict):
    notification_ids: NotRequired[list[str] | None]
    all: NotRequired[bool]


class PostCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    caption: NotRequired[str | None]
    attachment_ids: NotRequired[list[str]]
    post_type: NotRequired[Literal["reel"] | None]
    audio_id: NotRequired[str | None]
    visibility: NotRequired[Literal["close-friends", "close_friends", "followers", "friends", "public"]]
    group_id: NotRequired[str | None]
    location_id: NotRequired[str | None]
    user_tags: NotRequired["list[TagUser]"]
    comments_disabled: NotRequired[bool]
    likes_hidden: NotRequired[bool]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    repost_of_id: NotRequired[str | None]


class PostDeleteInput(TypedDict):
    post_id: str
    forever: NotRequired[bool]


class PostDeletedListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class PostDismissInput(TypedDict):
    post_id: str


class PostGetInput(TypedDict):
    post_id: str


class PostGroupListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    chat_id: str


class PostLikeInput(TypedDict):
    post_id: str
    reaction_type: NotRequired[Literal["angry", "laugh", "like", "love", "sad", "wow"]]


class PostLikeListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    post_id: str


class PostListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    user_id: str


class PostPlayInput(TypedDict):
    post_id: str


class PostPublicListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class PostRestoreInput(TypedDict):
    post_id: str


class PostSaveInput(TypedDict):
    post_id: str


class PostSavedListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class PostShareInput(TypedDict):
    post_id: str


class PostSharedListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class PostUndismissInput(TypedDict):
    post_id: str


class PostUnlikeInput(TypedDict):
    post_id: str


class PostUnsaveInput(TypedDict):
    post_id: str


class PostUnshareInput(TypedDict):
    post_id: str


class PostUpdateInput(TypedDict):
    post_id: str
    caption: NotRequired[str | None]
    visibility: NotRequired[Literal["close-friends", "close_friends", "followers", "friends", "public"]]
    location_id: NotRequired[str | None]
    user_tags: NotRequired["list[TagUser]"]
    comments_disabled: NotRequired[bool]
    likes_hidden: NotRequired[bool]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    repost_of_id: NotRequired[str | None]


class PresenceGetInput(TypedDict):
    user_ids: list[str]


class ReactionOwnListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class ReelListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    kind: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]
    audio_id: NotRequired[str | None]


class ReportCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    target_type: Literal["comment", "message", "post", "story", "user"]
    target_id: str
    reason: Literal[
        "harassment", "hate", "illegal", "impersonation", "other", "self_harm", "sexual", "spam", "violence"
    ]
    details: NotRequired[str | None]


class ServerGetInput(TypedDict):
    pass


class StoryArchiveInput(TypedDict):
    story_id: str


class StoryArchiveListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class StoryCreateInput(TypedDict):
    idempotency_key: NotRequired[str | None]
    filter: NotRequired[Literal["cool", "fade", "mono", "sepia", "vivid", "warm"] | None]
    sha256: NotRequired[str | None]
    media_id: NotRequired[str | None]
    visibility: NotRequired[Literal["close-friends", "close_friends", "followers", "friends", "public"]]
    stickers: NotRequired["list[AddSticker]"]
    mentions: NotRequired[list[str]]
    archive: NotRequired[bool]


class StoryDeleteInput(TypedDict):
    story_id: str


class StoryGetInput(TypedDict):
    story_id: str


class StoryListInput(TypedDict):
    user_id: str
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class StoryReplyInput(TypedDict):
    story_id: str
    text: str
    client_id: NotRequired[str | None]
    idempotency_key: NotRequired[str | None]


class StoryTrayInput(TypedDict):
    pass


class StoryUnarchiveInput(TypedDict):
    story_id: str


class StoryViewInput(TypedDict):
    story_id: str


class StoryViewerListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    story_id: str


class StoryVoteInput(TypedDict):
    story_id: str
    option: int
    sticker: NotRequired[int | None]


class SyncInput(TypedDict):
    chats: NotRequired[dict[str, int]]
    epoch: NotRequired[str | None]
    only: NotRequired[bool]
    cursor: NotRequired[str | None]


class UserAvatarDeleteInput(TypedDict):
    pass


class UserAvatarPutInput(TypedDict):
    media_id: str


class UserBlockInput(TypedDict):
    user_id: str
    idempotency_key: NotRequired[str | None]
    reason: NotRequired[str | None]


class UserDeleteInput(TypedDict):
    password: NotRequired[str | None]


class UserFollowInput(TypedDict):
    user_id: str
    idempotency_key: NotRequired[str | None]


class UserGetInput(TypedDict):
    user_id: str


class UserLookupInput(TypedDict):
    username: str


class UserMuteInput(TypedDict):
    user_id: str


class UserMutualListInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    user_id: str


class UserPopularInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class UserRelationshipInput(TypedDict):
    user_id: str


class UserSearchInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]
    query: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


class UserSuggestionsInput(TypedDict):
    cursor: NotRequired[str | None]
    limit: NotRequired[int]


class UserUnblockInput(TypedDict):
    user_id: str


class UserUnfollowInput(TypedDict):
    user_id: str


class UserUnmuteInput(TypedDict):
    user_id: str


class UserUpdateInput(TypedDict):
    username: NotRequired[str]
    display_name: NotRequired[str | None]
    bio: NotRequired[str | None]
    city: NotRequired[str | None]
    birth_date: NotRequired[str | None]
    visibility: NotRequired[Literal["friends-only", "private", "public"]]
    follow_approval_required: NotRequired[bool]
    followers_visible: NotRequired[Literal["followers", "private", "public"]]
    following_visible: NotRequired[Literal["followers", "private", "public"]]
    status_text: NotRequired[str | None]
    presence_hidden: NotRequired[bool]
    personalised: NotRequired[bool]
    findable_by_phone: NotRequired[bool]
    messages_from: NotRequired[Literal["everyone", "followed", "requests"]]
    calls_from: NotRequired[Literal["everyone", "followed", "nobody"]]
    locale: NotRequired[str | None]
    custom: NotRequired[dict[str, Any] | None]


Event = (
    tuple[Literal["call.signal"], Signal]
    | tuple[Literal["call.state"], CallState]
    | tuple[Literal["chat.entry"], ChatEntry]
    | tuple[Literal["chat.marks"], ChatMarks]
    | tuple[Literal["chat.state"], Chat]
    | tuple[Literal["chat.typing"], Typing]
    | tuple[Literal["feed.new"], NewPost]
    | tuple[Literal["login.ended"], LoginEnded]
    | tuple[Literal["media.state"], Upload]
    | tuple[Literal["notification"], Notification]
    | tuple[Literal["notification.state"], NotificationState]
    | tuple[Literal["post.activity"], PostActivity]
    | tuple[Literal["presence"], PresenceState]
    | tuple[Literal["resync"], Empty]
    | tuple[Literal["story.new"], NewStory]
)
