import ipaddress
import logging

log = logging.getLogger(__name__)

# These carry an IPv4 address in their last 32 bits, to which a gateway passes the packet.
_CARRYING_IPV4 = [ipaddress.ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96")]

_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")  # some Python versions take most of it for global
_MOST_SUSPECTS = 10


def is_public(host: str) -> bool:
    """Whether the server may send to this IP address at a user's word."""
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in network for network in _CARRYING_IPV4):
            address = ipaddress.IPv4Address(address.packed[-4:])
        elif address in _GLOBAL_UNICAST:
            address = address.sixtofour or address
        else:
            return False
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def is_local(client: str) -> bool:
    """Of a client's address as limits count it: IPv4, an IPv6 network, or "None" if the connection has gone."""
    return client != "None" and not is_public(client.partition("/")[0])


class HiddenClients:
    """Tells the operator of a proxy that is not trusted, once for each of the first few addresses."""

    def __init__(self) -> None:
        self._suspects: set[str] = set()

    def suspect(self, address: str, sign: str) -> None:
        if address not in self._suspects and len(self._suspects) < _MOST_SUSPECTS:
            self._suspects.add(address)
            log.warning(
                "If this address is your proxy, all its clients share one address's limits. "
                "Have it send X-Forwarded-For, and list it in HUBBUB_TRUSTED_PROXIES",
                extra={"address": address, "reason": sign},
            )
