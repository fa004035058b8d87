"""The failures that the layers above need to tell apart."""

from pymongo.errors import (
    BulkWriteError,
    ConnectionFailure,
    OperationFailure,
    PyMongoError,
    WriteConcernError,
)

from storage.startup_error import StartupError as StartupError

# Server codes for "this member cannot serve now": shutting down, stepping down, interrupted, out of time,
# wanting a new sign-in, or a router that cannot reach its shard.
OUTAGE_CODES = {6, 7, 50, 64, 89, 91, 133, 134, 189, 262, 391, 9001, 10107, 11600, 11601, 11602, 13435, 13436}


class BlobsDownError(Exception):
    """The folder or bucket that holds files cannot be used just now. The message is for the operator."""


class TakenError(Exception):
    """A unique index refused a value."""

    def __init__(self, field: str) -> None:
        super().__init__(field)
        self.field = field


def is_outage(error: BaseException) -> bool:
    """Whether MongoDB was unreachable or undecided, so that a retry may succeed."""
    if not isinstance(error, PyMongoError):
        return False
    if isinstance(error, BulkWriteError):
        codes = {failure["code"] for failure in error.details["writeErrors"]}
        return error.timeout or bool(error.details["writeConcernErrors"] or codes & OUTAGE_CODES)
    return (
        error.timeout
        or isinstance(error, ConnectionFailure | WriteConcernError)
        or error.has_error_label("TransientTransactionError")
        or error.has_error_label("UnknownTransactionCommitResult")
        or (isinstance(error, OperationFailure) and error.code in OUTAGE_CODES)
    )
