"""Fills a webhook's ids in with what they name, as it is when the webhook is sent."""

from dataclasses import dataclass
from typing import Any

from domain.chat.kinds import render_entry
from domain.chat.log.chat_log import ChatLog
from domain.core import clock
from domain.core.custom import shown_custom
from domain.media.wire import attachment_of
from domain.notifications.unread_webhooks import UnreadWebhooks
from storage.chat.log import LogStore
from storage.identity.accounts import AccountStore
from storage.posts.comments import CommentStore
from storage.posts.posts import PostStore


@dataclass
class WebhookPayloads:
    _log: ChatLog
    _log_store: LogStore
    _accounts: AccountStore
    _comments: CommentStore
    _posts: PostStore
    _unread: UnreadWebhooks

    async def of(self, event: str, ids: dict[str, Any]) -> dict[str, Any] | None:
        """None if it is no longer true."""
        if event == "notification.unread":
            return await self._unread.payload(**ids)
        data = dict(ids)
        if "seq" in data:
            states = await self._log.states.fresh([data["chat_id"]])
            rows = await self._log_store.at([(data["chat_id"], data["seq"])])
            (resolved,), _ = await self._log.reader.resolve(rows, states)
            data["entry"] = render_entry(resolved, 0, clock.now())
        elif event == "user.created" and (account := await self._accounts.find("_id", data["user_id"])):
            data |= {"username": account.username, "external_id": account.external_id}
        elif event == "comment.created":
            comment = (await self._comments.named([data["comment_id"]])).get(data["comment_id"])
            data["text"] = comment.text if comment else None
        elif event in ("post.created", "post.updated"):
            post = (await self._posts.named([data["post_id"]])).get(data["post_id"])
            if post and not post.deleted_at:
                data |= {"caption": post.caption, "visibility": post.audience, "group_id": post.group_id}
                data |= {"kind": post.kind, "custom": shown_custom(post.custom), "repost_of_id": post.repost_of_id}
                data["media"] = [attachment_of(each) for each in post.media]
        return data
