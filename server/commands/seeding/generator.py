"""Makes up people, follows and posts. Pure: one seed and one time give one data set."""

import itertools
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from domain.core.text.entities import parse
from domain.core.text.folding import skeleton
from domain.graph.relationships import MAX_FOLLOWING
from domain.identity.users import name_terms
from domain.posts.policy import is_discoverable
from domain.posts.post_writer import file_under_topics
from storage.graph.relationships import Relationship
from storage.identity.accounts import Account, Profile
from storage.posts.comments import CommentRow
from storage.posts.posts import Audience, PostRow, time_key
from storage.posts.responses import Response, response_id

_GIVEN = [
    "Ada",
    "Bo",
    "Cleo",
    "Dev",
    "Eli",
    "Farah",
    "Gus",
    "Hana",
    "Ivo",
    "Juno",
    "Kai",
    "Lina",
    "Mio",
    "Noor",
    "Otto",
]
_FAMILY = ["Sample", "Example", "Mockford", "Testa", "Demos", "Placeholder", "Fictive", "Draft", "Specimen"]
_OPENINGS = [
    "Finally tried",
    "Can't stop thinking about",
    "A slow morning with",
    "Notes on",
    "Who else loves",
    "Back to",
]
_SUBJECTS = [
    "sourdough",
    "cycling",
    "jazz",
    "gardening",
    "chess",
    "hiking",
    "pottery",
    "film",
    "coffee",
    "birds",
    "sailing",
]
_CLOSINGS = ["Worth it.", "More soon!", "Tips welcome.", "Never again.", "Ten out of ten.", "🙂"]
_REPLIES = ["Love this!", "Where was that?", "Same here.", "So good.", "Tell me more.", "👏"]
_AUDIENCES: list[Audience] = ["public", "followers", "friends"]
_HISTORY = timedelta(days=180)
_FOLLOWED_BACK = 0.2


class Size(NamedTuple):
    users: int
    follows: int
    posts: int
    top_followers: int  # of the most followed account


class SeededPost(NamedTuple):
    """A post, and all that goes with it."""

    post: PostRow
    likes: list[Response]
    comments: list[CommentRow]
    reader_ids: list[str]  # whose feeds it goes to


class World:
    """People are numbered by popularity: `user0` has the most followers."""

    def __init__(self, size: Size, seed: int, now: datetime) -> None:
        self._size = size
        self._random = random.Random(seed)
        self._now = now
        self.followers: list[set[int]] = [set() for _ in range(size.users)]
        self.following: list[set[int]] = [set() for _ in range(size.users)]
        self.profiles = [self._profile(number) for number in range(size.users)]

    def follow_one_another(self) -> Iterator[int]:
        """Gives how many follows each step has made. Both followers and following have long tails."""
        size, choose = self._size, self._random
        for follower in choose.sample(range(1, size.users), size.top_followers):
            self._follow(follower, 0)
        yield size.top_followers
        people = range(size.users)
        appeal = list(itertools.accumulate((rank + 20) ** -0.8 for rank in people))
        keenness = list(itertools.accumulate(choose.lognormvariate(0, 1) for _ in people))
        left = size.follows - size.top_followers
        while left:
            made, count = 0, min(10_000, 2 * left)
            pairs = zip(
                choose.choices(people, cum_weights=keenness, k=count),
                choose.choices(people, cum_weights=appeal, k=count),
                strict=True,
            )
            for follower, followed in pairs:
                for pair in [(follower, followed), (followed, follower)][: 1 + (choose.random() < _FOLLOWED_BACK)]:
                    made += made < left and pair[1] != 0 and self._follow(*pair)
            left -= made
            yield made

    def relationships(self) -> Iterator[Relationship]:
        for number, profile in enumerate(self.profiles):
            for other in sorted(self.followers[number] | self.following[number]):
                # The same from either side.
                since = self._now - _HISTORY - timedelta(seconds=(number + 1) * (other + 1) * 7919 % 20_000_000)
                following, follower = other in self.following[number], other in self.followers[number]
                yield Relationship(
                    profile.id,
                    self.profiles[other].id,
                    following=since if following else None,
                    follower=since if follower else None,
                    friend=since if following and follower else None,
                )

    def posts(self, pull_followers: int) -> Iterator[SeededPost]:
        """The popular post a little more, and are answered much more."""
        activity = [(1 + len(followers)) ** 0.3 for followers in self.followers]
        for author in sorted(self._random.choices(range(self._size.users), activity, k=self._size.posts)):
            yield self._post(author, pull_followers)

    def accounts(self, password_hash: str | None) -> Iterator[tuple[Account, Profile]]:
        """After the follows and the posts, which the counters count."""
        for number, profile in enumerate(self.profiles):
            followers, following = self.followers[number], self.following[number]
            profile.followers_count, profile.following_count = len(followers), len(following)
            profile.friends_count, profile.has_posted = len(followers & following), profile.posts_count > 0
            account = Account(profile.id, profile.username, self._now - 3 * _HISTORY, password_hash=password_hash)
            account.username_key = skeleton(account.username)
            yield account, profile

    def _follow(self, follower: int, followed: int) -> bool:
        following = self.following[follower]
        if follower == followed or followed in following or len(following) >= MAX_FOLLOWING:
            return False
        following.add(followed)
        self.followers[followed].add(follower)
        return True

    def _id(self) -> str:
        return f"{self._random.getrandbits(96):024x}"

    def _profile(self, number: int) -> Profile:
        choose = self._random
        username, name = f"user{number}", f"{choose.choice(_GIVEN)} {choose.choice(_FAMILY)}"
        (level,) = choose.choices(["public", "private", "friends-only"], [85, 12, 3]) if number else ["public"]
        bio = f"Made up. Into {' and '.join(choose.sample(_SUBJECTS, 2))}."
        return Profile(self._id(), username, name, visibility=level, name_terms=name_terms(username, name), bio=bio)

    def _post(self, author: int, pull_followers: int) -> SeededPost:
        choose, profile, followers = self._random, self.profiles[author], sorted(self.followers[author])
        id, subject = self._id(), choose.choice(_SUBJECTS)
        age = timedelta(seconds=int(_HISTORY.total_seconds() * choose.random()))
        caption = f"{choose.choice(_OPENINGS)} {subject}. {choose.choice(_CLOSINGS)}"
        caption += f" #{subject}" if choose.random() < 0.4 else ""
        post = PostRow(
            id=id,
            author_id=profile.id,
            created_at=self._now - age,
            key=time_key(self._now - age, id),
            audience=choose.choices(_AUDIENCES, [85, 10, 5])[0],
            caption=caption,
            spans=list(parse(caption).spans),
            pulled=len(followers) > pull_followers,
        )
        file_under_topics(post)
        post.discoverable = is_discoverable(post, profile.visibility)
        profile.posts_count += 1
        for_friends = post.audience == "friends" or profile.visibility == "friends-only"
        audience = [number for number in followers if number in self.following[author]] if for_friends else followers
        wanted = int(choose.expovariate(1) * 0.4 * len(audience) ** 0.55)
        likers = [self.profiles[number].id for number in choose.sample(audience, min(wanted, len(audience)))]
        likes = [
            Response(response_id(user_id, "reaction", id), user_id, "reaction", id, id, self._after(post), "like")
            for user_id in likers
        ]
        comments = [self._comment(post, user_id) for user_id in likers if choose.random() < 0.15]
        post.like_count, post.reactions, post.comment_count = len(likes), {"like": len(likes)}, len(comments)
        reader_ids = [profile.id, *(self.profiles[number].id for number in followers if not post.pulled)]
        return SeededPost(post, likes, comments, reader_ids)

    def _after(self, post: PostRow) -> datetime:
        return min(self._now, post.created_at + timedelta(seconds=int(self._random.expovariate(1 / 7200))))

    def _comment(self, post: PostRow, user_id: str) -> CommentRow:
        id, at = self._id(), self._after(post)
        return CommentRow(id, time_key(at, id), post.id, user_id, None, self._random.choice(_REPLIES), at)
