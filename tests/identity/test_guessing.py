"""Wrong passwords slow the guesser, and not the account's owner."""

import asyncio
import itertools

import pytest

from harness.servers import free_port
from harness.waiting import until
from tests.support.clients import code_of, unique

PASSWORD, NEW_PASSWORD = "correct horse", "battery staple"
ADDRESSES = (f"198.51.100.{n}" for n in itertools.count(1))


@pytest.fixture(scope="module")
def limited(serving):
    with serving(HUBBUB_RATE_LIMITS="on", HUBBUB_TRUSTED_PROXIES="127.0.0.0/8") as server:
        yield server


class Owner:
    async def register(self, api):
        self.api, self.name = api, unique()
        self.reply = await api.call("auth.register", username=self.name, password=PASSWORD)
        self.device = api.signed_in(self.reply)
        return self

    def log_in(self, address, password=PASSWORD, **fields):
        return self.api.call("auth.login", {"X-Forwarded-For": address}, login=self.name, password=password, **fields)

    async def guess(self, address, times=10, **fields):
        return sorted(await asyncio.gather(*(code_of(self.log_in(address, "wrong", **fields)) for _ in range(times))))


@pytest.fixture
async def owner(world, limited):
    return await Owner().register(world.api(limited))


async def test_guesses_from_a_shared_address_bar_no_signed_in_device(owner):
    shared = next(ADDRESSES)
    assert await owner.guess(shared) == ["unauthenticated"] * 10
    assert await code_of(owner.log_in(shared)) == "rate_limited"
    change = {"current_password": PASSWORD, "new_password": NEW_PASSWORD}
    await owner.device.call("auth.password.change", {"X-Forwarded-For": shared}, **change)


async def test_guesses_from_many_addresses_bar_no_known_device(owner):
    for address in itertools.islice(ADDRESSES, 10):
        assert await owner.guess(address) == ["unauthenticated"] * 10
    assert await code_of(owner.log_in(next(ADDRESSES))) == "rate_limited"
    assert await code_of(owner.device.call("user.delete", password="wrong")) == "forbidden"
    await owner.device.call("auth.logout")

    proof, anothers = owner.reply["device_proof"], (await Owner().register(owner.api)).reply["device_proof"]
    for false in (anothers, f"0{proof}", "", "é.é"):
        assert await code_of(owner.log_in(address, device_proofs=[false])) == "rate_limited"
    assert (await owner.log_in(address, device_proofs=[anothers, proof]))["device_proof"] == proof


async def test_a_signed_in_or_known_device_guesses_as_slowly_and_bars_no_other(owner):
    stolen, address = await owner.log_in(next(ADDRESSES)), next(ADDRESSES)
    thief = owner.api.signed_in(stolen)
    codes = [await code_of(thief.call("user.delete", password="wrong")) for _ in range(11)]
    assert codes == ["forbidden"] * 10 + ["rate_limited"]
    codes = await owner.guess(address, 12, device_proofs=[stolen["device_proof"]])
    assert codes == ["rate_limited"] * 2 + ["unauthenticated"] * 10
    await owner.log_in(address, device_proofs=[owner.reply["device_proof"]])
    await owner.device.call("auth.password.change", current_password=PASSWORD, new_password=NEW_PASSWORD)


async def test_proofs_hoarded_under_an_old_password_share_one_limit(owner):
    address = next(ADDRESSES)
    *hoard, last = [(await owner.log_in(address))["device_proof"] for _ in range(11)]
    await owner.device.call("auth.password.change", current_password=PASSWORD, new_password=NEW_PASSWORD)
    renewed = await owner.log_in(address, NEW_PASSWORD, device_proofs=[owner.reply["device_proof"]])
    await owner.guess(address)  # or the last would still have a stranger's guesses
    for proof in hoard:
        assert await owner.guess(next(ADDRESSES), device_proofs=[proof]) == ["unauthenticated"] * 10
    assert await owner.guess(address, 1, device_proofs=[last]) == ["rate_limited"]
    await owner.log_in(address, NEW_PASSWORD, device_proofs=[renewed["device_proof"]])


async def test_an_admins_reset_lets_the_owner_in(owner):
    shared = next(ADDRESSES)
    assert await owner.guess(shared, 11) == ["rate_limited"] + ["unauthenticated"] * 10
    await owner.api.admin.to(owner.device, "admin.user.update", password=NEW_PASSWORD)
    await owner.log_in(shared, NEW_PASSWORD)


async def test_whoever_had_the_account_before_a_reset_cannot_bar_the_owners_device(owner):
    address, own = next(ADDRESSES), [owner.reply["device_proof"]]
    proofs = [(await owner.log_in(address))["device_proof"] for _ in range(11)]
    await owner.api.admin.to(owner.device, "admin.user.update", password=NEW_PASSWORD)
    for proof in proofs:
        await owner.guess(next(ADDRESSES), device_proofs=[proof])
    await owner.log_in(next(ADDRESSES), NEW_PASSWORD, device_proofs=own)


async def test_a_stolen_login_cannot_bar_the_owner_from_changing_the_password(owner):
    thief = owner.api.signed_in(await owner.log_in(next(ADDRESSES)))
    for _ in range(30):
        await code_of(thief.call("auth.password.change", current_password="wrong", new_password=NEW_PASSWORD))
    await owner.device.call("auth.password.change", current_password=PASSWORD, new_password=NEW_PASSWORD)


async def test_right_passwords_at_once_all_get_in(owner):
    address = next(ADDRESSES)
    await owner.guess(address, 9)
    assert len({reply["token"] for reply in await asyncio.gather(*(owner.log_in(address) for _ in range(20)))}) == 20


async def test_a_right_guess_behind_too_many_wrong_ones_learns_nothing(owner):
    address = next(ADDRESSES)
    wrong = [asyncio.create_task(code_of(owner.log_in(address, "wrong"))) for _ in range(40)]
    await asyncio.wait(wrong, return_when=asyncio.FIRST_COMPLETED)
    assert await code_of(owner.log_in(address)) == "rate_limited"
    assert (await asyncio.gather(*wrong)).count("unauthenticated") == 10


async def test_without_redis_right_passwords_get_in_and_a_silent_proxy_is_logged(world, launch):
    node = launch(HUBBUB_RATE_LIMITS="on", HUBBUB_REDIS_URL=f"redis://127.0.0.1:{free_port()}")
    api, name = world.api(node), unique()
    await api.call("auth.register", username=name, password=PASSWORD)
    await asyncio.gather(*(api.call("auth.login", login=name, password=PASSWORD) for _ in range(20)))
    assert "list it in HUBBUB_TRUSTED_PROXIES" not in node.output
    codes = [await code_of(api.call("auth.login", login=name, password="wrong")) for _ in range(12)]
    assert codes == ["unauthenticated"] * 10 + ["rate_limited"] * 2
    assert await until(lambda: node.output.count("list it in HUBBUB_TRUSTED_PROXIES")) == 1


async def test_a_proxy_that_is_not_trusted_is_logged_once(world, launch, limited):
    node = launch()
    for server in (node, node, limited):
        await world.api(server).raw("GET", "/healthz", {"X-Forwarded-For": "198.51.100.1"})
    assert node.output.count("it sent X-Forwarded-For") == 1
    assert "it sent X-Forwarded-For" not in limited.output
