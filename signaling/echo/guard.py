"""Keeps the echo process from being aimed at private addresses. It changes aioice, so it is for that process alone."""

import ipaddress
from collections.abc import Sequence

import aioice.ice
from aioice import Candidate, Connection, stun
from aioice.ice import StunProtocol

from domain.core.addresses import is_public


class Guard:
    def __init__(self, allowed_networks: Sequence[str]) -> None:
        self.refused_some = False
        self._allowed = [ipaddress.ip_network(network) for network in allowed_networks]

    def allows(self, host: str) -> bool:
        """Never a name: resolving one, by DNS or multicast, would itself send packets."""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return False
        return is_public(host) or any(address in network for network in self._allowed)

    def install(self) -> None:
        add_remote_candidate = Connection.add_remote_candidate
        request_received, host_addresses = Connection.request_received, aioice.ice.get_host_addresses

        async def add_if_allowed(connection: Connection, remote_candidate: Candidate | None) -> None:
            # The end of candidates is not passed on: a caller behind a NAT may yet be learnt of from its checks.
            if remote_candidate and self.allows(remote_candidate.host):
                await add_remote_candidate(connection, remote_candidate)
            elif remote_candidate:
                self.refused_some = True

        def receive_if_allowed(
            connection: Connection, message: stun.Message, addr: tuple[str, int], protocol: StunProtocol
        ) -> None:
            # A check's source can be forged, and would be answered and become a candidate.
            if self.allows(addr[0]):
                request_received(connection, message, addr, protocol)

        def with_loopback(use_ipv4: bool, use_ipv6: bool) -> list[str]:
            return host_addresses(use_ipv4, use_ipv6) + ["127.0.0.1"] * self.allows("127.0.0.1")

        Connection.add_remote_candidate = add_if_allowed  # type: ignore[method-assign, assignment]
        Connection.request_received = receive_if_allowed  # type: ignore[method-assign, assignment]
        aioice.ice.get_host_addresses = with_loopback

    def without_private_addresses(self, sdp: str) -> str:
        """The server's own are none of the caller's business either."""
        lines = []
        for line in sdp.splitlines():
            words = line.split()
            if line.startswith("a=candidate:") and self.allows(words[4]):
                lines.append(" ".join(words[:8] + ["raddr", "0.0.0.0", "rport", "0"] * (words[7] != "host")))
            elif line.startswith("c="):
                lines.append("c=IN IP4 0.0.0.0")
            elif not line.startswith("a=candidate:"):
                lines.append(line)
        return "\r\n".join([*lines, ""])
