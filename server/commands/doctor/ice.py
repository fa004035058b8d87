"""Asks each STUN server for this machine's address, and each TURN server for a relay, as a client would."""

import asyncio
import contextlib
import ipaddress
import socket
import ssl
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from aioice import stun, turn

from domain.core.settings import Settings
from server.commands.doctor.findings import PATIENCE_SECONDS, Finding
from signaling.ice import IceServer, IceServers

_RELAY_SECONDS = 600
_UNAUTHORIZED = 401


async def examine_ice(settings: Settings) -> list[Finding]:
    servers = IceServers(settings).for_user("doctor").ice_servers
    findings = await asyncio.gather(*(_examine(url, server) for server in servers for url in server.urls))
    if not settings.turn_secret:
        findings.append(Finding("off", "TURN", "Calls between some networks will not connect. Set HUBBUB_ICE_URLS."))
    return findings


async def _examine(url: str, server: IceServer) -> Finding:
    subject = url[:4].upper()
    try:
        async with asyncio.timeout(PATIENCE_SECONDS), _client(url, server) as client:
            return await (_relay(url, client) if server.credential else _reflect(url, client))
    except stun.TransactionFailed as error:
        is_refused = error.response.error_code == _UNAUTHORIZED
        advice = (
            "Make HUBBUB_TURN_SECRET its static-auth-secret, and check both clocks." if is_refused else "See its log."
        )
        return Finding("FAIL", subject, f"{url} refused: {error}. {advice}")
    except (OSError, UnicodeError, stun.TransactionError) as error:
        return Finding("FAIL", subject, f"{url}: {str(error) or 'no reply'}. Check that it runs, and the firewall.")


async def _reflect(url: str, client: turn.TurnClientProtocol) -> Finding:
    response, _ = await client.request(stun.Message(stun.Method.BINDING, stun.Class.REQUEST))
    if "XOR-MAPPED-ADDRESS" not in response.attributes:
        raise ConnectionError("its answer holds no address")
    return Finding("ok", "STUN", f"{url} sees this machine as {response.attributes['XOR-MAPPED-ADDRESS'][0]}.")


async def _relay(url: str, client: turn.TurnClientProtocol) -> Finding:
    address, _ = await client.connect()
    await client.delete()
    text = f"{url} gave a relay at {address}."
    if ipaddress.ip_address(address).is_global:
        return Finding("ok", "TURN", text)
    return Finding("warn", "TURN", f"{text} Callers on the internet cannot reach that. Set coturn's external-ip.")


@contextlib.asynccontextmanager
async def _client(url: str, server: IceServer) -> AsyncIterator[turn.TurnClientProtocol]:
    loop, address = asyncio.get_running_loop(), urlsplit(url.replace(":", "://", 1))
    is_secure = address.scheme == "turns"
    host, port = address.hostname or "", address.port or (5349 if is_secure else 3478)
    arguments = (host, port), server.username, server.credential, _RELAY_SECONDS, _RELAY_SECONDS
    transport: asyncio.BaseTransport
    client: turn.TurnClientProtocol
    if is_secure or address.query == "transport=tcp":
        context = ssl.create_default_context() if is_secure else None
        transport, client = await loop.create_connection(
            lambda: turn.TurnClientTcpProtocol(*arguments), host, port, ssl=context
        )
    else:
        # IPv4 first: a datagram to an address with no route back would only time out.
        family = min(await loop.getaddrinfo(host, port, type=socket.SOCK_DGRAM))[0]
        transport, client = await loop.create_datagram_endpoint(
            lambda: turn.TurnClientUdpProtocol(*arguments), remote_addr=(host, port), family=family
        )
    with contextlib.closing(transport):
        yield client
