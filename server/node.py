"""Wires one process together. `serve` and `worker` are the same node, with and without a public port."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from datetime import timedelta

from domain.background import Background, report
from domain.calls.wire import CALL_SIGNAL, CALL_STATE
from domain.chat import expiry
from domain.chat.changes import Changes
from domain.chat.chat_list import ChatList
from domain.chat.context import ChatContext
from domain.chat.history import History
from domain.chat.invites import Invites
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.reader import LogReader
from domain.chat.log.states import ChatStates
from domain.chat.marks import Marks
from domain.chat.membership import Membership
from domain.chat.presenter import Presenter
from domain.chat.search import Search
from domain.chat.sending import Sending
from domain.chat.settings import Settings as ChatSettings
from domain.chat.sync import Syncing
from domain.chat.typing_status import CHAT_TYPING, TypingStatus
from domain.chat.unread import Unread
from domain.chat.wire import CHAT_ENTRY, CHAT_MARKS, CHAT_STATE
from domain.dispatch import Dispatcher
from domain.feed.fan_out import FEED_NEW
from domain.feed.snapshots import Snapshots
from domain.graph.access import Access
from domain.identity.profiles import Profiles
from domain.identity.sessions import Sessions
from domain.integration.payloads import Payloads
from domain.jobs import JobAdmin, JobHandler, JobPolicy, Worker
from domain.limits import RateLimiter
from domain.media.wire import MEDIA_STATE
from domain.moderation.auditing import Auditing
from domain.moderation.screening import POLL_SECONDS, Screening
from domain.notifications.wire import NOTIFICATION, NOTIFICATION_STATE
from domain.operations import RESYNC, operation_table
from domain.paging import Cursors
from domain.signing import Signer
from domain.writing import Writer
from gateway.deletions import DeletionNotices
from gateway.directory import Directory
from gateway.fanout import Fanout
from gateway.presence import PRESENCE, Presence
from gateway.replay import Replay
from gateway.socket_book import LocalSocketBook
from gateway.sockets import SocketEndpoint
from gateway.watching import POST_ACTIVITY
from server.http.staff import Staff
from server.settings import Settings
from server.wiring.accounts import Accounts
from server.wiring.backend import Backend
from server.wiring.calls import Telephony
from server.wiring.explore import Ranking
from server.wiring.media import Media
from server.wiring.notifications import Notifying
from server.wiring.push import PushProviders, open_providers
from server.wiring.social import Social
from server.wiring.stories import story_subjects
from storage import migrations
from storage.bus import Bus
from storage.chat.stores import ChatStores
from storage.feed.snapshots import SnapshotStore
from storage.graph.ties import TieStore
from storage.idempotency import IdempotencyStore
from storage.identity.accounts import AccountStore
from storage.identity.logins import LoginStore
from storage.jobs import JobStore
from storage.moderation.audit import AuditStore
from storage.moderation.words import WordStore
from storage.mongo import Mongo
from storage.presence import PresenceStore
from storage.redis_link import RedisLink
from storage.social_stores import SocialStores
from storage.windows import SlidingWindows

log = logging.getLogger(__name__)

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
_SETTLE_SECONDS = 5


class Node:
    def __init__(self, settings: Settings, mongo: Mongo, redis: RedisLink, push: PushProviders, epoch: str) -> None:
        assert settings.secret
        self.settings = settings
        self.stopping = False
        self.mongo = mongo
        self.bus = Bus(redis)
        self.jobs = JobStore(mongo)
        self._background = Background()
        self._job_handlers: dict[str, JobHandler] = {}
        self._worker = Worker(self.jobs, self._job_handlers, JobPolicy())
        self._accounts, self._logins = AccountStore(mongo), LoginStore(mongo)
        self.sessions = Sessions(self._logins, self._background)
        self._limiter = RateLimiter(SlidingWindows(redis), self._background, enabled=settings.rate_limits)
        signer = Signer(settings.secret)
        self._cursors = Cursors(signer)
        self.dispatcher = Dispatcher(self._limiter, IdempotencyStore(mongo), signer)
        self._backend = Backend(settings, self.jobs)
        self.staff = Staff(self._accounts, self.sessions, settings.admin_key)
        self.auditing = Auditing(AuditStore(mongo), self._cursors)

        self._chats, directory, fanout = self._wire_chat_log()
        self._presence = Presence(PresenceStore(redis, mongo), directory, self._chats)
        directory.on_presence = self._presence.note
        self.sessions.on_end = directory.end_session
        stores = self._social_stores = SocialStores(mongo)
        self._access = Access(stores, self._background)
        self.notifying = Notifying(mongo, self._chats, self._access, self._presence, push, self._background)
        writer = Writer(mongo, self.jobs, self._worker, self.notifying.notifier, self._backend.webhooks)
        self._ranking = Ranking(settings, stores, self.jobs, self._background)
        self.media = Media(
            settings, mongo, self.jobs, writer, self._access, self._chats, self.sessions, signer, self._background
        )
        self._marks = Marks(self._chats, self.notifying.chat_alerts.note_read)
        self._sending = Sending(self._chats, self._marks, self.media.attaching)
        social = Social(
            stores,
            Snapshots(SnapshotStore(redis), self._background),
            self._access,
            writer,
            self._chats,
            self.notifying.social,
            self._presence,
            fanout,
            self._background,
            self._ranking,
            self.media,
            settings,
        )
        self.uploads = social.uploads
        self.accounts = Accounts(
            settings,
            mongo,
            stores,
            self._access,
            self._chats,
            social.tie_changes,
            self.media,
            self._backend,
            self.sessions,
            signer,
            writer,
        )
        self._job_handlers |= self.accounts.job_handlers
        self._job_handlers |= social.job_handlers | self.media.job_handlers | self._ranking.job_handlers
        story_lifetime = timedelta(seconds=settings.story_seconds)
        self._telephony = Telephony(
            settings, mongo, self._chats, self.notifying.notifier, LocalSocketBook(fanout), self._background
        )
        replay = Replay(self._background)
        replay.sources.append((CALL_STATE, self._telephony.history.for_new_sockets))
        replay.sources.append((NOTIFICATION, self.notifying.inbox.unconfirmed))
        directory.on_open = replay.note
        self.operations = operation_table(
            [
                *self.accounts.subjects,
                self._profiles(),
                self.auditing,
                *self._chat_subjects(epoch),
                self._presence,
                *self.notifying.subjects,
                *self._telephony.subjects,
                *social.subjects,
                *self.media.subjects,
                *story_subjects(
                    stores,
                    self._access,
                    writer,
                    self._chats,
                    self.media,
                    self._sending,
                    self._ranking,
                    story_lifetime,
                ),
                JobAdmin(self.jobs, self._cursors),
            ]
        )
        self.accounts.acting.operations = self.operations
        self.sockets = SocketEndpoint(
            self.operations,
            self.dispatcher,
            self.sessions,
            directory,
            self._limiter,
            self._background,
            ping_seconds=settings.ping_seconds,
            polling=settings.processes == 1,
        )

    def _wire_chat_log(self) -> tuple[ChatContext, Directory, Fanout]:
        stores = ChatStores(self.mongo)
        states = ChatStates(stores, self._background)
        reader = LogReader(stores.log, self._accounts, states)
        directory = Directory(states, reader, self.bus, self._background)
        fanout = Fanout(directory, states, self.bus)
        chat_log = ChatLog(stores, states, reader, fanout, self._background)
        fanout.on_turn_wanted, fanout.on_turn_taken = chat_log.appender.offer_turn, chat_log.appender.end_turn
        unread = Unread(stores.log)
        presenter = Presenter(stores, reader, unread)
        directory.routes.on_deletion = DeletionNotices(directory, states, presenter, self._background).note
        return (
            ChatContext(
                stores,
                self._accounts,
                chat_log,
                unread,
                presenter,
                fanout,
                self._cursors,
                self._limiter,
                TieStore(self.mongo),
                Screening(WordStore(self.mongo), self._backend.hook),
            ),
            directory,
            fanout,
        )

    def _profiles(self) -> Profiles:
        return Profiles(
            self._accounts,
            self._access,
            self._worker,
            self.sessions,
            self._cursors,
            self._ranking.interactions,
            self._chats.screening,
            self._presence.announce_settings,
        )

    def _chat_subjects(self, epoch: str) -> list[object]:
        chats = self._chats
        membership, search, sweeper = Membership(chats), Search(chats), expiry.Expiry(chats, self.jobs)
        chats.log.projector.followers += [
            search.index,
            sweeper.schedule,
            self.media.attaching.follow,
            self.notifying.chat_alerts.follow,
            self._telephony.switchboard.follow,
        ]
        if self._backend.webhooks.wanted:
            chats.log.projector.followers.append(self._backend.webhooks.follow)
        self._job_handlers[expiry.JOB_KIND] = sweeper.sweep
        return [
            ChatList(chats),
            membership,
            ChatSettings(chats, self.notifying.preferences.note_mute),
            Invites(chats, membership),
            self._sending,
            History(chats),
            Changes(chats),
            self._marks,
            search,
            TypingStatus(chats),
            Syncing(chats, epoch, self.notifying.inbox.unread_count, self._telephony.history.live_for_sync),
        ]

    async def start(self) -> None:
        await self.bus.start()
        await self._chats.log.start()
        self.sessions.start()
        await self._telephony.start()
        self._background.spawn(self._presence.run())
        await self._ranking.start()
        await self._chats.screening.refresh()
        self._background.every(POLL_SECONDS, self._chats.screening.refresh)
        self.media.start(is_worker=self.settings.worker)
        if self.settings.worker:
            self._background.spawn(self._worker.run())
            self.notifying.start_working()
            self._backend.start_working(Payloads(self._social_stores, self._chats), self._background)

    async def stop(self) -> None:
        """What cannot be finished in time is left to repair, as after a crash."""
        try:
            async with asyncio.timeout(_SETTLE_SECONDS):
                await asyncio.gather(self._worker.wind_down(), self.notifying.wind_down(), self.media.wind_down())
                await self._chats.log.drain()
                await self._presence.publish_changes()
                await self._ranking.interactions.flush()
                await self.bus.flush()
        except TimeoutError:
            log.warning("Stopped before everything was projected; repair will finish it")
        except Exception as error:
            report("stopping", error)
        await self._background.stop()
        await self.media.close()
        await self._backend.close()
        await self._chats.stores.close()
        await self._social_stores.reads.close()
        await self.bus.stop()


@contextlib.asynccontextmanager
async def running_node(settings: Settings) -> AsyncIterator[Node]:
    assert settings.mongo_url and settings.redis_url
    async with contextlib.AsyncExitStack() as stack:
        mongo = await Mongo.connect(settings.mongo_url)
        stack.push_async_callback(mongo.close)
        deployment = await migrations.require_current(mongo)
        redis = RedisLink(settings.redis_url, deployment.name)
        stack.push_async_callback(redis.close)
        await redis.check_settings()
        push = await stack.enter_async_context(open_providers(settings, mongo))
        node = Node(settings, mongo, redis, push, deployment.epoch)
        stack.push_async_callback(node.stop)
        await node.start()
        yield node
