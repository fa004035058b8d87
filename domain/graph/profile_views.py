"""How much of a profile other people see."""

from datetime import date

from domain.graph import policy
from domain.identity.users import User, user_of
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile


def as_others_see(profile: Profile, relationship: Relationship, today: date) -> User:
    if not policy.sees_profile(profile.visibility, relationship):
        # Enough to address a request to, and nothing else.
        profile = Profile(profile.id, profile.username, profile.username, visibility="friends-only", name_terms=[])
    return user_of(profile, today)
