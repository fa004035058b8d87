// Written by scripts/generate-types from the server's operation table. Do not edit.

export interface AddSticker {
  type: "poll" | "text";
  text?: string | null;
  question?: string | null;
  options?: string[];
  x?: number | null;
  y?: number | null;
}

export interface AdminChat {
  chat_id: string;
  chat_type: "group" | "private";
  title: string | null;
  avatar_url: string | null;
  peer: UserCard | null;
  member_count: number;
  first_seq: number;
  joined_seq: number;
  head_seq: number;
  read_seq: number;
  delivered_seq: number;
  unread_count: number;
  unread_mentions: number;
  others_read_seq: number | null;
  others_delivered_seq: number | null;
  last_message: Message | null;
  last_activity_at: string;
  role: "admin" | "member";
  admins_only: boolean;
  blocked: boolean;
  requested_of: string | null;
  disappear_seconds: number;
  pinned_message_ids: string[];
  muted_until: string | null;
  pinned: boolean;
  archived: boolean;
  draft: string | null;
  state_version: number;
  history: "all" | "joined";
  managed: boolean;
  external_id: string | null;
  custom: Record<string, unknown> | null;
  peer_ids: string[] | null;
  message_count: number;
}

export interface Attachment {
  media_id: string;
  type: "audio" | "file" | "image" | "video";
  url: string;
  preview_url: string | null;
  thumbnail_url: string | null;
  manifest_url: string | null;
  thumbhash: string | null;
  width: number | null;
  height: number | null;
  duration_ms: number | null;
  waveform: number[] | null;
  codec: string | null;
  mime_type: string;
  size_bytes: number;
  sha256: string;
  file_name: string | null;
}

export interface AuditEntry {
  audit_id: string;
  actor_id: string | null;
  as_user_id: string | null;
  address: string;
  operation: string;
  fields: Record<string, string>;
  outcome: string;
  at: string;
  request_id: string | null;
}

export interface AuditPage {
  next_cursor: string | null;
  has_more: boolean;
  entries: AuditEntry[];
}

export interface CallPage {
  next_cursor: string | null;
  has_more: boolean;
  calls: CallState[];
}

export interface CallState {
  call_id: string;
  chat_id: string;
  initiator_id: string;
  call_type: "audio" | "video";
  status: "active" | "declined" | "ended" | "missed" | "ringing";
  participants: Participant[];
  started_at: string;
  ring_expires_at: string;
  answered_at: string | null;
  ended_at: string | null;
  end_reason: "busy" | "cancelled" | "declined" | "disconnected" | "hangup" | "removed" | "timeout" | null;
  duration_seconds: number | null;
  version: number;
}

export interface CallSummary {
  call_id: string;
  call_type: "audio" | "video";
  status: "active" | "declined" | "ended" | "missed" | "ringing";
  end_reason: "busy" | "cancelled" | "declined" | "disconnected" | "hangup" | "removed" | "timeout";
  duration_seconds: number | null;
}

export interface Candidate {
  candidate: string;
  sdpMid?: string | null;
  sdpMLineIndex?: number | null;
  usernameFragment?: string | null;
}

export interface Chat {
  chat_id: string;
  chat_type: "group" | "private";
  title: string | null;
  avatar_url: string | null;
  peer: UserCard | null;
  member_count: number;
  first_seq: number;
  joined_seq: number;
  head_seq: number;
  read_seq: number;
  delivered_seq: number;
  unread_count: number;
  unread_mentions: number;
  others_read_seq: number | null;
  others_delivered_seq: number | null;
  last_message: Message | null;
  last_activity_at: string;
  role: "admin" | "member";
  admins_only: boolean;
  blocked: boolean;
  requested_of: string | null;
  disappear_seconds: number;
  pinned_message_ids: string[];
  muted_until: string | null;
  pinned: boolean;
  archived: boolean;
  draft: string | null;
  state_version: number;
  history: "all" | "joined";
  managed: boolean;
  external_id: string | null;
  custom: Record<string, unknown> | null;
}

export interface ChatEntry {
  title?: string | null;
  avatar_url?: string | null;
  member_count?: number;
  admins_only?: boolean;
  blocked?: boolean;
  requested_of?: string | null;
  disappear_seconds?: number;
  history?: "all" | "joined";
  roles?: Record<string, "admin" | "member">;
  chat_id: string;
  seq: number;
  kind: "chat" | "delete" | "edit" | "members" | "message" | "reaction" | "skip";
  message?: Message;
  actor?: UserCard;
  emoji?: string | null;
  added?: UserCard[];
  added_count?: number;
  removed?: UserCard[];
  pinned_message_ids?: string[];
  system?: Message;
  custom?: Record<string, unknown> | null;
  external_id?: string | null;
  managed?: boolean;
}

export interface ChatMarks {
  chat_id: string;
  marks: MemberMarks[];
}

export interface ChatPage {
  next_cursor: string | null;
  has_more: boolean;
  chats: Chat[];
  unread_total: number;
}

export interface ChatSummary {
  chat_id: string;
  chat_type: "group" | "private";
  title: string | null;
  peer_ids: string[] | null;
  member_count: number;
  message_count: number;
  last_activity_at: string;
  history: "all" | "joined";
  managed: boolean;
  external_id: string | null;
  custom: Record<string, unknown> | null;
}

export interface ChatSummaryPage {
  next_cursor: string | null;
  has_more: boolean;
  chats: ChatSummary[];
}

export interface Comment {
  comment_id: string;
  post_id: string;
  parent_comment_id: string | null;
  user: UserCard | null;
  text: string | null;
  entities: Entity[];
  mentions: UserCard[];
  like_count: number;
  reactions: Record<string, number>;
  reply_count: number;
  has_liked: boolean;
  my_reaction: "angry" | "laugh" | "like" | "love" | "sad" | "wow" | null;
  created_at: string;
  edited_at: string | null;
  deleted_at: string | null;
}

export interface CommentPage {
  next_cursor: string | null;
  has_more: boolean;
  comments: Comment[];
}

export interface Contact {
  phone: string;
  user: UserCard;
  phone_verified: boolean;
}

export interface CountedLocation {
  location_id: string;
  name: string;
  latitude: number | null;
  longitude: number | null;
  address: string | null;
  post_count: number;
}

export interface DayStats {
  date: string;
  active_users: number;
  messages: number;
  calls: number;
  pushes: number;
  failed_pushes: number;
  database_bytes: number | null;
  file_bytes: number | null;
}

export interface Delivery {
  confirmed: boolean;
  acknowledged_at: string | null;
  pushes: DevicePush[];
}

export interface Description {
  type: "answer" | "offer" | "pranswer" | "rollback";
  sdp: string;
}

export interface DeviceList {
  devices: RegisteredDevice[];
}

export interface DeviceLogin {
  login_id: string;
  device_name: string | null;
  current: boolean;
  created_at: string;
  last_used_at: string;
  expires_at: string;
}

export interface DevicePush {
  device_id: string;
  provider: string;
  status: "expired" | "failed" | "sent" | "skipped" | "waiting";
  attempts: number;
}

export type Empty = Record<string, never>;

export interface EngagementEvent {
  post_id: string;
  type: "comment" | "dwell" | "impression" | "like" | "save" | "share" | "watch";
  duration_ms?: number | null;
}

export interface Entity {
  type: "hashtag" | "link" | "mention";
  offset: number;
  length: number;
  user_id?: string | null;
  tag?: string | null;
  url?: string | null;
}

export interface ExploreItem {
  type: "post" | "reel";
  post?: Post;
  reel?: Post;
  score: number;
  why: Why;
}

export interface ExplorePage {
  next_cursor: string | null;
  has_more: boolean;
  items: ExploreItem[];
  topics: string[];
}

export interface FailedJob {
  job_id: string;
  kind: string;
  attempts: number;
  error: string;
}

export interface FailedJobs {
  next_cursor: string | null;
  has_more: boolean;
  jobs: FailedJob[];
}

export interface Fault {
  line: number;
  message: string;
  field: string | null;
  kept: boolean;
}

export interface FeedPage {
  next_cursor: string | null;
  has_more: boolean;
  posts: FeedPost[];
}

export interface FeedPost {
  post_id: string;
  user: UserCard;
  post_type: "carousel" | "photo" | "reel" | "text" | "video";
  caption: string | null;
  entities: Entity[];
  media: Attachment[];
  visibility: "close_friends" | "followers" | "friends" | "public";
  group_id: string | null;
  hashtags: string[];
  mentions: UserCard[];
  user_tags: TaggedUser[];
  location: Location | null;
  like_count: number | null;
  reactions: Record<string, number>;
  comment_count: number;
  share_count: number;
  save_count: number;
  has_liked: boolean;
  has_saved: boolean;
  has_shared: boolean;
  my_reaction: "angry" | "laugh" | "like" | "love" | "sad" | "wow" | null;
  comments_disabled: boolean;
  likes_hidden: boolean;
  created_at: string;
  edited_at: string | null;
  deleted_at: string | null;
  audio_id: string | null;
  play_count: number | null;
  kind: string | null;
  custom: Record<string, unknown> | null;
  repost_count: number;
  repost_of_id: string | null;
  repost_of: Post | null;
  score: number;
  reason: "following" | "group" | "self" | "trending";
  why?: Why;
}

export interface FileToken {
  token: string;
  expires_at: string;
}

export interface FilteredWords {
  words: string[];
}

export interface Follow {
  follower_id: string;
  following_id: string;
  status: "active" | "pending";
  created_at: string;
}

export interface FollowResult {
  status: "already_following" | "blocked" | "followed" | "pending";
  follow: Follow | null;
}

export interface FoundContacts {
  contacts: Contact[];
  unreadable: string[];
}

export interface Hashtag {
  tag: string;
  post_count: number;
}

export interface HashtagPage {
  next_cursor: string | null;
  has_more: boolean;
  hashtags: Hashtag[];
}

export interface Highlight {
  highlight_id: string;
  user_id: string;
  title: string;
  story_ids: string[];
  cover: Attachment | null;
  created_at: string;
}

export interface HighlightPage {
  next_cursor: string | null;
  has_more: boolean;
  highlights: Highlight[];
}

export interface HighlightStories {
  next_cursor: string | null;
  has_more: boolean;
  highlight: Highlight;
  stories: Story[];
}

export interface Holder {
  scope_type: "chat" | "message" | "post" | "profile" | "story";
  scope_id: string | null;
  chat_id: string | null;
}

export interface IceServer {
  urls: string[];
  username?: string | null;
  credential?: string | null;
}

export interface IceServerList {
  ice_servers: IceServer[];
  expires_at: string | null;
}

export interface ImportReport {
  users: Tally;
  chats: Tally;
  messages: Tally;
  deleted_messages: number;
  older_messages: number;
  error_count: number;
  errors: Fault[];
}

export interface InviteLink {
  invite_id: string;
  chat_id: string;
  code: string;
  creator_id: string;
  created_at: string;
  expires_at: string;
}

export interface InvitePage {
  next_cursor: string | null;
  has_more: boolean;
  invites: InviteLink[];
}

export interface InvitePreview {
  chat_id: string;
  title: string | null;
  member_count: number;
  expires_at: string;
}

export interface JoinedCall {
  call_id: string;
  chat_id: string;
  initiator_id: string;
  call_type: "audio" | "video";
  status: "active" | "declined" | "ended" | "missed" | "ringing";
  participants: Participant[];
  started_at: string;
  ring_expires_at: string;
  answered_at: string | null;
  ended_at: string | null;
  end_reason: "busy" | "cancelled" | "declined" | "disconnected" | "hangup" | "removed" | "timeout" | null;
  duration_seconds: number | null;
  version: number;
  session_id: string | null;
}

export interface Liker {
  user_id: string;
  username: string;
  display_name: string;
  profile_pic_url: string | null;
  is_verified: boolean;
  deleted?: boolean;
  reaction_type: "angry" | "laugh" | "like" | "love" | "sad" | "wow";
  created_at: string;
}

export interface LikerPage {
  next_cursor: string | null;
  has_more: boolean;
  users: Liker[];
}

export interface ListedUser {
  user_id: string;
  username: string;
  display_name: string;
  profile_pic_url: string | null;
  is_verified: boolean;
  deleted?: boolean;
  bio: string | null;
  bio_entities: Entity[];
  city: string | null;
  age: number | null;
  visibility: "friends-only" | "private" | "public";
  is_private: boolean;
  followers_count: number;
  following_count: number;
  friends_count: number;
  posts_count: number;
  is_bot: boolean;
  custom: Record<string, unknown> | null;
  external_id?: string | null;
  locale?: string | null;
  phone?: string | null;
  email?: string | null;
  birth_date?: string | null;
  follow_approval_required?: boolean;
  followers_visible?: "followers" | "private" | "public";
  following_visible?: "followers" | "private" | "public";
  status_text?: string | null;
  presence_hidden?: boolean;
  personalised?: boolean;
  findable_by_phone?: boolean;
  messages_from?: "everyone" | "followed" | "requests";
  calls_from?: "everyone" | "followed" | "nobody";
  phone_verified?: boolean;
  email_verified?: boolean;
  has_password?: boolean;
  role?: "admin" | "moderator" | null;
  since?: string;
  reason?: string | null;
}

export interface LiveCallPage {
  next_cursor: string | null;
  has_more: boolean;
  calls: CallState[];
}

export interface Location {
  location_id: string;
  name: string;
  latitude: number | null;
  longitude: number | null;
  address: string | null;
}

export interface LocationPage {
  next_cursor: string | null;
  has_more: boolean;
  locations: CountedLocation[];
}

export interface LoginEnded {
  reason: "banned" | "deleted" | "revoked" | "suspended";
}

export interface LoginPage {
  next_cursor: string | null;
  has_more: boolean;
  logins: DeviceLogin[];
}

export interface ManagedUser {
  user: User;
  external_id: string | null;
  banned: boolean;
  suspended_until: string | null;
  created_at: string;
}

export interface ManagedUserPage {
  next_cursor: string | null;
  has_more: boolean;
  users: ManagedUser[];
}

export interface Member {
  user: UserCard;
  role: "admin" | "member";
  joined_at: string | null;
}

export interface MemberMarks {
  user_id: string;
  read_seq: number;
  delivered_seq: number;
}

export interface MemberPage {
  next_cursor: string | null;
  has_more: boolean;
  members: Member[];
}

export interface Message {
  message_id: string;
  chat_id: string;
  seq: number;
  updated_seq: number;
  client_id: string | null;
  sender: UserCard;
  message_type: "audio" | "file" | "image" | "system" | "text" | "video";
  text: string | null;
  attachments: Attachment[];
  reactions: Record<string, number>;
  reply_to: Quote | null;
  created_at: string;
  edited_at: string | null;
  deleted_at: string | null;
  entities?: Entity[] | null;
  mention_ids?: string[] | null;
  mention_seqs?: Record<string, number> | null;
  custom?: Record<string, unknown> | null;
  forwarded_from?: UserCard | null;
  story_id?: string | null;
  expires_at?: string | null;
  system_event?: SystemEvent | null;
  my_reaction?: string | null;
}

export interface MessagePage {
  next_cursor: string | null;
  has_more: boolean;
  messages: Message[];
}

export interface NewPost {
  post_id: string;
  user_id: string;
  group_id: string | null;
}

export interface NewStory {
  story_id: string;
  user_id: string;
}

export interface Notification {
  notification_id: string;
  notification_type: "call_cancelled" | "call_incoming" | "call_missed" | "comment" | "custom" | "follow" | "follow_approved" | "follow_request" | "friend_accept" | "friend_request" | "like" | "mention" | "message" | "tag";
  version: number;
  actor: UserCard | null;
  actors: UserCard[];
  actor_count: number;
  entity_type: string;
  entity_id: string;
  meta: Record<string, unknown>;
  text: string;
  loc_key: string;
  loc_args: string[];
  read_at: string | null;
  created_at: string;
  expires_at: string;
  broadcast_id?: string | null;
  title?: string | null;
  url?: string | null;
  category?: string | null;
}

export interface NotificationPage {
  next_cursor: string | null;
  has_more: boolean;
  notifications: Notification[];
  unread_count: number;
  badge: number;
}

export interface NotificationPreferences {
  push: Record<string, boolean>;
  categories: Record<string, boolean>;
  show_previews: boolean;
  mentions_in_muted_chats: boolean;
  badge_counts_muted_chats: boolean;
  quiet_hours: QuietHours | null;
  calls_in_quiet_hours: boolean;
}

export interface NotificationState {
  notification_ids: string[];
  all: boolean;
  removed_ids: string[];
  unread_count: number;
}

export interface OwnMarks {
  read_seq: number;
  delivered_seq: number;
  unread_count: number;
}

export interface OwnReaction {
  post_id: string;
  comment_id: string | null;
  reaction_type: "angry" | "laugh" | "like" | "love" | "sad" | "wow";
  created_at: string;
}

export interface OwnReactionPage {
  next_cursor: string | null;
  has_more: boolean;
  reactions: OwnReaction[];
}

export interface OwnStories {
  story_count: number;
  latest_story_at: string | null;
}

export interface Participant {
  user: UserCard;
  state: "busy" | "declined" | "joined" | "left" | "missed" | "ringing";
  join_order: number | null;
  joined_at: string | null;
  left_at: string | null;
  stays: Stay[];
  session_id: string | null;
  connected: boolean;
  muted: boolean;
  camera_on: boolean;
  screen_sharing: boolean;
}

export interface PeoplePage {
  next_cursor: string | null;
  has_more: boolean;
  users: ListedUser[];
}

export interface PersonsReaction {
  user: UserCard;
  emoji: string;
}

export interface Plays {
  play_count: number;
}

export interface Post {
  post_id: string;
  user: UserCard;
  post_type: "carousel" | "photo" | "reel" | "text" | "video";
  caption: string | null;
  entities: Entity[];
  media: Attachment[];
  visibility: "close_friends" | "followers" | "friends" | "public";
  group_id: string | null;
  hashtags: string[];
  mentions: UserCard[];
  user_tags: TaggedUser[];
  location: Location | null;
  like_count: number | null;
  reactions: Record<string, number>;
  comment_count: number;
  share_count: number;
  save_count: number;
  has_liked: boolean;
  has_saved: boolean;
  has_shared: boolean;
  my_reaction: "angry" | "laugh" | "like" | "love" | "sad" | "wow" | null;
  comments_disabled: boolean;
  likes_hidden: boolean;
  created_at: string;
  edited_at: string | null;
  deleted_at: string | null;
  audio_id: string | null;
  play_count: number | null;
  kind: string | null;
  custom: Record<string, unknown> | null;
  repost_count: number;
  repost_of_id: string | null;
  repost_of: Post | null;
}

export interface PostActivity {
  post_id: string;
  counts: PostCounts | null;
  comments: Comment[];
  has_more: boolean;
}

export interface PostCounts {
  like_count: number | null;
  reactions: Record<string, number>;
  comment_count: number;
  share_count: number;
  save_count: number;
}

export interface PostPage {
  next_cursor: string | null;
  has_more: boolean;
  posts: Post[];
}

export interface PresenceList {
  presence: PresenceState[];
}

export interface PresenceState {
  user_id: string;
  status: "offline" | "online";
  status_text: string | null;
  last_seen_at: string | null;
}

export interface Problem {
  code: "conflict" | "forbidden" | "internal" | "invalid" | "not_found" | "rate_limited" | "too_large" | "unauthenticated" | "unavailable";
  message: string;
  field?: string | null;
  retry_after?: number | null;
  request_id?: string | null;
}

export interface PushPage {
  next_cursor: string | null;
  has_more: boolean;
  pushes: PushRecord[];
  devices: RegisteredDevice[];
}

export interface PushRecord {
  notification_id: string;
  notification_type: string | null;
  device_id: string;
  provider: string;
  status: "expired" | "failed" | "sent" | "skipped" | "waiting";
  reason: string;
  attempts: number;
  queued_at: string;
  sent_at: string | null;
}

export interface PushSettings {
  providers: string[];
  web_push_public_key: string | null;
}

export interface QuietHours {
  start: string;
  end: string;
  time_zone: string;
}

export interface Quote {
  message_id: string;
  sender: UserCard;
  text: string | null;
  message_type: "audio" | "file" | "image" | "system" | "text" | "video";
  expires_at?: string | null;
}

export interface ReactionPage {
  next_cursor: string | null;
  has_more: boolean;
  reactions: PersonsReaction[];
}

export interface ReaderPage {
  next_cursor: string | null;
  has_more: boolean;
  users: UserCard[];
}

export interface Receipt {
  report_id: string;
}

export interface Recounted {
  corrections: Record<string, number>;
}

export interface RegisteredDevice {
  device_id: string;
  platform: "android" | "ios" | "web";
  login_id: string;
  tokens: Partial<Record<"apns_token" | "fcm_installation_id" | "fcm_token" | "voip_token" | "web_push", "active" | "disabled">>;
  apns_environment: "production" | "sandbox" | null;
  push_provider: string | null;
  app_version: string | null;
  localized: boolean;
  app: string | null;
  created_at: string;
  last_seen_at: string;
}

export interface Relationship {
  relationship: "blocked" | "follower" | "following" | "mutual" | "none" | "self";
  pending_outgoing: boolean;
  pending_incoming: boolean;
  friend_request_outgoing: boolean;
  friend_request_incoming: boolean;
  muting: boolean;
  close_friend: boolean;
}

export interface Report {
  report_id: string;
  status: "dismissed" | "handled" | "open" | "removed";
  reporter: UserCard;
  subject: UserCard;
  target_type: "comment" | "message" | "post" | "story" | "user";
  target_id: string;
  reason: "harassment" | "hate" | "illegal" | "impersonation" | "other" | "self_harm" | "sexual" | "spam" | "violence";
  details: string | null;
  text: string | null;
  custom: Record<string, unknown> | null;
  media: Attachment[];
  note: string | null;
  resolved_by: string | null;
  created_at: string;
  resolved_at: string | null;
}

export interface ReportPage {
  next_cursor: string | null;
  has_more: boolean;
  reports: Report[];
}

export interface SentNotification {
  notification_id: string | null;
  broadcast_id: string | null;
}

export interface ServerInfo {
  closed_operations: string[];
}

export interface Signal {
  call_id: string;
  from_user_id: string;
  session_id: string;
  description?: Description;
  candidate?: Candidate | null;
}

export interface SignedIn {
  user: User;
  token: string;
  login_id: string;
  device_proof: string;
}

export interface Stats {
  days: DayStats[];
}

export interface Stay {
  joined_at: string;
  left_at: string | null;
}

export interface Sticker {
  type: "poll" | "text";
  text?: string | null;
  question?: string | null;
  options?: string[] | null;
  votes?: number[] | null;
  my_vote?: number | null;
  x?: number | null;
  y?: number | null;
}

export interface Story {
  story_id: string;
  user: UserCard;
  status: "processing" | "published";
  media_id: string;
  media_type: "audio" | "file" | "image" | "video" | null;
  media_url: string | null;
  media: Attachment | null;
  visibility: "close_friends" | "followers" | "friends" | "public";
  stickers: Sticker[];
  mentions: UserCard[];
  has_viewed: boolean;
  view_count: number | null;
  is_archived: boolean | null;
  created_at: string;
  expires_at: string;
}

export interface StoryPage {
  next_cursor: string | null;
  has_more: boolean;
  user: UserCard;
  stories: Story[];
}

export interface StoryViewer {
  user_id: string;
  username: string;
  display_name: string;
  profile_pic_url: string | null;
  is_verified: boolean;
  deleted?: boolean;
  view_count: number;
  first_viewed_at: string;
  last_viewed_at: string;
  votes: Record<string, number>;
}

export interface SubscriptionKeys {
  p256dh: string;
  auth: string;
}

export interface Synced {
  next_cursor: string | null;
  has_more: boolean;
  epoch: string;
  chats: SyncedChat[];
  left_chat_ids: string[];
  calls: CallState[];
  unread_notifications: number;
  server_time: string;
}

export interface SyncedChat {
  chat: Chat;
  entries: ChatEntry[];
  has_more: boolean;
  reset: boolean;
}

export interface SystemEvent {
  title?: string | null;
  avatar_url?: string | null;
  member_count?: number;
  admins_only?: boolean;
  blocked?: boolean;
  requested_of?: string | null;
  disappear_seconds?: number;
  history?: "all" | "joined";
  roles?: Record<string, "admin" | "member">;
  event: "call" | "created" | "member_joined" | "member_left" | "member_removed" | "members_added" | "message_pinned" | "notice" | "role_changed" | "settings_changed";
  users: UserCard[];
  call?: CallSummary | null;
}

export interface TagUser {
  user_id: string;
  x?: number | null;
  y?: number | null;
}

export interface TaggedUser {
  user: UserCard;
  x: number | null;
  y: number | null;
}

export interface Tally {
  created: number;
  existing: number;
}

export interface Topic {
  topic_id: string;
  display_name: string;
  post_count: number;
}

export interface TopicPage {
  next_cursor: string | null;
  has_more: boolean;
  topic: Topic;
  items: ExploreItem[];
}

export interface Translation {
  title?: string | null;
  text: string;
}

export interface Tray {
  tray: TrayItem[];
  own_story: OwnStories;
}

export interface TrayItem {
  user: UserCard;
  has_unseen: boolean;
  latest_story_at: string;
  story_count: number;
  score: number;
  prediction: number;
}

export interface Typing {
  chat_id: string;
  user: UserCard;
  typing: boolean;
}

export interface UndoneComment {
  comment_id: string;
  post_id: string;
  parent_comment_id: string | null;
  user: UserCard | null;
  text: string | null;
  entities: Entity[];
  mentions: UserCard[];
  like_count: number;
  reactions: Record<string, number>;
  reply_count: number;
  has_liked: boolean;
  my_reaction: "angry" | "laugh" | "like" | "love" | "sad" | "wow" | null;
  created_at: string;
  edited_at: string | null;
  deleted_at: string | null;
  hidden: boolean;
}

export interface UndonePost {
  post_id: string;
  user: UserCard;
  post_type: "carousel" | "photo" | "reel" | "text" | "video";
  caption: string | null;
  entities: Entity[];
  media: Attachment[];
  visibility: "close_friends" | "followers" | "friends" | "public";
  group_id: string | null;
  hashtags: string[];
  mentions: UserCard[];
  user_tags: TaggedUser[];
  location: Location | null;
  like_count: number | null;
  reactions: Record<string, number>;
  comment_count: number;
  share_count: number;
  save_count: number;
  has_liked: boolean;
  has_saved: boolean;
  has_shared: boolean;
  my_reaction: "angry" | "laugh" | "like" | "love" | "sad" | "wow" | null;
  comments_disabled: boolean;
  likes_hidden: boolean;
  created_at: string;
  edited_at: string | null;
  deleted_at: string | null;
  audio_id: string | null;
  play_count: number | null;
  kind: string | null;
  custom: Record<string, unknown> | null;
  repost_count: number;
  repost_of_id: string | null;
  repost_of: Post | null;
  hidden: boolean;
}

export interface UnreadCounts {
  unread_count: number;
  badge: number;
}

export interface Upload {
  media_id: string;
  upload_id: string;
  status: "completed" | "failed" | "processing" | "uploading";
  failure: string | null;
  estimated_completion_seconds: number;
  processing_time_ms: number | null;
  size_bytes: number;
  sha256: string | null;
  file_name: string | null;
  attachment: Attachment | null;
  media_url: string | null;
  thumbnail_url: string | null;
  thumbhash: string | null;
  width: number | null;
  height: number | null;
  renditions: string[];
  attached_to: Holder | null;
  post_id: string | null;
  story_id: string | null;
  created_at: string;
  expires_at: string | null;
}

export interface UploadPage {
  next_cursor: string | null;
  has_more: boolean;
  uploads: Upload[];
  used_bytes: number;
  quota_bytes: number | null;
}

export interface User {
  user_id: string;
  username: string;
  display_name: string;
  profile_pic_url: string | null;
  is_verified: boolean;
  deleted?: boolean;
  bio: string | null;
  bio_entities: Entity[];
  city: string | null;
  age: number | null;
  visibility: "friends-only" | "private" | "public";
  is_private: boolean;
  followers_count: number;
  following_count: number;
  friends_count: number;
  posts_count: number;
  is_bot: boolean;
  custom: Record<string, unknown> | null;
  external_id?: string | null;
  locale?: string | null;
  phone?: string | null;
  email?: string | null;
  birth_date?: string | null;
  follow_approval_required?: boolean;
  followers_visible?: "followers" | "private" | "public";
  following_visible?: "followers" | "private" | "public";
  status_text?: string | null;
  presence_hidden?: boolean;
  personalised?: boolean;
  findable_by_phone?: boolean;
  messages_from?: "everyone" | "followed" | "requests";
  calls_from?: "everyone" | "followed" | "nobody";
  phone_verified?: boolean;
  email_verified?: boolean;
  has_password?: boolean;
  role?: "admin" | "moderator" | null;
}

export interface UserCard {
  user_id: string;
  username: string;
  display_name: string;
  profile_pic_url: string | null;
  is_verified: boolean;
  deleted?: boolean;
}

export interface UserPage {
  next_cursor: string | null;
  has_more: boolean;
  users: User[];
}

export interface UserStanding {
  user_id: string;
  standing: "active" | "banned" | "suspended";
  until: string | null;
}

export interface Verified {
  channel: "email" | "phone";
  address: string;
}

export interface ViewerPage {
  next_cursor: string | null;
  has_more: boolean;
  users: StoryViewer[];
}

export interface WebPushSubscription {
  endpoint: string;
  keys: SubscriptionKeys;
}

export interface Why {
  cause: "author" | "interests" | "other" | "relationship" | "similar_author" | "similar_people" | "trending";
  text: string;
  predictions: Record<string, number>;
  freshness: number;
  boost: number;
}

export interface Operations {
  /** List what staff have changed, the histories that they have read and all done as someone, newest first. */
  "admin.audit.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: AuditPage;
    item: AuditEntry;
  };
  /** List the calls that are ringing or active. */
  "admin.call.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: LiveCallPage;
    item: CallState;
  };
  /** Create a chat, whatever its members' privacy settings. One that has this `external_id` is just returned. */
  "admin.chat.create": {
    input: {
      idempotency_key?: string | null | undefined;
      chat_type: "group" | "private";
      member_ids?: string[] | undefined;
      title?: string | null | undefined;
      history?: "all" | "joined" | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      external_id?: string | null | undefined;
      admin_ids?: string[] | undefined;
    };
    result: AdminChat;
  };
  /** Delete any chat for good. Its members lose it, its content is erased, and its `external_id` is free. */
  "admin.chat.delete": {
    input: {
      chat_id: string;
    };
    result: Empty;
  };
  /** Read any chat, without its messages. */
  "admin.chat.get": {
    input: {
      chat_id: string;
    };
    result: AdminChat;
  };
  /** List all chats, or one person's, latest activity first, without their messages. */
  "admin.chat.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      user_id?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: ChatSummaryPage;
    item: ChatSummary;
  };
  /** Add people to any group, whatever their privacy settings. Those who are in it stay as they are. */
  "admin.chat.member.add": {
    input: {
      idempotency_key?: string | null | undefined;
      chat_id: string;
      user_ids: string[];
    };
    result: AdminChat;
  };
  /** List any chat's members, longest-standing first. */
  "admin.chat.member.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
      role?: "admin" | "member" | null | undefined;
    };
    result: MemberPage;
    item: Member;
  };
  /** Remove someone from any group. A managed one stays, with its history, when it has no members. */
  "admin.chat.member.remove": {
    input: {
      chat_id: string;
      user_id: string;
    };
    result: Empty;
  };
  /** Make a member of any group an admin, or an admin a member. */
  "admin.chat.member.update": {
    input: {
      chat_id: string;
      user_id: string;
      role: "admin" | "member";
    };
    result: Empty;
  };
  /** Change any chat's title, `custom` or settings, or give an `external_id` to one that has none. */
  "admin.chat.update": {
    input: {
      chat_id: string;
      title?: string | null | undefined;
      admins_only?: boolean | undefined;
      disappear_seconds?: number | null | undefined;
      history?: "all" | "joined" | undefined;
      custom?: Record<string, unknown> | null | undefined;
      external_id?: string | undefined;
    };
    result: AdminChat;
  };
  /** Import users, chats and messages from JSON Lines. A bad row is reported by its line, and the rest is kept. */
  "admin.import": {
    input: {
      day_first?: boolean | null | undefined;
      dry_run?: boolean | undefined;
      allow_older?: boolean | undefined;
    };
    result: ImportReport;
  };
  /** List the jobs that used up their attempts. */
  "admin.job.list_failed": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: FailedJobs;
    item: FailedJob;
  };
  /** Give a failed job a fresh set of attempts. */
  "admin.job.retry": {
    input: {
      job_id: string;
    };
    result: Empty;
  };
  /** Delete anyone's message, or a system message that notified. A tombstone keeps its place. */
  "admin.message.delete": {
    input: {
      chat_id: string;
      message_id: string;
    };
    result: Message;
  };
  /** Page through any chat's whole history, as `message.list` does. It moves no mark. */
  "admin.message.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
      before_seq?: number | null | undefined;
      after_seq?: number | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: MessagePage;
    item: Message;
  };
  /** Put a system message in a chat. Only with `notify` is it unread, previewed and pushed. */
  "admin.message.send": {
    input: {
      idempotency_key?: string | null | undefined;
      chat_id: string;
      text: string;
      custom?: Record<string, unknown> | null | undefined;
      notify?: boolean | undefined;
    };
    result: Message;
  };
  /** Replace the text or `custom` of anyone's message, or of a system message that notified. */
  "admin.message.update": {
    input: {
      chat_id: string;
      message_id: string;
      text?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: Message;
  };
  /** Notify a person, a list or a chat. A `custom` one has its own `text`; other types have an actor. */
  "admin.notification.send": {
    input: {
      idempotency_key?: string | null | undefined;
      user_id?: string | null | undefined;
      user_ids?: string[] | null | undefined;
      chat_id?: string | null | undefined;
      notification_type?: "comment" | "custom" | "follow" | "follow_approved" | "follow_request" | "friend_accept" | "friend_request" | "like" | "mention" | "tag" | undefined;
      actor_id?: string | null | undefined;
      entity_type?: string | null | undefined;
      entity_id?: string | null | undefined;
      text?: string | null | undefined;
      meta?: Record<string, unknown> | null | undefined;
      title?: string | null | undefined;
      url?: string | null | undefined;
      category?: string | null | undefined;
      send_at?: string | null | undefined;
      expires_at?: string | null | undefined;
      translations?: Record<string, Translation> | null | undefined;
    };
    result: SentNotification;
  };
  /** Take a broadcast back, sent or not. It leaves every inbox, and what has not been pushed yet will not be. */
  "admin.notification.withdraw": {
    input: {
      broadcast_id: string;
    };
    result: Empty;
  };
  /** Give each day's active people, messages, calls, pushes and storage. */
  "admin.stats": {
    input: {
      days?: number | undefined;
    };
    result: Stats;
  };
  /** Create an account that has no password, and a login for it. */
  "admin.user.create": {
    input: {
      idempotency_key?: string | null | undefined;
      username?: string | null | undefined;
      phone?: string | null | undefined;
      email?: string | null | undefined;
      region?: string | null | undefined;
      display_name?: string | null | undefined;
      device_name?: string | null | undefined;
      external_id?: string | null | undefined;
      locale?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      is_bot?: boolean | null | undefined;
      profile_pic_url?: string | null | undefined;
      phone_verified?: boolean | null | undefined;
      email_verified?: boolean | null | undefined;
    };
    result: SignedIn;
  };
  /** Delete an account and all that it has made, for good. */
  "admin.user.delete": {
    input: {
      user_id: string;
    };
    result: Empty;
  };
  /** Read an account. */
  "admin.user.get": {
    input: {
      user_id: string;
    };
    result: ManagedUser;
  };
  /** List or search accounts, newest first, or find the one with this `login` or `external_id`. */
  "admin.user.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      login?: string | null | undefined;
      external_id?: string | null | undefined;
      query?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: ManagedUserPage;
    item: ManagedUser;
  };
  /** Get a token to act as someone, or to hand to their device. It shows among their logins. */
  "admin.user.login": {
    input: {
      user_id: string;
      device_name?: string | null | undefined;
    };
    result: SignedIn;
  };
  /** End all of someone's logins. Their sockets close, and their devices get no more pushes. */
  "admin.user.logout": {
    input: {
      user_id: string;
    };
    result: Empty;
  };
  /** List the last push of each of someone's notifications to each device, latest first, and their devices. */
  "admin.user.push.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      user_id: string;
    };
    result: PushPage;
    item: PushRecord;
  };
  /** Count a person's followers, follows, friends and posts, and correct their profile by any difference. */
  "admin.user.recount": {
    input: {
      user_id: string;
    };
    result: Recounted;
  };
  /** Change an account: its profile, its badge (`is_verified`), its role, its addresses or its password. */
  "admin.user.update": {
    input: {
      username?: string | undefined;
      display_name?: string | null | undefined;
      bio?: string | null | undefined;
      city?: string | null | undefined;
      birth_date?: string | null | undefined;
      visibility?: "friends-only" | "private" | "public" | undefined;
      follow_approval_required?: boolean | undefined;
      followers_visible?: "followers" | "private" | "public" | undefined;
      following_visible?: "followers" | "private" | "public" | undefined;
      status_text?: string | null | undefined;
      presence_hidden?: boolean | undefined;
      personalised?: boolean | undefined;
      findable_by_phone?: boolean | undefined;
      messages_from?: "everyone" | "followed" | "requests" | undefined;
      calls_from?: "everyone" | "followed" | "nobody" | undefined;
      locale?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      user_id: string;
      is_verified?: boolean | undefined;
      is_bot?: boolean | undefined;
      profile_pic_url?: string | null | undefined;
      role?: "admin" | "moderator" | null | undefined;
      external_id?: string | null | undefined;
      phone?: string | null | undefined;
      email?: string | null | undefined;
      phone_verified?: boolean | undefined;
      email_verified?: boolean | undefined;
      password?: string | undefined;
    };
    result: ManagedUser;
  };
  /** Sign in with a JWT from the app's back end or OIDC provider. The first one for a `sub` makes its account. */
  "auth.exchange": {
    input: {
      jwt: string;
      device_name?: string | null | undefined;
    };
    result: SignedIn;
  };
  /** Get a token for `?access=` on file URLs. It opens nothing else, and ends in an hour or with the login. */
  "auth.file_token": {
    input: Record<string, never>;
    result: FileToken;
  };
  /** Sign in by username, phone number or email address. Each device gets a login of its own. */
  "auth.login": {
    input: {
      login: string;
      password: string;
      region?: string | null | undefined;
      device_name?: string | null | undefined;
      device_proofs?: string[] | undefined;
    };
    result: SignedIn;
  };
  /** List the devices signed in to this account, newest first. */
  "auth.login.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: LoginPage;
    item: DeviceLogin;
  };
  /** End one of this account's logins. Its sockets close. */
  "auth.login.revoke": {
    input: {
      login_id: string;
    };
    result: Empty;
  };
  /** End this login, or with `everywhere` all of the account's. Their sockets close. */
  "auth.logout": {
    input: {
      everywhere?: boolean | undefined;
    };
    result: Empty;
  };
  /** Change the password, and end every login but this one. */
  "auth.password.change": {
    input: {
      current_password: string;
      new_password: string;
    };
    result: Empty;
  };
  /** Create an account with a username, a phone number or both, and sign in to it. */
  "auth.register": {
    input: {
      idempotency_key?: string | null | undefined;
      username?: string | null | undefined;
      phone?: string | null | undefined;
      email?: string | null | undefined;
      region?: string | null | undefined;
      display_name?: string | null | undefined;
      device_name?: string | null | undefined;
      password: string;
    };
    result: SignedIn;
  };
  /** Give the code and a new password. Every login of the account ends. */
  "auth.reset.confirm": {
    input: {
      login: string;
      region?: string | null | undefined;
      code: string;
      new_password: string;
    };
    result: Empty;
  };
  /** Send a code to an account's verified address. The answer is the same if there is none. */
  "auth.reset.start": {
    input: {
      login: string;
      region?: string | null | undefined;
    };
    result: Empty;
  };
  /** Give the code. The address is then verified, and is taken from any account that has it unverified. */
  "auth.verification.confirm": {
    input: {
      channel: "email" | "phone";
      code: string;
    };
    result: Verified;
  };
  /** Send a code to one's email address or phone number, or to a new one, which replaces it when confirmed. */
  "auth.verification.start": {
    input: {
      channel: "email" | "phone";
      address?: string | null | undefined;
      region?: string | null | undefined;
      password?: string | null | undefined;
    };
    result: Empty;
  };
  /** List whom one has blocked, as a stranger would see them, with one's reasons. */
  "blocked.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Join a call from this socket. With one's `session_id`, move one's place in it to this socket. */
  "call.accept": {
    input: {
      call_id: string;
      session_id?: string | null | undefined;
    };
    result: JoinedCall;
  };
  /** Stop a call ringing, on all one's devices. In a group it goes on for the others. */
  "call.decline": {
    input: {
      call_id: string;
    };
    result: CallState;
  };
  /** Read one call. */
  "call.get": {
    input: {
      call_id: string;
    };
    result: CallState;
  };
  /** Get the `iceServers` for an `RTCPeerConnection`. There are none unless the operator has set some. */
  "call.ice_servers": {
    input: Record<string, never>;
    result: IceServerList;
  };
  /** Hang up, or cancel a call that nobody has answered. */
  "call.leave": {
    input: {
      call_id: string;
    };
    result: CallState;
  };
  /** List the calls that one made, joined or was rung for, newest first, in the chats that one is in. */
  "call.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id?: string | null | undefined;
    };
    result: CallPage;
    item: CallState;
  };
  /** Tell the others that one is muted, has the camera on, or shares the screen. */
  "call.media": {
    input: {
      call_id: string;
      muted?: boolean | null | undefined;
      camera_on?: boolean | null | undefined;
      screen_sharing?: boolean | null | undefined;
    };
    result: CallState;
  };
  /** Send another participant a `description` or a `candidate`, in the browser's own JSON forms. */
  "call.signal": {
    input: {
      call_id: string;
      to_user_id: string;
      description?: Description | null | undefined;
      candidate?: Candidate | null | undefined;
    };
    result: Empty;
  };
  /** Call a chat from this socket, or join its live call. Up to 50 others are rung: all, or `ring_ids`. */
  "call.start": {
    input: {
      idempotency_key?: string | null | undefined;
      chat_id: string;
      call_type: "audio" | "video";
      ring_ids?: string[] | null | undefined;
    };
    result: JoinedCall;
  };
  /** Start a call with the server, which plays one's audio and video back. Offer to the participant `echo`. */
  "call.test": {
    input: {
      call_type?: "audio" | "video" | undefined;
    };
    result: JoinedCall;
  };
  /** Remove a group's picture, as its admin. */
  "chat.avatar.delete": {
    input: {
      chat_id: string;
    };
    result: Chat;
  };
  /** Make a completed picture a group's `avatar_url`, as its admin. */
  "chat.avatar.put": {
    input: {
      chat_id: string;
      media_id: string;
    };
    result: Chat;
  };
  /** Create a group, or open the private chat with one other person; if that exists, it is returned. */
  "chat.create": {
    input: {
      idempotency_key?: string | null | undefined;
      chat_type: "group" | "private";
      member_ids?: string[] | undefined;
      title?: string | null | undefined;
      history?: "all" | "joined" | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: Chat;
  };
  /** Mark everything up to `seq` as having reached a device. */
  "chat.delivered": {
    input: {
      chat_id: string;
      seq: number;
    };
    result: OwnMarks;
  };
  /** Move the delivered marks of several chats. Chats that one is no longer in are passed over. */
  "chat.delivered.many": {
    input: {
      chats: Record<string, number>;
    };
    result: Empty;
  };
  /** Read one chat. */
  "chat.get": {
    input: {
      chat_id: string;
    };
    result: Chat;
  };
  /** Make an invite code for a group, as its admin. It works while its creator remains an admin. */
  "chat.invite.create": {
    input: {
      idempotency_key?: string | null | undefined;
      chat_id: string;
      expires_in_seconds?: number | undefined;
    };
    result: InviteLink;
  };
  /** See which group an invite leads to. */
  "chat.invite.get": {
    input: {
      code: string;
    };
    result: InvitePreview;
  };
  /** Join the group that an invite leads to. */
  "chat.invite.join": {
    input: {
      idempotency_key?: string | null | undefined;
      code: string;
    };
    result: Chat;
  };
  /** List a group's invites that have not expired, lapsed or been revoked, newest first. */
  "chat.invite.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
    };
    result: InvitePage;
    item: InviteLink;
  };
  /** Revoke an invite. Those who joined through it stay. */
  "chat.invite.revoke": {
    input: {
      chat_id: string;
      invite_id: string;
    };
    result: Empty;
  };
  /** List one's chats: pinned first, then by latest activity. `unread_total` covers all but message requests. */
  "chat.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_type?: "group" | "private" | null | undefined;
      unread?: boolean | null | undefined;
      archived?: boolean | undefined;
      requests?: boolean | undefined;
      unread_first?: boolean | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: ChatPage;
    item: Chat;
  };
  /** Add people to a group, as its admin. They see what came before only if its `history` is `all`. */
  "chat.member.add": {
    input: {
      idempotency_key?: string | null | undefined;
      chat_id: string;
      user_ids: string[];
    };
    result: Chat;
  };
  /** List a chat's members, longest-standing first. */
  "chat.member.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
      role?: "admin" | "member" | null | undefined;
    };
    result: MemberPage;
    item: Member;
  };
  /** Remove someone from a group as its admin, or leave it (`me`). An active member succeeds the last admin. */
  "chat.member.remove": {
    input: {
      chat_id: string;
      user_id: string;
    };
    result: Empty;
  };
  /** Make a member an admin, or an admin a member. */
  "chat.member.update": {
    input: {
      chat_id: string;
      user_id: string;
      role: "admin" | "member";
    };
    result: Empty;
  };
  /** Mark everything up to `seq` as read, and so as delivered. */
  "chat.read": {
    input: {
      chat_id: string;
      seq: number;
    };
    result: OwnMarks;
  };
  /** Accept a message request, or any other chat that one has not written in, as answering it also does. */
  "chat.request.accept": {
    input: {
      chat_id: string;
    };
    result: Chat;
  };
  /** Decline a message request, as archiving it also does. Its sender can add nothing, and is not notified. */
  "chat.request.decline": {
    input: {
      chat_id: string;
    };
    result: Chat;
  };
  /** Pin, archive or mute a chat, or keep a draft, for oneself on all one's devices. Null clears a field. */
  "chat.state.update": {
    input: {
      chat_id: string;
      pinned?: boolean | undefined;
      archived?: boolean | undefined;
      muted_until?: string | null | undefined;
      draft?: string | null | undefined;
    };
    result: Chat;
  };
  /** Tell the others that one is typing; repeat every 4 s while it lasts. */
  "chat.typing": {
    input: {
      chat_id: string;
      typing?: boolean | undefined;
    };
    result: Empty;
  };
  /** Change a chat's title, `custom` or settings. `disappear_seconds` is for new messages; 0 is never. */
  "chat.update": {
    input: {
      chat_id: string;
      title?: string | null | undefined;
      admins_only?: boolean | undefined;
      disappear_seconds?: number | null | undefined;
      history?: "all" | "joined" | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: Chat;
  };
  /** Put someone on one's private list of close friends, which is an audience for posts. */
  "close_friend.add": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** List one's close friends. */
  "close_friend.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Take someone off one's list of close friends. */
  "close_friend.remove": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** Comment on a post, or reply to one of its comments. */
  "comment.create": {
    input: {
      idempotency_key?: string | null | undefined;
      post_id: string;
      text: string;
      parent_comment_id?: string | null | undefined;
    };
    result: Comment;
  };
  /** Delete one's comment, also from a post that one can no longer see, or any comment on one's own post. */
  "comment.delete": {
    input: {
      post_id: string;
      comment_id: string;
    };
    result: Empty;
  };
  /** Set one's reaction to a comment, in place of any earlier one. */
  "comment.like": {
    input: {
      post_id: string;
      comment_id: string;
      reaction_type?: "angry" | "laugh" | "like" | "love" | "sad" | "wow" | undefined;
    };
    result: Comment;
  };
  /** List who has reacted to a comment, latest first. */
  "comment.like.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      post_id: string;
      comment_id: string;
    };
    result: LikerPage;
    item: Liker;
  };
  /** List a post's top comments, newest first; or one's replies, oldest first; or with `flat` all of them. */
  "comment.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      post_id: string;
      parent_comment_id?: string | null | undefined;
      flat?: boolean | undefined;
      order?: "newest" | "oldest" | null | undefined;
    };
    result: CommentPage;
    item: Comment;
  };
  /** List one's comments on the posts that one can see, newest first. */
  "comment.own.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: CommentPage;
    item: Comment;
  };
  /** Take back one's reaction to a comment. */
  "comment.unlike": {
    input: {
      post_id: string;
      comment_id: string;
    };
    result: UndoneComment;
  };
  /** Replace the text of one's comment. */
  "comment.update": {
    input: {
      post_id: string;
      comment_id: string;
      text: string;
    };
    result: Comment;
  };
  /** Find the accounts that have verified these numbers, but for those that opt out. The numbers are not kept. */
  "contact.find": {
    input: {
      phones: string[];
      region?: string | null | undefined;
    };
    result: FoundContacts;
  };
  /** Stop pushes to a device. Logging out does this too. */
  "device.delete": {
    input: {
      device_id: string;
    };
    result: Empty;
  };
  /** List one's devices, most recently registered first. Tokens are not shown. */
  "device.list": {
    input: Record<string, never>;
    result: DeviceList;
  };
  /** Say which push providers this server has, and give the key that a browser subscribes with. */
  "device.push_settings": {
    input: Record<string, never>;
    result: PushSettings;
  };
  /** Register a device for pushes, under this login. A token left out is kept, and null removes it. */
  "device.put": {
    input: {
      device_id: string;
      platform: "android" | "ios" | "web";
      fcm_token?: string | null | undefined;
      fcm_installation_id?: string | null | undefined;
      apns_token?: string | null | undefined;
      voip_token?: string | null | undefined;
      apns_environment?: "development" | "production" | "sandbox" | null | undefined;
      web_push?: WebPushSubscription | null | undefined;
      app_version?: string | null | undefined;
      localized?: boolean | null | undefined;
      app?: string | null | undefined;
    };
    result: RegisteredDevice;
  };
  /** Say which posts were shown, and for how long. Safe to repeat. Posts that one cannot see are passed over. */
  "engagement.report": {
    input: {
      events: EngagementEvent[];
    };
    result: Empty;
  };
  /** Read public posts that one has not seen, chosen for one's interests. */
  "explore.get": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: ExplorePage;
    item: ExploreItem;
  };
  /** Read the public posts on a topic, ranked for oneself. It has those that one has seen, too. */
  "explore.topic.get": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      topic_id: string;
    };
    result: TopicPage;
    item: ExploreItem;
  };
  /** Read the posts of those whom one follows, outside groups, newest first. */
  "feed.following": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: FeedPage;
    item: FeedPost;
  };
  /** Read one's own, followed, group and trending posts, ranked. `latest` is by time, with no trending ones. */
  "feed.get": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      ranking?: "engagement" | "latest" | "predicted" | undefined;
    };
    result: FeedPage;
    item: FeedPost;
  };
  /** Read the posts in one's groups, newest first. */
  "feed.groups": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: FeedPage;
    item: FeedPost;
  };
  /** Approve someone's request to follow. */
  "follow_request.approve": {
    input: {
      user_id: string;
    };
    result: Follow;
  };
  /** List who is asking to follow oneself, or with `outgoing` whom one has asked. */
  "follow_request.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      direction?: "incoming" | "outgoing" | undefined;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Reject someone's request to follow. They are not told, and may ask again. */
  "follow_request.reject": {
    input: {
      user_id: string;
    };
    result: Empty;
  };
  /** List who follows someone, latest first. */
  "follower.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      user_id: string;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Make someone stop following, and take back any friend request to them. They are not told. */
  "follower.remove": {
    input: {
      user_id: string;
    };
    result: Empty;
  };
  /** List whom someone follows, latest first. */
  "following.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      user_id: string;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** List someone's friends, if one may see both of their other lists. */
  "friend.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      user_id: string;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Accept a friend request: each then follows the other. */
  "friend_request.accept": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** Take back one's friend request. To end a friendship, unfollow. */
  "friend_request.cancel": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** List who is asking to be friends, or with `outgoing` whom one has asked. */
  "friend_request.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      direction?: "incoming" | "outgoing" | undefined;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Reject a friend request. They are not told. */
  "friend_request.reject": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** Ask to be friends. If they have asked too, that is accepted. */
  "friend_request.send": {
    input: {
      user_id: string;
      idempotency_key?: string | null | undefined;
    };
    result: Relationship;
  };
  /** Count a hashtag's public posts. */
  "hashtag.get": {
    input: {
      tag: string;
    };
    result: Hashtag;
  };
  /** List the posts with a hashtag that one may see, newest first. */
  "hashtag.post.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      tag: string;
    };
    result: PostPage;
    item: Post;
  };
  /** Find hashtags by their start, the most used first. */
  "hashtag.search": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      query: string;
    };
    result: HashtagPage;
    item: Hashtag;
  };
  /** Keep some of one's live, archived or highlighted stories on one's profile. */
  "highlight.create": {
    input: {
      idempotency_key?: string | null | undefined;
      title: string;
      story_ids: string[];
    };
    result: Highlight;
  };
  /** Remove one's highlight. Its expired stories are erased, unless they are archived or in another. */
  "highlight.delete": {
    input: {
      highlight_id: string;
    };
    result: Empty;
  };
  /** Read those of a highlight's stories that one may see, in its order. */
  "highlight.get": {
    input: {
      highlight_id: string;
      cursor?: string | null | undefined;
    };
    result: HighlightStories;
    item: Story;
  };
  /** List someone's highlights that hold a story which one may see, newest first. */
  "highlight.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      user_id: string;
    };
    result: HighlightPage;
    item: Highlight;
  };
  /** Rename one's highlight, or set its stories and their order. An expired story that nothing keeps is erased. */
  "highlight.update": {
    input: {
      highlight_id: string;
      title?: string | undefined;
      story_ids?: string[] | undefined;
    };
    result: Highlight;
  };
  /** Add a place, which anyone can find unless it is `unlisted`. One of that name that is there is returned. */
  "location.create": {
    input: {
      idempotency_key?: string | null | undefined;
      name: string;
      latitude?: number | null | undefined;
      longitude?: number | null | undefined;
      address?: string | null | undefined;
      unlisted?: boolean | null | undefined;
    };
    result: CountedLocation;
  };
  /** Read a place, with the number of its public posts. */
  "location.get": {
    input: {
      location_id: string;
    };
    result: CountedLocation;
  };
  /** List the posts at a place that one may see, newest first. */
  "location.post.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      location_id: string;
    };
    result: PostPage;
    item: Post;
  };
  /** Find places by the start of any word of their name or address, ignoring case and accents. */
  "location.search": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      query: string;
    };
    result: LocationPage;
    item: CountedLocation;
  };
  /** Erase or cancel an upload that nothing holds, or that is in a chat which one has left. A group keeps its picture, which only leaves one's list and quota. */
  "media.delete": {
    input: {
      media_id: string;
    };
    result: Empty;
  };
  /** List one's uploads, newest first, and how much of one's quota they take. */
  "media.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: UploadPage;
    item: Upload;
  };
  /** See how far one's own upload has come. */
  "media.status": {
    input: {
      media_id: string;
    };
    result: Upload;
  };
  /** Upload a file. With a caption, location, tags or hashtags it becomes a post. A retry answers 200. */
  "media.upload": {
    input: {
      idempotency_key?: string | null | undefined;
      filter?: "cool" | "fade" | "mono" | "sepia" | "vivid" | "warm" | null | undefined;
      sha256?: string | null | undefined;
      as_file?: boolean | undefined;
      caption?: string | null | undefined;
      location_id?: string | null | undefined;
      user_tags?: TagUser[] | undefined;
      hashtags?: string[] | undefined;
      visibility?: "close-friends" | "close_friends" | "followers" | "friends" | "public" | null | undefined;
    };
    result: Upload;
  };
  /** Delete a message for everyone, as its sender or a group's admin. A tombstone keeps its place. */
  "message.delete": {
    input: {
      chat_id: string;
      message_id: string;
    };
    result: Message;
  };
  /** Replace the text, `custom` or mentions of one's own message. What it had before is not kept. */
  "message.edit": {
    input: {
      chat_id: string;
      message_id: string;
      text?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      mention_ids?: string[] | null | undefined;
      mentions_from_text?: boolean | undefined;
    };
    result: Message;
  };
  /** Send a copy of a message from one of one's chats, naming its author. Later changes do not follow it. */
  "message.forward": {
    input: {
      chat_id: string;
      client_id?: string | null | undefined;
      idempotency_key?: string | null | undefined;
      from_chat_id: string;
      message_id: string;
    };
    result: Message;
  };
  /** Read one message. */
  "message.get": {
    input: {
      chat_id: string;
      message_id: string;
    };
    result: Message;
  };
  /** Page through history, newest first, or oldest first with `after_seq`. It starts at the Chat's `first_seq`. */
  "message.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
      before_seq?: number | null | undefined;
      after_seq?: number | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: MessagePage;
    item: Message;
  };
  /** List a chat's messages that have attachments, or one of this `type`, newest first. */
  "message.media.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
      type?: "audio" | "file" | "image" | "video" | null | undefined;
    };
    result: MessagePage;
    item: Message;
  };
  /** Pin a message for everyone. In a group, only admins may. */
  "message.pin": {
    input: {
      chat_id: string;
      message_id: string;
    };
    result: Chat;
  };
  /** Set one's reaction to a message, in place of any earlier one. */
  "message.react": {
    input: {
      chat_id: string;
      message_id: string;
      emoji: string;
    };
    result: Message;
  };
  /** List who has reacted to a message, and how. */
  "message.reaction.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
      message_id: string;
    };
    result: ReactionPage;
    item: PersonsReaction;
  };
  /** List the members, other than its sender, who have read a message. */
  "message.reader.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      chat_id: string;
      message_id: string;
    };
    result: ReaderPage;
    item: UserCard;
  };
  /** Find messages in one chat or all, newest first. Each word must start one of the text or a file's name. */
  "message.search": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      query: string;
      chat_id?: string | null | undefined;
    };
    result: MessagePage;
    item: Message;
  };
  /** Send a message. A retry with the same `client_id` gives the first one; `read_seq` moves the read mark. */
  "message.send": {
    input: {
      chat_id: string;
      client_id?: string | null | undefined;
      idempotency_key?: string | null | undefined;
      text?: string | null | undefined;
      attachment_ids?: string[] | null | undefined;
      reply_to_id?: string | null | undefined;
      mention_ids?: string[] | null | undefined;
      mentions_from_text?: boolean | undefined;
      custom?: Record<string, unknown> | null | undefined;
      read_seq?: number | null | undefined;
    };
    result: Message;
  };
  /** List one's own messages in the chats that one is in, newest first. */
  "message.sent.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: MessagePage;
    item: Message;
  };
  /** Unpin a message for everyone. Deleting one does this too. */
  "message.unpin": {
    input: {
      chat_id: string;
      message_id: string;
    };
    result: Chat;
  };
  /** Take back one's reaction to a message. */
  "message.unreact": {
    input: {
      chat_id: string;
      message_id: string;
    };
    result: Message;
  };
  /** Erase a message, post, comment or story for good, or a profile's picture and texts. */
  "moderation.remove": {
    input: {
      target_type: "comment" | "message" | "post" | "story" | "user";
      target_id: string;
      note?: string | null | undefined;
    };
    result: Empty;
  };
  /** List the open reports, oldest first, or those with another `status`, newest first. */
  "moderation.report.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      status?: "dismissed" | "handled" | "open" | "removed" | undefined;
    };
    result: ReportPage;
    item: Report;
  };
  /** Close a report, and all other open ones on the same thing. `remove` also removes it. On a report that was closed in another way, `remove` still does so, and the other actions are a `conflict`. */
  "moderation.report.resolve": {
    input: {
      report_id: string;
      action: "dismiss" | "handled" | "remove";
      note?: string | null | undefined;
    };
    result: Report;
  };
  /** See whether an account is suspended or banned. */
  "moderation.standing.get": {
    input: {
      user_id: string;
    };
    result: UserStanding;
  };
  /** Suspend an account `until` a time, ban it, or lift either. Its logins end and its sockets close at once. */
  "moderation.standing.put": {
    input: {
      user_id: string;
      standing: "active" | "banned" | "suspended";
      until?: string | null | undefined;
      note?: string | null | undefined;
    };
    result: UserStanding;
  };
  /** List the words and phrases that are refused. */
  "moderation.word.list": {
    input: Record<string, never>;
    result: FilteredWords;
  };
  /** Replace the words and phrases that are refused. They match whole words, ignoring case and accents. */
  "moderation.word.put": {
    input: {
      words: string[];
    };
    result: FilteredWords;
  };
  /** List whom one has muted. */
  "muted.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Confirm that notifications have reached a client, so that they are neither pushed nor replayed. */
  "notification.ack": {
    input: {
      notification_ids?: string[] | null | undefined;
      all?: boolean | undefined;
      versions?: Record<string, number> | undefined;
    };
    result: Empty;
  };
  /** Count one's unread notifications, and give the badge that pushes carry. */
  "notification.count": {
    input: Record<string, never>;
    result: UnreadCounts;
  };
  /** Say whether a client has confirmed a notification, and what became of its push to each device. */
  "notification.delivery": {
    input: {
      notification_id: string;
    };
    result: Delivery;
  };
  /** List one's notifications, latest first. The counts cover all, whatever the filter. */
  "notification.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      unread?: boolean | null | undefined;
      notification_type?: "call_cancelled" | "call_incoming" | "call_missed" | "comment" | "custom" | "follow" | "follow_approved" | "follow_request" | "friend_accept" | "friend_request" | "like" | "mention" | "message" | "tag" | null | undefined;
    };
    result: NotificationPage;
    item: Notification;
  };
  /** Read one's notification preferences. */
  "notification.preferences.get": {
    input: Record<string, never>;
    result: NotificationPreferences;
  };
  /** Change the given preferences, and within `push` and `categories` the given keys. They govern pushes only. */
  "notification.preferences.update": {
    input: {
      push?: Record<string, boolean> | undefined;
      categories?: Record<string, boolean> | undefined;
      show_previews?: boolean | undefined;
      mentions_in_muted_chats?: boolean | undefined;
      badge_counts_muted_chats?: boolean | undefined;
      quiet_hours?: QuietHours | null | undefined;
      calls_in_quiet_hours?: boolean | undefined;
    };
    result: NotificationPreferences;
  };
  /** Mark notifications as read, on all one's devices. This does not move a chat's read mark. */
  "notification.read": {
    input: {
      notification_ids?: string[] | null | undefined;
      all?: boolean | undefined;
    };
    result: UnreadCounts;
  };
  /** Publish a post. Hashtags and @names are read from the caption. The account's level applies too. */
  "post.create": {
    input: {
      idempotency_key?: string | null | undefined;
      caption?: string | null | undefined;
      attachment_ids?: string[] | undefined;
      post_type?: "reel" | null | undefined;
      audio_id?: string | null | undefined;
      visibility?: "close-friends" | "close_friends" | "followers" | "friends" | "public" | undefined;
      group_id?: string | null | undefined;
      location_id?: string | null | undefined;
      user_tags?: TagUser[] | undefined;
      comments_disabled?: boolean | undefined;
      likes_hidden?: boolean | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      repost_of_id?: string | null | undefined;
    };
    result: Post;
  };
  /** Hide one's post at once. It can be restored for 30 days and is then erased; with `forever`, erased now. A group's admin may also delete a member's post in it, which is always for ever. */
  "post.delete": {
    input: {
      post_id: string;
      forever?: boolean | undefined;
    };
    result: Empty;
  };
  /** List one's deleted posts that can still be restored. */
  "post.deleted.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: PostPage;
    item: Post;
  };
  /** Keep a post out of one's feeds, Explore and public lists, and rank its author's and ones like it lower. */
  "post.dismiss": {
    input: {
      post_id: string;
    };
    result: Empty;
  };
  /** Read one post. */
  "post.get": {
    input: {
      post_id: string;
    };
    result: Post;
  };
  /** List the posts of a group that one is in, newest first. */
  "post.group.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      chat_id: string;
    };
    result: PostPage;
    item: Post;
  };
  /** Set one's reaction to a post, in place of any earlier one. Each kind counts as a like. */
  "post.like": {
    input: {
      post_id: string;
      reaction_type?: "angry" | "laugh" | "like" | "love" | "sad" | "wow" | undefined;
    };
    result: Post;
  };
  /** List who has reacted to a post, latest first. While `likes_hidden`, only its author may. */
  "post.like.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      post_id: string;
    };
    result: LikerPage;
    item: Liker;
  };
  /** List those of someone's posts that one may see, newest first. */
  "post.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      user_id: string;
    };
    result: PostPage;
    item: Post;
  };
  /** Count a play of a reel or video. One person counts once a minute, so a retry is safe. */
  "post.play": {
    input: {
      post_id: string;
    };
    result: Plays;
  };
  /** List the public posts of public accounts, newest first. */
  "post.public.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: PostPage;
    item: Post;
  };
  /** Bring back a post that one deleted in the last 30 days, with its comments and reactions. */
  "post.restore": {
    input: {
      post_id: string;
    };
    result: Post;
  };
  /** Save a post to one's private list. */
  "post.save": {
    input: {
      post_id: string;
    };
    result: Post;
  };
  /** List the posts that one has saved and can still see, latest saved first. */
  "post.saved.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: PostPage;
    item: Post;
  };
  /** Record that one has shared a post. It counts in ranking, and widens nobody's access. */
  "post.share": {
    input: {
      post_id: string;
    };
    result: Post;
  };
  /** List the posts that one has shared and can still see, latest shared first. */
  "post.shared.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: PostPage;
    item: Post;
  };
  /** Take back a "not interested". */
  "post.undismiss": {
    input: {
      post_id: string;
    };
    result: Empty;
  };
  /** Take back one's reaction to a post. */
  "post.unlike": {
    input: {
      post_id: string;
    };
    result: UndonePost;
  };
  /** Take a post off one's saved list. */
  "post.unsave": {
    input: {
      post_id: string;
    };
    result: UndonePost;
  };
  /** Take back one's share of a post. */
  "post.unshare": {
    input: {
      post_id: string;
    };
    result: UndonePost;
  };
  /** Stop `post.activity` for a post on this socket. */
  "post.unwatch": {
    input: {
      post_id: string;
    };
    result: Empty;
  };
  /** Change the given fields of one's post. A narrower audience holds at once. */
  "post.update": {
    input: {
      post_id: string;
      caption?: string | null | undefined;
      visibility?: "close-friends" | "close_friends" | "followers" | "friends" | "public" | undefined;
      location_id?: string | null | undefined;
      user_tags?: TagUser[] | undefined;
      comments_disabled?: boolean | undefined;
      likes_hidden?: boolean | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      repost_of_id?: string | null | undefined;
    };
    result: Post;
  };
  /** Get `post.activity` on this socket, until `post.unwatch` or its closing. Gives the post as it is. */
  "post.watch": {
    input: {
      post_id: string;
    };
    result: Post;
  };
  /** Read the presence of friends, and of those who chose a chat that one is in. Anyone else is left out. */
  "presence.get": {
    input: {
      user_ids: string[];
    };
    result: PresenceList;
  };
  /** List one's reactions to the posts that one can see and to their comments, latest first. */
  "reaction.own.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: OwnReactionPage;
    item: OwnReaction;
  };
  /** List the reels that one may see, or those with this `audio_id`, newest first. */
  "reel.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      kind?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
      audio_id?: string | null | undefined;
    };
    result: PostPage;
    item: Post;
  };
  /** Report a person, or a message, post, comment or story that one can see. Only moderators learn who did. */
  "report.create": {
    input: {
      idempotency_key?: string | null | undefined;
      target_type: "comment" | "message" | "post" | "story" | "user";
      target_id: string;
      reason: "harassment" | "hate" | "illegal" | "impersonation" | "other" | "self_harm" | "sexual" | "spam" | "violence";
      details?: string | null | undefined;
    };
    result: Receipt;
  };
  /** Say which operations this server has closed to the caller, so that an app can hide them. */
  "server.get": {
    input: Record<string, never>;
    result: ServerInfo;
  };
  /** Keep one's story past its time, for oneself alone. */
  "story.archive": {
    input: {
      story_id: string;
    };
    result: Story;
  };
  /** List one's archived stories, newest first. */
  "story.archive.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: StoryPage;
    item: Story;
  };
  /** Post a story from a `file`, or from a completed upload. Others see it once its media is ready. */
  "story.create": {
    input: {
      idempotency_key?: string | null | undefined;
      filter?: "cool" | "fade" | "mono" | "sepia" | "vivid" | "warm" | null | undefined;
      sha256?: string | null | undefined;
      media_id?: string | null | undefined;
      visibility?: "close-friends" | "close_friends" | "followers" | "friends" | "public" | undefined;
      stickers?: AddSticker[] | undefined;
      mentions?: string[] | undefined;
      archive?: boolean | undefined;
    };
    result: Story;
  };
  /** Erase one's story, also from the archive and highlights. It cannot be restored. */
  "story.delete": {
    input: {
      story_id: string;
    };
    result: Empty;
  };
  /** Read one story. Only `story.view` tells its author. */
  "story.get": {
    input: {
      story_id: string;
    };
    result: Story;
  };
  /** List those of someone's live stories that one may see, oldest first. */
  "story.list": {
    input: {
      user_id: string;
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: StoryPage;
    item: Story;
  };
  /** Answer a story with a message in the private chat with its author, which is opened if need be. */
  "story.reply": {
    input: {
      story_id: string;
      text: string;
      client_id?: string | null | undefined;
      idempotency_key?: string | null | undefined;
    };
    result: Message;
  };
  /** List the followed, unmuted people who have live stories that one may see, closest and newest first. */
  "story.tray": {
    input: Record<string, never>;
    result: Tray;
  };
  /** Stop keeping a story. One that is past its time, and in no highlight, is erased. */
  "story.unarchive": {
    input: {
      story_id: string;
    };
    result: Empty;
  };
  /** Record that one has seen a story. Its author can list who has. */
  "story.view": {
    input: {
      story_id: string;
    };
    result: Empty;
  };
  /** List who has seen one's story, and how they voted, latest first. */
  "story.viewer.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      story_id: string;
    };
    result: ViewerPage;
    item: StoryViewer;
  };
  /** Vote in a live story's poll, once. The author sees who chose what. */
  "story.vote": {
    input: {
      story_id: string;
      option: number;
      sticker?: number | null | undefined;
    };
    result: Story;
  };
  /** Get one's chats, and for those named with a position the entries after it, oldest first. */
  "sync": {
    input: {
      chats?: Record<string, number> | undefined;
      epoch?: string | null | undefined;
      only?: boolean | undefined;
      cursor?: string | null | undefined;
    };
    result: Synced;
    item: SyncedChat;
  };
  /** Remove one's picture. */
  "user.avatar.delete": {
    input: Record<string, never>;
    result: User;
  };
  /** Make a completed picture one's `profile_pic_url`. The earlier one is erased. */
  "user.avatar.put": {
    input: {
      media_id: string;
    };
    result: User;
  };
  /** Block someone, both ways and everywhere but in shared groups. Only oneself sees the `reason`. */
  "user.block": {
    input: {
      user_id: string;
      idempotency_key?: string | null | undefined;
      reason?: string | null | undefined;
    };
    result: Empty;
  };
  /** Delete one's account and all that one has made, for good. */
  "user.delete": {
    input: {
      password?: string | null | undefined;
    };
    result: Empty;
  };
  /** Follow someone, or ask to if their account is not public or wants approval. */
  "user.follow": {
    input: {
      user_id: string;
      idempotency_key?: string | null | undefined;
    };
    result: FollowResult;
  };
  /** Read a profile. One's own (`me`) also has the phone number, email address and settings. */
  "user.get": {
    input: {
      user_id: string;
    };
    result: User;
  };
  /** Find one user by exact username. */
  "user.lookup": {
    input: {
      username: string;
    };
    result: User;
  };
  /** Keep someone's posts out of one's feeds, and them out of one's suggestions. They are not told. */
  "user.mute": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** List the people who follow both oneself and someone whose followers one may see. */
  "user.mutual.list": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      user_id: string;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** List public accounts, the most followed first. */
  "user.popular": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Say how one stands to someone. Only the one who blocked is told `blocked`. */
  "user.relationship": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** Find people by the start of any word of their names, ignoring case and accents, or by `custom`. */
  "user.search": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
      query?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: UserPage;
    item: User;
  };
  /** Suggest people to follow, using only lists that one may see. */
  "user.suggestions": {
    input: {
      cursor?: string | null | undefined;
      limit?: number | undefined;
    };
    result: PeoplePage;
    item: ListedUser;
  };
  /** Lift one's block. Follows do not come back. */
  "user.unblock": {
    input: {
      user_id: string;
    };
    result: Empty;
  };
  /** Stop following someone, or take back the request to. */
  "user.unfollow": {
    input: {
      user_id: string;
    };
    result: Empty;
  };
  /** Stop muting someone. */
  "user.unmute": {
    input: {
      user_id: string;
    };
    result: Relationship;
  };
  /** Change the given fields of one's profile; null clears a text or the birth date. */
  "user.update": {
    input: {
      username?: string | undefined;
      display_name?: string | null | undefined;
      bio?: string | null | undefined;
      city?: string | null | undefined;
      birth_date?: string | null | undefined;
      visibility?: "friends-only" | "private" | "public" | undefined;
      follow_approval_required?: boolean | undefined;
      followers_visible?: "followers" | "private" | "public" | undefined;
      following_visible?: "followers" | "private" | "public" | undefined;
      status_text?: string | null | undefined;
      presence_hidden?: boolean | undefined;
      personalised?: boolean | undefined;
      findable_by_phone?: boolean | undefined;
      messages_from?: "everyone" | "followed" | "requests" | undefined;
      calls_from?: "everyone" | "followed" | "nobody" | undefined;
      locale?: string | null | undefined;
      custom?: Record<string, unknown> | null | undefined;
    };
    result: User;
  };
}

export interface ServerEvents {
  /** An offer, answer or candidate, for the socket that is bound to the call. */
  "call.signal": Signal;
  /** A call in one of one's chats began or changed. */
  "call.state": CallState;
  /** The next entry of a chat's log, in `seq` order. */
  "chat.entry": ChatEntry;
  /** Watermarks that moved. Above 100 members, only one's own. */
  "chat.marks": ChatMarks;
  /** A chat after a read, a setting of one's own, a deletion or an edit of mentions changed it. */
  "chat.state": Chat;
  /** Someone else started or stopped typing. Forget it after 6 s without another. */
  "chat.typing": Typing;
  /** One's feed has a new post. It is only a hint, and is not replayed. */
  "feed.new": NewPost;
  /** This socket's login has ended, and the socket is about to close. */
  "login.ended": LoginEnded;
  /** One's upload has been processed, or has failed. */
  "media.state": Upload;
  /** A new or renewed notification. Confirm it with `notification.ack`. */
  "notification": Notification;
  /** Notifications were read, or no longer apply. */
  "notification.state": NotificationState;
  /** A post that this socket watches has changed. Coalesced. */
  "post.activity": PostActivity;
  /** The presence of a friend, or of a private chat's peer, has changed. */
  "presence": PresenceState;
  /** Events may have been missed: call `sync`. */
  "resync": Empty;
  /** One's tray has a new story. It is only a hint, and is not replayed. */
  "story.new": NewStory;
}
