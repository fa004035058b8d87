"""Where a request comes from: its client's address behind proxies, and whether its web origin is allowed."""

import ipaddress
import re
from collections.abc import Sequence
from functools import lru_cache

from aiohttp import web

from domain.core.addresses import HiddenClients
from domain.core.setting_parsers import Network, plain_origin

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_PEERS_KEPT = 4096
_LOOPBACK_ORIGIN = re.compile(r"https?://(localhost|127\.\d+\.\d+\.\d+|\[::1\])(:\d+)?")
_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")


def _parse(text: str) -> Address | None:
    text = text.strip()
    if with_port := _WITH_PORT.fullmatch(text):
        text = with_port[1] or with_port[2] or ""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _name_of(address: Address | None) -> str:
    if isinstance(address, ipaddress.IPv6Address):  # one subscriber holds a whole /64
        return str(ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)


@lru_cache(_PEERS_KEPT)
def _name_of_peer(remote: str) -> str:
    """Parsing an address takes a fiftieth of a short request's time."""
    return _name_of(_parse(remote))


class Origins:
    def __init__(self, allowed: Sequence[str] | None, trusted_proxies: Sequence[Network]) -> None:
        self._allowed = allowed
        self._trusted_proxies = trusted_proxies
        self._hidden_clients = HiddenClients()

    def client_address(self, request: web.Request) -> str:
        """The nearest hop that is not a trusted proxy; anything further left, the client could have written."""
        if "X-Forwarded-For" not in request.headers:
            return _name_of_peer(request.remote or "")
        address = _parse(request.remote or "")
        hops = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
        if hops != [""] and not self._is_trusted(address):
            self._hidden_clients.suspect(str(address), "it sent X-Forwarded-For")
        while self._is_trusted(address) and hops and (earlier := _parse(hops.pop())):
            address = earlier
        return _name_of(address)

    def allows(self, origin: str, request: web.Request) -> bool:
        origin, host = plain_origin(origin), request.headers.get("Host", "")
        if self._is_trusted(_parse(request.remote or "")):
            host = request.headers.get("X-Forwarded-Host", host).split(",")[0].strip()
        if origin == plain_origin(f"{origin.partition('://')[0]}://{host}"):  # a Host names no scheme
            return True
        if self._allowed is None:
            return bool(_LOOPBACK_ORIGIN.fullmatch(origin))
        return "*" in self._allowed or origin in self._allowed

    def _is_trusted(self, address: Address | None) -> bool:
        return address is not None and any(address in network for network in self._trusted_proxies)
