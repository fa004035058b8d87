"""Opens the ports, before anything slow starts."""

import errno
import socket

from domain.core.settings import Settings
from server.run import Listeners
from storage.errors import StartupError


def bind(host: str, port: int, flag: str, *, shared: bool = False) -> socket.socket:
    """Bound but not yet listening, so that clients are refused, not kept waiting, until the node is ready."""
    listener = None
    try:
        family, kind, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.socket(family, kind)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if shared:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise StartupError(f"Port {port} on {host} is already in use. Choose another with {flag}.") from None
        raise StartupError(f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}.") from None
    return listener


def open_listeners(settings: Settings, index: int = 0, *, public: bool = True) -> Listeners:
    """For the process with this index. Processes share the public port, and have a metrics port each."""
    return Listeners(
        bind(settings.host, settings.port, "--port", shared=settings.processes > 1) if public else None,
        bind(settings.host, settings.metrics_port + index, "--metrics-port") if settings.metrics_port else None,
    )
