"""Wires the chat operations of one node, and all that follows its log."""

from typing import Any

from domain.chat import consent, expiry
from domain.chat.abandoned import AbandonedGroups
from domain.chat.chat_list import ChatList
from domain.chat.context import ChatContext
from domain.chat.edits import Edits
from domain.chat.history import History
from domain.chat.invites import Invites
from domain.chat.marks import Marks
from domain.chat.members import Members
from domain.chat.messages import Messages
from domain.chat.reactions import Reactions
from domain.chat.search import Search
from domain.chat.settings import ChatSettings
from domain.chat.sync import ChatSync
from domain.chat.typing_indicators import TypingIndicators
from domain.core.jobs import Unfinished
from server.wiring.backend import BackendWiring
from server.wiring.calls import CallWiring
from server.wiring.core import Core
from server.wiring.media import MediaWiring
from server.wiring.notifications import NotificationWiring
from storage.chat.jobs import ERASE_GROUP, REVIEW_CHATS


class ChatWiring:
    def __init__(
        self,
        core: Core,
        chats: ChatContext,
        notifications: NotificationWiring,
        media: MediaWiring,
        calls: CallWiring,
        backend: BackendWiring,
        epoch: str,
    ) -> None:
        marks, search = Marks(chats, notifications.chat_alerts.note_read), Search(chats)
        self.sending = Messages(chats, marks, media.attaching)
        self.membership = Members(chats)
        self.expiry = expiry.Expiry(chats, core.jobs)
        abandoned = AbandonedGroups(chats, self.expiry, core.jobs)
        chats.log.projector.followers += [
            search.index,
            self.expiry.schedule,
            abandoned.schedule,
            media.attaching.follow,
            notifications.chat_alerts.follow,
            calls.vetting.follow,
        ]
        if backend.webhooks.wanted:
            chats.log.projector.followers.append(backend.webhooks.follow)

        async def review_chats(payload: dict[str, Any]) -> Unfinished | None:
            if other_id := payload.get("other_id"):
                await calls.vetting.review([payload["user_id"], other_id])
            return await consent.review_as_job(chats, payload)

        core.job_handlers |= {
            expiry.JOB_KIND: self.expiry.sweep,
            ERASE_GROUP: abandoned.erase,
            REVIEW_CHATS: review_chats,
        }
        self.subjects: list[object] = [
            ChatList(chats),
            self.membership,
            ChatSettings(chats, notifications.preferences.note_mute),
            Invites(chats, self.membership),
            self.sending,
            History(chats),
            Edits(chats),
            Reactions(chats),
            marks,
            search,
            TypingIndicators(chats),
            ChatSync(chats, epoch, notifications.inbox.unread_count, calls.history.live_for_sync),
        ]
