"""One JSON object a line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime

from aiohttp.http import HttpProcessingError
from aiohttp.web import RequestPayloadError

from domain.core.request_ids import current_request_id

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            # asyncio's further lines print the values that a task held.
            "message": record.getMessage().partition("\n")[0],
        }
        if request_id := current_request_id():
            line["request_id"] = request_id
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info and (error := record.exc_info[1]):
            # Not the exception's text: drivers and parsers quote the data that they failed on.
            line["error"] = type(error).__qualname__
            if isinstance(code := getattr(error, "code", None), int):
                line["error_code"] = code
            frames = traceback.extract_tb(error.__traceback__)
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Libraries stay at warning: at debug, the database drivers log whole commands.
    logging.basicConfig(
        level=max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()]),
        handlers=[handler],
        force=True,
    )
    for package in ("server", "gateway", "signaling", "domain", "storage"):
        logging.getLogger(package).setLevel(level.upper())
    logging.getLogger("aiohttp.server").addFilter(_is_not_a_clients_fault)
    logging.captureWarnings(True)


def _is_not_a_clients_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | RequestPayloadError))
