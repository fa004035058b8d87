"""Wires accounts, the admin API and moderation for one node."""

from domain.chat.context import ChatContext
from domain.chat.expiry import Expiry
from domain.graph.access import Access
from domain.graph.changing import TieChanges
from domain.identity.codes import SEND_CODE, Codes
from domain.identity.contacts import Contacts
from domain.identity.deleting import ERASE_ACCOUNT, Deleting
from domain.identity.departures import Departures
from domain.identity.erasure import Erasure
from domain.identity.exporting import Exporting
from domain.identity.logins import Logins
from domain.identity.passwords import Passwords
from domain.identity.sessions import Sessions
from domain.identity.sign_in import SignIn
from domain.integration.acting import Acting
from domain.integration.exchange import Exchanging
from domain.integration.importing import Importing
from domain.integration.overseeing import Overseeing
from domain.integration.people import People
from domain.jobs import JobHandler
from domain.moderation.reviewing import Reviewing
from domain.moderation.targets import Targets
from domain.signing import Signer
from domain.writing import Writer
from server.settings import Settings
from server.wiring.backend import Backend
from server.wiring.media import Media
from storage.calls.calls import CallStore
from storage.identity.codes import CodeStore
from storage.identity.logins import LoginStore
from storage.identity.remains import Remains
from storage.jobs import JobStore
from storage.mongo import Mongo
from storage.social_stores import SocialStores


class Accounts:
    def __init__(
        self,
        settings: Settings,
        mongo: Mongo,
        stores: SocialStores,
        access: Access,
        chats: ChatContext,
        ties: TieChanges,
        media: Media,
        backend: Backend,
        sessions: Sessions,
        signer: Signer,
        writer: Writer,
    ) -> None:
        accounts, cursors, limiter, passwords = chats.accounts, chats.cursors, chats.limiter, Passwords()
        acting = self.acting = Acting(accounts)
        departures = Departures(accounts, signer)
        shared = accounts, LoginStore(mongo), sessions, passwords, limiter
        sign_in = SignIn(*shared, backend.webhooks, chats.screening, is_open=settings.registration == "open")
        couriers, expiry = backend.couriers, Expiry(chats, JobStore(mongo))
        codes = Codes(CodeStore(mongo), accounts, sessions, passwords, limiter, signer, writer, couriers)
        reviewing = Reviewing(stores, Targets(stores, media.store, chats, expiry, acting), sessions, writer, cursors)
        media.files.may_inspect = reviewing.may_inspect
        self.exporting = Exporting(acting, chats, stores, media.store, media.files.blobs)
        erasure = Erasure(stores, media.store, Remains(mongo), chats, expiry, ties, acting, writer)
        self.job_handlers: dict[str, JobHandler] = {ERASE_ACCOUNT: erasure.step} | (
            {SEND_CODE: codes.send} if couriers else {}
        )
        self.subjects: list[object] = [
            sign_in,
            Logins(*shared, cursors),
            Exchanging(accounts, sign_in, departures, chats.screening, backend.token_check),
            codes,
            Contacts(accounts, access, only_verified="phone" in couriers),
            Deleting(accounts, sessions, passwords, limiter, writer, departures),
            People(accounts, sign_in, sessions, passwords, acting, cursors),
            Overseeing(chats, CallStore(mongo)),
            Importing(chats, acting, departures),
            reviewing,
            chats.screening,
        ]
