"""Every Prometheus metric, in one place so that names stay consistent."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.003, 0.01, 0.03, 0.08, 0.2, 0.5, 1, 3, 10)

OPERATION_SECONDS = Histogram(
    "hubbub_operation_seconds", "Time to answer an operation.", ["operation", "transport"], buckets=_SECONDS
)
OPERATION_ERRORS = Counter("hubbub_operation_errors", "Operations answered with an error.", ["operation", "code"])
SOCKETS = Gauge("hubbub_sockets", "Signed-in sockets.")
SOCKETS_DROPPED = Counter("hubbub_sockets_dropped", "Sockets that the server closed.", ["reason"])
LOG_BATCH_ENTRIES = Histogram(
    "hubbub_log_batch_entries", "Entries stored by one group commit.", buckets=(1, 3, 10, 30, 100, 300, 1000)
)
LOG_COLLISIONS = Counter("hubbub_log_collisions", "Group commits cut short by a taken seq or retry key.")
LOG_REPAIRS = Counter("hubbub_log_repairs", "Times this process finished what a lapsed writer left.")
PROJECTION_LAG = Gauge("hubbub_projection_lag_seconds", "Age of the oldest entry stored here and not yet projected.")
REDIS_UP = Gauge("hubbub_redis_up", "Whether this process hears Redis.")
PUSHES = Counter("hubbub_pushes", "Push attempts, and pushes passed over.", ["provider", "outcome"])
PUSH_SECONDS = Histogram("hubbub_push_seconds", "Time for a provider to answer.", ["provider"], buckets=_SECONDS)
PUSHES_WAITING = Gauge("hubbub_pushes_waiting", "Pushes in the queue, over all nodes.", ["lane"])
CALLS_ENDED = Counter("hubbub_calls_ended", "Calls that this process ended.", ["status", "reason"])
FOLLOW_OPERATIONS = Counter(
    "social_follow_operations", "Follows, unfollows and answers to requests.", ["operation", "status"]
)
BLOCK_OPERATIONS = Counter("social_block_operations", "Blocks and unblocks.", ["operation"])
RELATIONSHIP_CHECKS = Counter("social_relationship_checks", "Reads of a relationship.")
FEED_GENERATION_MS = Histogram(
    "social_feed_generation_duration_ms", "Time to build a page of a feed.", buckets=(50, 100, 200, 500, 1000)
)
FEED_SNAPSHOTS = Counter(
    "hubbub_feed_snapshots", "Blocks of a ranked feed: ranked afresh, found in the cache, or expired.", ["outcome"]
)
UPLOADS = Counter("hubbub_uploads", "Uploads that this process finished with.", ["family", "status"])
HOOK_ANSWERS = Counter("hubbub_hook_answers", "Outcomes of the before-send hook.", ["outcome"])
JOBS_RUN = Counter("hubbub_jobs_run", "Job attempts.", ["kind", "outcome"])
JOBS = Gauge("hubbub_jobs", "Jobs in the queue, over all nodes.", ["state"])
