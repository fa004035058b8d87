"""Announces to this node's sockets directly, and to other nodes' through the bus."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec

from domain.chat.hooks import turn_taken, turn_wanted
from domain.chat.log.states import ChatStates
from domain.chat.resolved import Resolved
from domain.core.hooks import Hooks
from domain.core.operations import Event
from gateway.directory import Directory, user_topic
from gateway.frames import event_frame
from gateway.hooks import frames_relayed, post_change_received
from gateway.routes import Routes, chat_topic
from storage.bus import EVERY_NODE, Bus
from storage.chat.records import MembersEntry


class _Notice(msgspec.Struct, tag=True, array_like=True, gc=False):
    pass


class Stored(_Notice):
    chat_id: str
    items: Sequence[Resolved]


class Reached(_Notice):
    chat_id: str
    seq: int


class Joined(_Notice):
    chat_id: str
    seq: int
    user_id: str


class ToChat(_Notice):
    chat_id: str
    seq: int
    frames: bytes
    except_user: str


class ToUser(_Notice):
    user_id: str
    frames: bytes


class ToSocket(_Notice):
    address: str
    frames: bytes


class PostChanged(_Notice):
    post_id: str
    comment_id: str | None


class TurnWanted(_Notice):
    chat_id: str
    losses: int


Notice = Stored | Reached | Joined | ToChat | ToUser | ToSocket | PostChanged | TurnWanted
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Notice).decode


def _node_topic(node: str) -> str:
    return f"n:{node}"


def _post_topic(post_id: str) -> str:
    return f"p:{post_id}"


@dataclass
class Fanout:
    """The domain's `Announcer`."""

    _directory: Directory
    _routes: Routes
    _states: ChatStates
    _bus: Bus
    _hooks: Hooks

    async def start(self) -> None:
        await self._bus.start(self._receive, self._directory.after_gap)

    def entries(self, chat_id: str, stored: Sequence[Resolved], *, more_follow: bool) -> None:
        for item in stored:
            if isinstance(item.entry, MembersEntry) and item.entry.added:
                self.joined(chat_id, item.entry.seq, item.entry.added)
        self._routes.deliver(chat_id, stored, more_follow=more_follow)
        self._bus.publish(chat_topic(chat_id), _encode(Stored(chat_id, stored)))

    def reached(self, chat_id: str, seq: int) -> None:
        self._routes.reached(chat_id, seq)
        self._bus.publish(chat_topic(chat_id), _encode(Reached(chat_id, seq)))

    def joined(self, chat_id: str, seq: int, user_ids: Collection[str]) -> None:
        self._directory.joined(chat_id, seq, user_ids)
        for user_id in user_ids:
            self._bus.publish(user_topic(user_id), _encode(Joined(chat_id, seq, user_id)))

    def to_chat(self, chat_id: str, seq: int, event: Event, payload: object, except_user: str = "") -> None:
        frames = event_frame(event, payload)
        self._routes.send(chat_id, seq, frames, except_user)
        self._bus.publish(chat_topic(chat_id), _encode(ToChat(chat_id, seq, frames, except_user)))

    def to_user(self, user_id: str, event: Event, payload: object) -> None:
        frames = event_frame(event, payload)
        self._directory.send(user_id, frames)
        self._bus.publish(user_topic(user_id), _encode(ToUser(user_id, frames)))

    def subscribe_to_node(self, node: str) -> None:
        self._bus.subscribe(_node_topic(node))

    async def to_socket(self, node: str, address: str, frames: bytes) -> bool:
        """On another node. False if Redis did not take it."""
        self._bus.publish(_node_topic(node), _encode(ToSocket(address, frames)))
        return await self._bus.flush()

    def subscribe_to_post(self, post_id: str) -> None:
        self._bus.subscribe(_post_topic(post_id))

    def unsubscribe_from_post(self, post_id: str) -> None:
        self._bus.unsubscribe(_post_topic(post_id))

    async def subscribed(self) -> None:
        await self._bus.subscribed()

    def post_changed(self, post_id: str, comment_id: str | None) -> None:
        self._hooks.emit(post_change_received, post_id, comment_id)
        self._bus.publish(_post_topic(post_id), _encode(PostChanged(post_id, comment_id)))

    def ask_turn(self, chat_id: str, losses: int) -> None:
        # To every node: one that only writes to the chat, over HTTP, does not subscribe to it.
        self._bus.publish(EVERY_NODE, _encode(TurnWanted(chat_id, losses)))

    async def flush(self) -> bool:
        return await self._bus.flush()

    def _receive(self, topic: str, payload: bytes) -> None:
        match notice := _decode(payload):
            case Stored():
                self._states.absorb(notice.chat_id, [item.entry for item in notice.items])
                self._routes.deliver(notice.chat_id, notice.items)
                self._hooks.emit(turn_taken, notice.chat_id)
            case Reached():
                self._routes.reached(notice.chat_id, notice.seq)
            case Joined():
                self._directory.joined(notice.chat_id, notice.seq, [notice.user_id])
            case ToChat():
                self._routes.send(notice.chat_id, notice.seq, notice.frames, notice.except_user)
            case ToUser():
                self._directory.send(notice.user_id, notice.frames)
            case ToSocket():
                self._hooks.emit(frames_relayed, notice.address, notice.frames)
            case PostChanged():
                self._hooks.emit(post_change_received, notice.post_id, notice.comment_id)
            case TurnWanted():
                self._hooks.emit(turn_wanted, notice.chat_id, notice.losses)
