"""Fills a webhook's ids in with what they name, as it is when the webhook is sent."""

from typing import Any

from domain.chat.context import ChatContext
from domain.chat.render import render_entry
from domain.core import clock
from domain.media.wire import attachment_of
from storage.social_stores import SocialStores


class WebhookPayloads:
    def __init__(self, stores: SocialStores, chats: ChatContext) -> None:
        self._stores = stores
        self._chats = chats

    async def of(self, job: dict[str, Any]) -> dict[str, Any]:
        data = dict(job["data"])
        if "seq" in data:
            states = await self._chats.log.states.fresh([data["chat_id"]])
            rows = await self._chats.stores.log.at([(data["chat_id"], data["seq"])])
            (resolved,), _ = await self._chats.log.reader.resolve(rows, states)
            data["entry"] = render_entry(resolved, 0, clock.now())
        elif job["type"] == "user.created" and (account := await self._stores.accounts.find("_id", data["user_id"])):
            data |= {"username": account.username, "external_id": account.external_id}
        elif job["type"] == "comment.created":
            comment = (await self._stores.comments.named([data["comment_id"]])).get(data["comment_id"])
            data["text"] = comment.text if comment else None
        elif job["type"] == "post.created":
            post = (await self._stores.posts.named([data["post_id"]])).get(data["post_id"])
            if post and not post.deleted_at:
                data |= {"caption": post.caption, "visibility": post.audience, "group_id": post.group_id}
                data["media"] = [attachment_of(each) for each in post.media]
        return {"type": job["type"], "timestamp": job["at"], "data": data}
