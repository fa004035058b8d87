"""The errors that clients see."""

import logging
import math
from typing import Literal

import msgspec

from storage.errors import BlobsDownError, is_outage

log = logging.getLogger(__name__)

Code = Literal[
    "invalid",
    "unauthenticated",
    "forbidden",
    "not_found",
    "conflict",
    "too_large",
    "rate_limited",
    "internal",
    "unavailable",
]
HTTP_STATUS: dict[Code, int] = {
    "invalid": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "rate_limited": 429,
    "internal": 500,
    "unavailable": 503,
}


class Problem(msgspec.Struct, omit_defaults=True):
    code: Code
    message: str
    field: str | None = None
    retry_after: int | None = None
    request_id: str | None = None  # also in the server's log


class ErrorBody(msgspec.Struct):
    error: Problem


class ApiError(Exception):
    def __init__(self, code: Code, message: str, field: str | None = None, *, wait: float | None = None) -> None:
        super().__init__(message)
        retry_after = None if wait is None else max(1, math.ceil(wait))
        self.problem = Problem(code, message, field, retry_after)


def unavailable(cause: str = "The database is not answering") -> ApiError:
    return ApiError("unavailable", f"{cause}. Retry with the same key.", wait=1)


def problem_of(error: BaseException) -> Problem:
    """What to tell the client. Anything unexpected is logged here and described to nobody else."""
    if isinstance(error, ApiError):
        return error.problem
    if is_outage(error):
        return unavailable().problem
    if isinstance(error, BlobsDownError):
        log.warning("The file store is not usable", extra={"reason": str(error)})
        return unavailable("The file store is not usable just now").problem
    log.error("An operation failed unexpectedly", exc_info=error)
    return Problem("internal", "The server failed unexpectedly; its log has the cause.")


def log_failure(problem: Problem | None, **about: object) -> None:
    """The one line of a failed request. It leaves out the message, which may quote what someone wrote."""
    is_ours = problem is not None and problem.code in ("internal", "unavailable")
    about |= {"code": problem.code, "field": problem.field} if problem else {}
    given = {name: value for name, value in about.items() if value}
    log.log(logging.WARNING if is_ours else logging.INFO, "A request failed", extra=given)
