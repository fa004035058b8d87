"""What every subject of a node is built on."""

from domain.core.background import Background
from domain.core.dispatch import Dispatcher
from domain.core.jobs import JobHandler, JobPolicy, Worker
from domain.core.limits import RateLimiter
from domain.core.paging import Cursors
from domain.core.signing import Signer
from domain.graph.access import Access
from domain.identity.sessions import Sessions
from server.settings import Settings
from storage.bus import Bus
from storage.heartbeat import Heartbeat
from storage.idempotency import IdempotencyStore
from storage.identity.logins import LoginStore
from storage.jobs import JobStore
from storage.mongo import Mongo
from storage.redis_link import RedisLink
from storage.social_stores import SocialStores
from storage.windows import SlidingWindows


class Core:
    def __init__(self, settings: Settings, mongo: Mongo, redis: RedisLink) -> None:
        assert settings.secret and settings.mongo_url
        self.settings = settings
        self.mongo = mongo
        self.heartbeat = Heartbeat(mongo, settings.mongo_url)
        self.redis = redis
        self.bus = Bus(redis)
        self.background = Background()
        self.stores = SocialStores(mongo)
        self.access = Access(self.stores, self.background, public_profiles=settings.public_profiles)
        self.jobs = JobStore(mongo)
        self.job_handlers: dict[str, JobHandler] = {}  # each subject adds its own
        self.worker = Worker(self.jobs, self.job_handlers, JobPolicy())
        self.sessions = Sessions(LoginStore(mongo), self.background)
        self.limiter = RateLimiter(SlidingWindows(redis), self.background, enabled=settings.rate_limits)
        self.signer = Signer(settings.secret)
        self.cursors = Cursors(self.signer)
        self.dispatcher = Dispatcher(self.limiter, IdempotencyStore(mongo), self.signer)
