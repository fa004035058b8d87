"""A marketplace's back end. The README beside it says how to run it."""

import asyncio
import hmac
import os
import re
import secrets
from typing import Any

from aiohttp import web
from hubbub_client import Client, HubbubError
from standardwebhooks import Webhook, WebhookVerificationError

URL = os.environ.get("HUBBUB_URL", "http://127.0.0.1:8080")
HOOK_PORT = int(os.environ.get("HOOK_PORT", "8099"))
SECRET = os.environ["HUBBUB_WEBHOOK_SECRET"]
PHONE_NUMBER = re.compile(r"(?<![\d-])(?!\d{4}-\d\d-\d\d)\+?\d(?:[\s().-]{0,2}\d){7,}")  # and no date
PRICES = range(1, 100_000)


def is_new_offer(data: dict[str, Any]) -> bool:
    """The only `custom` that a client may write. It cannot be edited, so what a seller accepts is what they saw."""
    price = data["custom"].get("offer")
    return "message_id" not in data and price in PRICES and data["custom"] == {"offer": price, "status": "open"}


def chat_about(listing: str, buyer: str) -> str:
    """A chat's members see its id, and the seller must not learn the buyer's."""
    return f"{listing}.{hmac.new(SECRET.encode(), f'{listing} {buyer}'.encode(), 'sha256').hexdigest()[:16]}"


async def before_send(request: web.Request) -> web.Response:
    """Hubbub asks this about each message, title and profile before it stores it."""
    try:
        data = Webhook(SECRET).verify(await request.read(), dict(request.headers))["data"]
    except WebhookVerificationError:
        return web.Response(status=401)
    if data["custom"] is not None and not is_new_offer(data):
        return web.json_response({"allow": False, "reason": "Only the seller can accept an offer."})
    if any(map(PHONE_NUMBER.search, data.get("file_names", ()))):
        return web.json_response({"allow": False, "reason": "Take the number out of the file's name."})
    return web.json_response({"allow": True, "text": data["text"] and PHONE_NUMBER.sub("[hidden]", data["text"])})


class Marketplace:
    """What the app's own routes would call. It keeps none of Hubbub's ids: `ext:` stands before its own."""

    def __init__(self, admin: Client) -> None:
        self._admin = admin

    async def sign_up(self, customer: str, name: str) -> str:
        """Gives the token for their device."""
        username = f"member_{secrets.token_hex(4)}"  # others see it
        account = await self._admin.admin_user_create(username=username, external_id=customer, display_name=name)
        return account["token"]

    async def ask_about(self, listing: str, title: str, seller: str, buyer: str) -> str:
        """However often the buyer presses the button, there is one chat."""
        both = [f"ext:{seller}", f"ext:{buyer}"]
        chat = await self._admin.admin_chat_create(
            chat_type="group",
            external_id=chat_about(listing, buyer),
            member_ids=both,
            title=title,
            custom={"listing": listing, "state": "for sale"},
            history="all",
        )
        await self._admin.admin_chat_member_add(chat_id=chat["chat_id"], user_ids=both)  # if one had left
        return chat["chat_id"]

    async def accept_offer(self, listing: str, buyer: str, message_id: str) -> None:
        """For a route that has checked that the listing's seller is calling."""
        chat_id = f"ext:{chat_about(listing, buyer)}"
        offers = self._admin.iter_admin_message_list(chat_id=chat_id, custom={"status": "open"})
        (terms,) = [each["custom"] or {} async for each in offers if each["message_id"] == message_id]
        await self._admin.admin_message_update(
            chat_id=chat_id, message_id=message_id, custom=terms | {"status": "accepted"}
        )
        # On the chat too, since a sender can delete their message.
        sold = {"listing": listing, "state": "sold", "price": terms["offer"]}
        await self._admin.admin_chat_update(chat_id=chat_id, custom=sold)
        await self._admin.admin_message_send(chat_id=chat_id, text="The offer has been accepted.", notify=True)

    async def call_support(self, listing: str, buyer: str, agent: str) -> None:
        await self._admin.admin_chat_member_add(chat_id=f"ext:{chat_about(listing, buyer)}", user_ids=[f"ext:{agent}"])


async def play(shop: Marketplace) -> None:
    run = secrets.token_hex(3)  # so that it can be run again
    sam, bea, ada, listing = (f"{name}_{run}" for name in ("sam", "bea", "ada", "bike"))
    async with (
        Client(URL, await shop.sign_up(sam, "Sam")) as seller,
        Client(URL, await shop.sign_up(bea, "Bea")) as buyer,
        Client(URL, await shop.sign_up(ada, "Ada from support")) as agent,
    ):
        chat_id = await shop.ask_about(listing, "A blue bicycle", sam, bea)
        assert chat_id == await shop.ask_about(listing, "A blue bicycle", sam, bea)
        await seller.message_send(chat_id=chat_id, text="Free on 2027-01-09. Call +1 415 555 0100")
        offer = await buyer.message_send(chat_id=chat_id, text="My offer", custom={"offer": 80, "status": "open"})
        try:
            await buyer.message_edit(chat_id=chat_id, message_id=offer["message_id"], custom={"status": "accepted"})
        except HubbubError as error:
            print("The buyer tries to accept it:", error.message)
        await shop.accept_offer(listing, bea, offer["message_id"])
        (sold,) = (await buyer.chat_list(custom={"state": "sold"}))["chats"]
        print(f"The buyer has bought: {sold['title']} ({sold['unread_count']} unread)")
        await shop.call_support(listing, bea, ada)
        print("The agent reads:")
        async for message in agent.iter_message_list(chat_id=chat_id, after_seq=0):
            if message["text"]:
                print(
                    f"  {message['sender']['display_name']}: {message['text']} {message.get('custom') or ''}".rstrip()
                )


async def main() -> None:
    app = web.Application()
    app.add_routes([web.post("/", before_send)])
    hook = web.AppRunner(app)
    await hook.setup()
    try:
        await web.TCPSite(hook, "127.0.0.1", HOOK_PORT).start()
        async with Client(URL, os.environ["HUBBUB_ADMIN_KEY"]) as admin:
            await play(Marketplace(admin))
    finally:
        await hook.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
