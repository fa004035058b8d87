"""The failures that the layers above need to tell apart."""

from pymongo.errors import BulkWriteError, ConnectionFailure, OperationFailure, PyMongoError, WriteConcernError

from storage.startup_error import StartupError as StartupError

# Shutting down, stepping down, interrupted, out of time, wanting a new sign-in, or yet to load its signing keys.
_MEMBER_CANNOT_SERVE = {50, 64, 91, 134, 189, 211, 262, 391, 10107, 11600, 11601, 11602, 13435, 13436}
# A router reports these for single rows of a write too, and the shard may have stored those rows.
_SHARD_OUT_OF_REACH = {6, 7, 70, 83, 89, 90, 133, 202, 384, 402, 9001}
# Rows are moving between shards, or their collection is being sharded.
_PLACEMENT_IS_CHANGING = {24, 46, 82, 150, 175, 249, 13388}
# Too many sessions, no room in its cache, too many requests, or a full disk.
_OVERLOADED = {261, 365, 449, 462, 14031}
OUTAGE_CODES = _MEMBER_CANNOT_SERVE | _OVERLOADED | _SHARD_OUT_OF_REACH | _PLACEMENT_IS_CHANGING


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
        or error.has_error_label("SystemOverloadedError")
        or error.has_error_label("TransientTransactionError")
        or error.has_error_label("UnknownTransactionCommitResult")
        or (isinstance(error, OperationFailure) and error.code in OUTAGE_CODES)
    )
