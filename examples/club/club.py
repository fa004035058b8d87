"""A running club's back end. The README beside it says how to run it."""

import asyncio
import os
import secrets
from datetime import UTC, datetime, timedelta

from hubbub_client import Client

URL = os.environ.get("HUBBUB_URL", "http://127.0.0.1:8080")


class Club:
    """What the app's own routes would call. It keeps none of Hubbub's ids: `ext:` stands before its own."""

    def __init__(self, admin: Client, club: str) -> None:
        self._admin, self._club, self._chat_id = admin, club, f"ext:{club}"

    async def found(self, title: str) -> None:
        await self._admin.admin_chat_create(chat_type="group", external_id=self._club, title=title, history="all")

    async def join(self, runner: str, name: str, locale: str) -> str:
        """Gives the token for their device."""
        account = await self._admin.admin_user_create(
            username=runner, external_id=runner, display_name=name, locale=locale
        )
        await self._admin.admin_chat_member_add(chat_id=self._chat_id, user_ids=[f"ext:{runner}"])
        return account["token"]

    async def record_workout(self, runner: str, workout: str, sport: str, kilometres: float) -> None:
        """For when a watch has synced. It may sync twice, so the workout's id is the retry key."""
        await self._admin.acting_as(f"ext:{runner}").post_create(
            idempotency_key=workout,
            group_id=self._chat_id,
            kind="workout",
            custom={"sport": sport, "km": kilometres},
        )

    async def remind(self, start: datetime, before: timedelta) -> str:
        """Gives the id by which it is withdrawn if the run is called off."""
        sent = await self._admin.admin_notification_send(
            chat_id=self._chat_id,
            title="Club run",
            text="We meet at the bridge.",
            translations={"es": {"title": "Salida del club", "text": "Nos vemos en el puente."}},
            url="myclub://runs/next",
            category="reminders",
            send_at=(start - before).isoformat(),
            expires_at=start.isoformat(),
        )
        assert sent["broadcast_id"]
        return sent["broadcast_id"]

    async def call_off(self, reminder: str) -> None:
        await self._admin.admin_notification_withdraw(broadcast_id=reminder)


async def wait_for_reminder(name: str, runner: Client) -> None:
    """A device would hear of it on its socket, or by push."""
    async with asyncio.timeout(30):
        while not (found := (await runner.notification_list(notification_type="custom"))["notifications"]):
            await asyncio.sleep(0.2)
    for each in found:
        print(f"{name} is reminded: {each.get('title')}: {each['text']}")


async def main() -> None:
    run = secrets.token_hex(3)  # so that it can be run again
    async with Client(URL, os.environ["HUBBUB_ADMIN_KEY"]) as admin:
        club, kim, luz = Club(admin, f"harriers_{run}"), f"kim_{run}", f"luz_{run}"
        await club.found("River Harriers")
        async with (
            Client(URL, await club.join(kim, "Kim", "en-GB")) as kims_phone,
            Client(URL, await club.join(luz, "Luz", "es-MX")) as luzs_phone,
        ):
            for _ in range(2):
                await club.record_workout(kim, "workout-1", "run", 10.5)
            await club.record_workout(luz, "workout-2", "ride", 42)
            await kims_phone.post_create(group_id=f"ext:harriers_{run}", caption="Who has my bottle?")
            print("Workouts in the feed:")
            async for post in luzs_phone.iter_feed_get(ranking="latest", kind="workout"):
                print(f"  {post['user']['display_name']}: {post['custom']}")
            runs = await luzs_phone.feed_groups(kind="workout", custom={"sport": "run"})
            print("Runs alone:", len(runs["posts"]))

            # Each is due in two seconds, an hour before its run.
            start, before = datetime.now(UTC) + timedelta(hours=1, seconds=2), timedelta(hours=1)
            await club.call_off(await club.remind(start, before))
            await club.remind(start, before)
            await wait_for_reminder("Kim", kims_phone)
            await wait_for_reminder("Luz", luzs_phone)


if __name__ == "__main__":
    asyncio.run(main())
