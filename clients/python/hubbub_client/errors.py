import random

_FIRST_DELAY_SECONDS = 0.25
_LONGEST_DELAY_SECONDS = 10


class HubbubError(Exception):
    """`code` is the server's, or `network` if no answer came."""

    def __init__(
        self,
        code: str,
        message: str,
        field: str | None = None,
        retry_after: int | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(code, message, field, retry_after, request_id)
        self.code = code
        self.message = message
        self.field = field
        self.retry_after = retry_after
        self.request_id = request_id  # by which the server's log finds it

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    @property
    def transient(self) -> bool:
        """The same request may succeed later."""
        return self.code in ("network", "unavailable", "rate_limited")


def backoff(failures: int, error: HubbubError | None = None) -> float:
    """Doubles with each failure, and is spread so that clients who failed together do not return together."""
    ceiling = min(_LONGEST_DELAY_SECONDS, _FIRST_DELAY_SECONDS * (1 << min(failures, 10)))
    return ((error and error.retry_after) or 0) + random.uniform(ceiling / 4, ceiling)
