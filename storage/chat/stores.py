from storage.chat.chats import ChatStore
from storage.chat.invites import InviteStore
from storage.chat.log import LogStore, LogWriter
from storage.chat.members import MemberStore
from storage.chat.reactions import ReactionStore
from storage.chat.search import SearchStore
from storage.chat.writers import WriterStore
from storage.mongo import Mongo


class ChatStores:
    def __init__(self, mongo: Mongo) -> None:
        self.log = LogStore(mongo)
        self.log_writer = LogWriter(mongo)
        self.chats = ChatStore(mongo)
        self.members = MemberStore(mongo)
        self.writers = WriterStore(mongo)
        self.reactions = ReactionStore(mongo)
        self.search = SearchStore(mongo)
        self.invites = InviteStore(mongo)

    async def close(self) -> None:
        await self.log_writer.close()
