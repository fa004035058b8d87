"""Wires accounts, the admin API and moderation for one node."""

from domain.admin.audit_log import AuditLog
from domain.admin.chats import ChatAdmin
from domain.admin.erasure import Erasure
from domain.admin.export import Export
from domain.admin.imports.importer import Importer
from domain.admin.moderation.reports import Reports
from domain.admin.moderation.sanctions import Sanctions
from domain.admin.moderation.targets import ReportTargets
from domain.admin.users import UserAdmin
from domain.core.transactions import Writer
from domain.graph.contacts import Contacts
from domain.graph.profiles import Profiles
from domain.identity.codes import SEND_CODE, Codes
from domain.identity.deleted_ids import DeletedAccountIds
from domain.identity.deletion import ERASE_ACCOUNT, ERASE_AGAIN, AccountDeletion
from domain.identity.logins import Logins
from domain.identity.password_check import PasswordCheck
from domain.identity.passwords import Passwords
from domain.identity.run_as_user import RunAsUser
from domain.identity.sign_in import SignIn
from domain.identity.token_exchange import TokenExchange
from domain.notifications.inbox import Inbox
from server.http.staff import Staff
from server.wiring.backend import BackendWiring
from server.wiring.chat import ChatWiring
from server.wiring.core import Core
from server.wiring.delivery import DeliveryWiring
from server.wiring.explore import ExploreWiring
from server.wiring.media import MediaWiring
from server.wiring.social import SocialWiring
from storage.admin.audit_log import AuditStore
from storage.admin.export import Belongings
from storage.calls.calls import CallStore
from storage.identity.codes import CodeStore
from storage.identity.leftovers import AccountLeftovers
from storage.identity.logins import LoginStore


class AccountWiring:
    def __init__(
        self,
        core: Core,
        delivery: DeliveryWiring,
        writer: Writer,
        backend: BackendWiring,
        chat: ChatWiring,
        social: SocialWiring,
        media: MediaWiring,
        explore: ExploreWiring,
        inbox: Inbox,
    ) -> None:
        mongo, stores, sessions, limiter, cursors = core.mongo, core.stores, core.sessions, core.limiter, core.cursors
        chats, couriers, passwords = delivery.chats, backend.couriers, Passwords()
        accounts, logins, screening = chats.accounts, LoginStore(mongo), chats.screening
        check = PasswordCheck(passwords, limiter, core.signer)
        acting = self.acting = RunAsUser(accounts)
        self.staff = Staff(accounts, sessions, core.settings.admin_key)
        self.auditing = AuditLog(AuditStore(mongo), cursors)
        self.exporting = Export(acting, chats, stores, Belongings(mongo), inbox, media.store, media.files.blobs)
        departures, is_open = DeletedAccountIds(accounts, core.signer), core.settings.registration == "open"
        sign_in = SignIn(accounts, logins, sessions, passwords, check, backend.webhooks, screening, is_open=is_open)
        codes = Codes(CodeStore(mongo), accounts, sessions, passwords, check, limiter, core.signer, writer, couriers)
        targets = ReportTargets(stores, media.store, chats, chat.expiry, acting)
        reviewing = Reports(stores, targets, writer, cursors)
        erasure = Erasure(
            stores, media.store, AccountLeftovers(mongo), chats, chat.expiry, social.tie_changes, acting, writer
        )
        core.job_handlers[ERASE_ACCOUNT] = core.job_handlers[ERASE_AGAIN] = erasure.step
        if couriers:
            core.job_handlers[SEND_CODE] = codes.send
        self.subjects: list[object] = [
            sign_in,
            Logins(accounts, logins, sessions, passwords, check, cursors),
            TokenExchange(accounts, sign_in, departures, screening, backend.token_check),
            codes,
            Contacts(accounts, core.access),
            AccountDeletion(accounts, sessions, check, writer, departures),
            UserAdmin(accounts, sign_in, sessions, passwords, acting, cursors, core.worker),
            ChatAdmin(chats, CallStore(mongo)),
            Importer(chats, acting, departures),
            reviewing,
            Sanctions(stores.accounts, sessions),
            screening,
            Profiles(
                accounts,
                core.access,
                core.worker,
                sessions,
                cursors,
                explore.interactions,
                screening,
                delivery.presence.announce_settings,
            ),
            self.auditing,
        ]
