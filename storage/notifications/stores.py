from storage.mongo import Mongo
from storage.notifications.chat_alerts import ChatAlertStore
from storage.notifications.devices import DeviceStore
from storage.notifications.notifications import NotificationStore
from storage.notifications.preferences import PreferenceStore
from storage.notifications.pushes import PushStore


class NotificationStores:
    def __init__(self, mongo: Mongo) -> None:
        self.transact = mongo.transact
        self.notifications = NotificationStore(mongo)
        self.chat_alerts = ChatAlertStore(mongo)
        self.devices = DeviceStore(mongo)
        self.pushes = PushStore(mongo)
        self.preferences = PreferenceStore(mongo)
