"""Wires the stories of one node."""

from datetime import timedelta

from domain.chat.context import ChatContext
from domain.chat.membership import Membership
from domain.chat.sending import Sending
from domain.graph.access import Access
from domain.stories.highlights import Highlights
from domain.stories.presenter import StoryPresenter
from domain.stories.telling import Telling
from domain.stories.tray import Trays
from domain.stories.viewing import Viewing
from domain.writing import Writer
from server.wiring.explore import Ranking
from server.wiring.media import Media
from storage.social_stores import SocialStores


def story_subjects(
    stores: SocialStores,
    access: Access,
    writer: Writer,
    chats: ChatContext,
    media: Media,
    sending: Sending,
    ranking: Ranking,
    lifetime: timedelta,
) -> list[object]:
    presenter = StoryPresenter(stores, access)
    telling = Telling(
        stores, access, presenter, media.intake, media.attaching, writer, chats.cursors, chats.screening, lifetime
    )
    media.processing.sequels["story"] = telling.take_media
    return [
        telling,
        Trays(stores, chats.stores.chats, access, ranking.interactions, ranking.ranker),
        Viewing(stores, access, presenter, chats, Membership(chats), sending, ranking.interactions, writer),
        Highlights(stores, access, presenter, writer, chats.cursors, chats.screening),
    ]
