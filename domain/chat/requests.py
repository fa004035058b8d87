"""Input that several chat operations share."""

from typing import Annotated

from msgspec import Meta

from domain.chat.permissions import MAX_MEMBERS
from domain.core.operations import Id, Request

UserIds = Annotated[list[Id], Meta(max_length=MAX_MEMBERS)]


class ChatRef(Request, kw_only=True):
    chat_id: Id


class MessageRef(ChatRef, kw_only=True):
    message_id: Id
