"""Input that several chat operations share."""

from domain.core.operations import Id, Request


class ChatRef(Request, kw_only=True):
    chat_id: Id


class MessageRef(ChatRef, kw_only=True):
    message_id: Id
