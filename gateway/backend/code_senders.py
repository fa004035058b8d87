"""Takes a code to its person: by SMTP, or through the app's back end."""

from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid, parseaddr
from urllib.parse import unquote, urlsplit

import aiosmtplib

from domain.core import clock
from domain.core.jobs import NotYetError
from domain.core.settings import Settings
from domain.identity.codes import CODE_MINUTES, deliver_code
from gateway.backend.webhook_client import WebhookClient
from storage.identity.codes import CodeRow

_SMTP_SECONDS = 20
_ACTIONS = {"verification": "confirm your email address", "password_reset": "reset your password"}


@dataclass
class Mailer:
    _settings: Settings

    @deliver_code.handler
    async def send(self, row: CodeRow, code: str) -> None:
        if not (row.channel == "email" and self._settings.smtp_url and self._settings.smtp_from):
            return
        url, sender, message = urlsplit(self._settings.smtp_url), self._settings.smtp_from, EmailMessage()
        message["From"], message["To"], message["Subject"] = sender, row.address, f"{code} is your code"
        message["Date"], message["Message-ID"] = (
            format_datetime(clock.now()),
            make_msgid(domain=parseaddr(sender)[1].rpartition("@")[2]),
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


@dataclass
class CodeWebhook:
    _client: WebhookClient
    _settings: Settings

    @deliver_code.handler
    async def send(self, row: CodeRow, code: str) -> None:
        if not (url := self._settings.code_url) or (row.channel == "email" and self._settings.smtp_url):
            return
        data = {
            "user_id": row.user_id,
            "channel": row.channel,
            "to": row.address,
            "code": code,
            "expires_at": row.expires_at,
        }
        payload = {"type": f"code.{row.purpose}", "timestamp": clock.now(), "data": data}
        await self._client.deliver(url, row.nonce, payload)
