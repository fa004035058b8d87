from storage.chat.members import MemberStore
from storage.feed.entries import EntryStore
from storage.graph.ties import TieStore
from storage.identity.accounts import AccountStore
from storage.mongo import Mongo
from storage.notifications.notifications import NotificationStore
from storage.posts.comments import CommentStore
from storage.posts.posts import PostStore
from storage.posts.responses import ResponseStore
from storage.posts.topics import TopicStore
from storage.quick_reads import QuickReads


class SocialStores:
    def __init__(self, mongo: Mongo) -> None:
        self.reads = QuickReads(mongo)
        self.accounts = AccountStore(mongo, self.reads.find_all)
        self.ties = TieStore(mongo, self.reads.find_all)
        self.posts = PostStore(mongo, self.reads.find_all)
        self.comments = CommentStore(mongo)
        self.responses = ResponseStore(mongo, self.reads.find_all)
        self.topics = TopicStore(mongo)
        self.entries = EntryStore(mongo, self.reads)
        self.members = MemberStore(mongo, self.reads.find_all)
        self.notifications = NotificationStore(mongo)
