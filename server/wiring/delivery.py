"""Wires the chat log to the sockets of one node. Other subjects announce through it too."""

from domain.chat.context import ChatContext
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.reader import LogReader
from domain.chat.log.states import ChatStates
from domain.chat.presenter import ChatPresenter
from domain.chat.unread import Unread
from domain.core.content_filter import ContentFilter
from gateway.deletions import DeletionNotices
from gateway.directory import Directory
from gateway.fanout import Fanout
from gateway.presence import Presence
from gateway.replay import Replay
from server.wiring.backend import BackendWiring
from server.wiring.core import Core
from storage.chat.stores import ChatStores
from storage.filtered_words import WordStore
from storage.presence import PresenceStore


class DeliveryWiring:
    def __init__(self, core: Core, backend: BackendWiring) -> None:
        mongo, background = core.mongo, core.background
        stores, accounts = ChatStores(mongo), core.stores.accounts
        states = ChatStates(stores, background)
        reader = LogReader(stores.log, accounts, states)
        directory = self.directory = Directory(states, reader, core.bus, background)
        fanout = self.fanout = Fanout(directory, states, core.bus)
        log, unread = ChatLog(stores, states, reader, fanout, background), Unread(stores.log)
        presenter = ChatPresenter(stores, reader, unread)
        screening = ContentFilter(WordStore(mongo), backend.hook)
        self.chats = ChatContext(
            stores,
            accounts,
            log,
            unread,
            presenter,
            fanout,
            core.cursors,
            core.limiter,
            core.stores.relationships,
            screening,
        )
        self.presence = Presence(PresenceStore(core.redis, mongo), directory, self.chats)
        self.replay = Replay(background)

        fanout.on_turn_wanted, fanout.on_turn_taken = log.appender.offer_turn, log.appender.end_turn
        directory.routes.on_deletion = DeletionNotices(directory, states, presenter, background).note
        directory.on_presence, directory.on_open = self.presence.note, self.replay.note
        core.sessions.on_end = directory.end_session
