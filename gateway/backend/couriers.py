"""Takes a code to its person: by SMTP, or through the app's back end."""

from email.message import EmailMessage
from email.utils import format_datetime, make_msgid, parseaddr
from urllib.parse import unquote, urlsplit

import aiosmtplib

from domain.core import clock
from domain.core.jobs import NotYetError
from domain.identity.codes import CODE_MINUTES
from gateway.backend.signed_requests import SignedRequests
from gateway.http_client import NoReplyError
from storage.identity.codes import CodeRow

_SMTP_SECONDS = 20
_ACTIONS = {"verification": "confirm your email address", "password_reset": "reset your password"}


class Mailer:
    def __init__(self, url: str, sender: str) -> None:
        self._url = urlsplit(url)
        self._sender = sender

    async def send(self, row: CodeRow, code: str) -> None:
        url, message = self._url, EmailMessage()
        message["From"], message["To"], message["Subject"] = self._sender, row.address, f"{code} is your code"
        message["Date"], message["Message-ID"] = (
            format_datetime(clock.now()),
            make_msgid(domain=parseaddr(self._sender)[1].rpartition("@")[2]),
        )
        message.set_content(
            f"Enter {code} to {_ACTIONS[row.purpose]}. It works for {CODE_MINUTES} minutes.\n\n"
            "If you did not ask for it, you need do nothing."
        )
        is_tls = url.scheme == "smtps"
        try:
            await aiosmtplib.send(
                message,
                recipients=[row.address],
                hostname=url.hostname,
                port=url.port or (465 if is_tls else 587),
                username=unquote(url.username) if url.username else None,
                password=unquote(url.password or "") if url.username else None,
                use_tls=is_tls,
                start_tls=False if is_tls else True if url.username else None,  # a password never goes in the clear
                # Where plain text would do, a relay's own certificate is no worse.
                validate_certs=is_tls or bool(url.username),
                timeout=_SMTP_SECONDS,
            )
        except (aiosmtplib.SMTPException, OSError, ValueError) as error:
            raise NotYetError(f"SMTP: {type(error).__name__} {getattr(error, 'code', '')}".strip()) from None


class CodeWebhook:
    def __init__(self, requests: SignedRequests, url: str) -> None:
        self._requests = requests
        self._url = url

    async def send(self, row: CodeRow, code: str) -> None:
        data = {
            "user_id": row.user_id,
            "channel": row.channel,
            "to": row.address,
            "code": code,
            "expires_at": row.expires_at,
        }
        try:
            await self._requests.post(
                self._url, row.nonce, {"type": f"code.{row.purpose}", "timestamp": clock.now(), "data": data}
            )
        except NoReplyError as error:
            raise NotYetError(str(error)) from None
