"""Wires the calls of one node."""

from datetime import timedelta

from domain.notifications.notifier import Notifier
from gateway.socket_registry import LocalSocketRegistry
from server.wiring.core import Core
from server.wiring.delivery import DeliveryWiring
from signaling.call_writer import CallWriter
from signaling.calls import Calls
from signaling.echo.calls import EchoCalls, EchoPolicy
from signaling.follow_up import CallFollowUp
from signaling.history import CallHistory
from signaling.ice import IceServers
from signaling.liveness import Liveness
from signaling.permissions import CallPermissions
from signaling.relay import Relay
from signaling.removals import POLL_SECONDS, Removals
from storage.calls.calls import CallStore
from storage.calls.nodes import NodeStore
from storage.identity.logins import LoginStore

_SWEEP_SECONDS = 1


class CallWiring:
    def __init__(self, core: Core, delivery: DeliveryWiring, notifier: Notifier) -> None:
        settings, mongo, background = core.settings, core.mongo, core.background
        chats, sockets = delivery.chats, LocalSocketRegistry(delivery.fanout)
        store, ring = CallStore(mongo), timedelta(seconds=settings.ring_seconds)
        ice = IceServers(settings.ice_urls, settings.turn_secret, timedelta(seconds=settings.turn_seconds))
        networks = [str(network) for network in settings.test_call_networks]
        echoes = EchoCalls(
            EchoPolicy(settings.test_calls, settings.test_call_seconds, networks), ice, sockets, background
        )
        self._background = background
        self.switchboard = CallWriter(store, chats, CallFollowUp(chats, notifier), background)
        grace = timedelta(seconds=settings.call_grace_seconds)
        self.liveness = Liveness(store, NodeStore(mongo), self.switchboard, sockets, grace, background)
        sockets.on_close += [self.liveness.note_closed, echoes.note_closed]
        self.vetting = CallPermissions(store, LoginStore(mongo), chats, self.switchboard, self.liveness, background)
        core.sessions.on_recheck.append(self.vetting.review)
        self._removals = Removals(store, chats.accounts, sockets)
        self.history = CallHistory(store, chats, self.switchboard, ring)
        self.subjects: list[object] = [
            ice,  # its path comes before `/calls/{call_id}`
            self.history,
            Calls(store, chats, self.switchboard, self.liveness, self.vetting, sockets, echoes, ring),
            Relay(store, chats, self.switchboard, sockets, echoes, background),
            echoes,
        ]

    async def start(self) -> None:
        """On every node, worker or not: a call must end even where no worker runs."""
        await self.liveness.start()
        self._background.every(_SWEEP_SECONDS, self.switchboard.sweep)
        self._background.every(POLL_SECONDS, self._removals.poll)
