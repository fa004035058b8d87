from storage.admin.reports import ReportStore
from storage.chat.members import MemberStore
from storage.explore.engagements import EngagementStore
from storage.explore.models import ModelStore
from storage.explore.vectors import VectorStore
from storage.feed.entries import EntryStore
from storage.graph.affinities import AffinityStore
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore
from storage.mongo import Mongo
from storage.notifications.notifications import NotificationStore
from storage.notifications.withdrawals import WithdrawalStore
from storage.posts.comments import CommentStore
from storage.posts.plays import PlayStore
from storage.posts.posts import PostStore
from storage.posts.responses import ResponseStore
from storage.posts.topics import TopicStore
from storage.stories.highlights import HighlightStore
from storage.stories.stories import StoryStore
from storage.stories.views import ViewStore


class SocialStores:
    def __init__(self, mongo: Mongo) -> None:
        self.accounts = AccountStore(mongo)
        self.relationships = RelationshipStore(mongo)
        self.posts = PostStore(mongo)
        self.comments = CommentStore(mongo)
        self.responses = ResponseStore(mongo)
        self.topics = TopicStore(mongo)
        self.entries = EntryStore(mongo)
        self.members = MemberStore(mongo)
        self.notifications = NotificationStore(mongo)
        self.withdrawals = WithdrawalStore(mongo)
        self.plays = PlayStore(mongo)
        self.affinities = AffinityStore(mongo)
        self.stories = StoryStore(mongo)
        self.story_views = ViewStore(mongo)
        self.highlights = HighlightStore(mongo)
        self.engagements = EngagementStore(mongo)
        self.vectors = VectorStore(mongo)
        self.models = ModelStore(mongo)
        self.reports = ReportStore(mongo)
