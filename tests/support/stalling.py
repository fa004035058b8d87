import json
import socket


def stalled_reader(user):
    """Signs in, and then reads nothing."""
    raw = socket.socket()
    raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    raw.settimeout(10)
    raw.connect(("127.0.0.1", user.server.port))
    raw.sendall(
        b"GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\n"
        b"Connection: Upgrade\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    heard = raw.recv(4096)
    packet = b"40" + json.dumps({"token": user.token}).encode()
    raw.sendall(bytes([0x81, 0x80 | len(packet), 0, 0, 0, 0]) + packet)
    while b'40{"sid"' not in heard:
        heard += raw.recv(4096)
    return raw
