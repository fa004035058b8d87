"""The graph's access rule, applied to a story. Pure."""

from datetime import datetime

from domain.graph.policy import ANONYMOUS, is_own, sees_content
from storage.graph.relationships import Relationship
from storage.stories.stories import StoryFacts


def story_exists(story: StoryFacts, now: datetime) -> bool:
    return story.state != "deleted" and (story.expires_at > now or story.archived or bool(story.highlight_ids))


def sees_story(story: StoryFacts, level: str, relationship: Relationship, now: datetime) -> bool:
    """Never a visitor, since the author is told who has looked. Past its time, others see it only in a highlight."""
    if is_own(relationship):
        return story_exists(story, now)
    is_on_show = story.state == "published" and (story.expires_at > now or bool(story.highlight_ids))
    return is_on_show and relationship.user_id != ANONYMOUS and sees_content(story.audience, level, relationship)
