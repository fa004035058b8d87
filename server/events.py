"""Every event that the server sends to sockets. The published documents and the clients' types derive from it."""

from domain.calls.wire import CALL_SIGNAL, CALL_STATE
from domain.chat.typing_indicators import CHAT_TYPING
from domain.chat.wire import CHAT_ENTRY, CHAT_MARKS, CHAT_STATE
from domain.core.operations import RESYNC
from domain.feed.fan_out import FEED_NEW
from domain.media.wire import MEDIA_STATE
from domain.notifications.wire import NOTIFICATION, NOTIFICATION_STATE
from gateway.post_watchers import POST_ACTIVITY
from gateway.presence import PRESENCE

EVENTS = [
    CHAT_ENTRY,
    CHAT_MARKS,
    CHAT_STATE,
    CHAT_TYPING,
    PRESENCE,
    NOTIFICATION,
    NOTIFICATION_STATE,
    CALL_STATE,
    CALL_SIGNAL,
    FEED_NEW,
    POST_ACTIVITY,
    MEDIA_STATE,
    RESYNC,
]
