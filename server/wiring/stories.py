"""Wires the stories of one node."""

from datetime import timedelta

from domain.chat.context import ChatContext
from domain.core.transactions import Writer
from domain.stories.highlights import Highlights
from domain.stories.presenter import StoryPresenter
from domain.stories.stories import Stories
from domain.stories.tray import Trays
from domain.stories.views import StoryViews
from server.wiring.chat import ChatWiring
from server.wiring.core import Core
from server.wiring.explore import ExploreWiring
from server.wiring.media import MediaWiring


def story_subjects(
    core: Core, chats: ChatContext, writer: Writer, chat: ChatWiring, media: MediaWiring, explore: ExploreWiring
) -> list[object]:
    stores, access, lifetime = core.stores, core.access, timedelta(seconds=core.settings.story_seconds)
    presenter = StoryPresenter(stores, access)
    telling = Stories(
        stores, access, presenter, media.intake, media.attaching, writer, chats.cursors, chats.screening, lifetime
    )
    media.processing.sequels["story"] = telling.take_media
    return [
        telling,
        Trays(stores, chats.stores.chats, access, explore.interactions, explore.ranker),
        StoryViews(stores, access, presenter, chats, chat.membership, chat.sending, explore.interactions, writer),
        Highlights(stores, access, presenter, writer, chats.cursors, chats.screening),
    ]
