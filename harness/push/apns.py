"""APNs: HTTP/2 over TLS, with provider tokens."""

import asyncio
import json
import re
import time

import h2.config
import h2.connection
import h2.events
import h2.exceptions
import h2.settings
import jwt
from hyperframe.frame import GoAwayFrame

from harness.push.ledger import Reply

TEAM_ID, KEY_ID, TOPIC = "TEAM123456", "KEY1234567", "com.example.app"
_STREAMS = h2.settings.SettingCodes.MAX_CONCURRENT_STREAMS


def apns_error(status, reason, **more):
    return Reply(status, {"reason": reason, **more})


def _check(headers, body):
    assert headers[":method"] == "POST" and re.fullmatch(r"/3/device/([0-9a-f]{2})+", headers[":path"])
    assert re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", headers["apns-id"])
    push_type, aps = headers["apns-push-type"], json.loads(body.decode())["aps"]
    assert headers["apns-topic"] == {"alert": TOPIC, "background": TOPIC, "voip": f"{TOPIC}.voip"}[push_type]
    assert len(body) <= (5120 if push_type == "voip" else 4096), "too large"
    assert len(headers.get("apns-collapse-id", "").encode()) <= 64
    assert headers["apns-priority"] in ("5", "10") and int(headers["apns-expiration"]) <= time.time() + 30 * 86400
    if push_type == "background":
        assert headers["apns-priority"] == "5" and aps == {"content-available": 1}
    elif push_type == "alert":
        assert aps.keys() & {"alert", "badge", "sound"}


class FakeApns(asyncio.Protocol):
    """One connection. As at Apple, it has one stream until it has seen a valid token."""

    def __init__(self, ledger, service, public_key):
        self._ledger, self._service, self._public_key = ledger, service, public_key
        self._h2 = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False, header_encoding="utf-8"))
        self._h2.local_settings = h2.settings.Settings(client=False, initial_values={_STREAMS: 1})
        self._requests, self._authorization, self._has_said_goodbye = {}, None, False

    def connection_made(self, transport):
        self._transport = transport
        if transport.get_extra_info("ssl_object").selected_alpn_protocol() != "h2":
            self._ledger.faults.append("apns: HTTP/2 was not negotiated")
        self._h2.initiate_connection()
        self._flush()

    def is_closed(self):
        return self._transport.is_closing()

    def data_received(self, data):
        if self._has_said_goodbye:
            return
        try:
            events = self._h2.receive_data(data)
        except h2.exceptions.ProtocolError as fault:
            self._ledger.faults.append(f"apns: {fault!r}")
            self._transport.abort()
            return
        for event in events:
            if isinstance(event, h2.events.RequestReceived):
                self._requests[event.stream_id] = dict(event.headers), bytearray()
            elif isinstance(event, h2.events.DataReceived):
                self._requests[event.stream_id][1].extend(event.data)
                self._h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            elif isinstance(event, h2.events.StreamEnded):
                headers, body = self._requests.pop(event.stream_id)
                reply = self._judge(headers, bytes(body))
                asyncio.get_running_loop().call_later(reply.delay, self._answer, event.stream_id, headers, reply)
        self._flush()

    def _judge(self, headers, body):
        if not self._is_authorised(headers.get("authorization", "")):
            return apns_error(403, "InvalidProviderToken")
        try:
            _check(headers, body)
        except (AssertionError, KeyError, ValueError) as fault:
            self._ledger.faults.append(f"apns: {fault!r}")
            return apns_error(400, "PayloadEmpty")
        token = headers[":path"].rpartition("/")[2]
        scripted = self._ledger.take(self._service, token, headers, json.loads(body), len(body), self)
        return scripted or Reply(200, delay=self._ledger.delay)

    def _is_authorised(self, authorization):
        if self._authorization:
            if authorization != self._authorization:
                self._ledger.faults.append("apns: a second provider token within 20 minutes")
            return True
        try:
            scheme, token = authorization.split()
            claims = jwt.decode(token, self._public_key, ["ES256"], issuer=TEAM_ID)
            assert (scheme, jwt.get_unverified_header(token)["kid"]) == ("bearer", KEY_ID)
            assert claims["iat"] > time.time() - 3600
        except (AssertionError, ValueError, jwt.InvalidTokenError):
            return False
        self._authorization = authorization
        self._h2.update_settings({_STREAMS: 1000})
        return True

    def _answer(self, stream_id, request, reply):
        if reply.status == "hang" or self._transport.is_closing():
            return
        body = json.dumps(reply.body).encode() if reply.body is not None else b""
        try:
            if reply.status == "close":
                self._transport.abort()
            elif reply.status == "reset":
                self._h2.reset_stream(stream_id)
            elif reply.status == "goaway":
                self._say_goodbye(stream_id, body)
                self._transport.close()
            elif reply.status == "drain":
                self._say_goodbye(stream_id - 2, body)
            else:
                headers = [(":status", str(reply.status)), ("apns-id", request["apns-id"])]
                self._h2.send_headers(stream_id, headers, end_stream=not body)
                if body:
                    self._h2.send_data(stream_id, body, end_stream=True)
        except h2.exceptions.FlowControlError:
            self._ledger.faults.append("apns: the client returns no flow-control credit")
        except h2.exceptions.ProtocolError:
            pass  # the client has given up on this stream
        self._flush()

    def _say_goodbye(self, last_stream_id, body):
        """Framed here, since h2 would answer no stream afterwards."""
        self._flush()
        self._transport.write(GoAwayFrame(0, max(last_stream_id, 0), 0, body).serialize())
        self._has_said_goodbye = True

    def _flush(self):
        if not self._transport.is_closing():
            self._transport.write(self._h2.data_to_send())
