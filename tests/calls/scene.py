"""A call that is played on the state machine from a script."""

from datetime import UTC, datetime, timedelta

from signaling import transitions
from signaling.transitions import Joiner

START, RING, GRACE = datetime(2026, 1, 1, tzinfo=UTC), timedelta(seconds=45), timedelta(seconds=15)


class Scene:
    """People are letters; `a` calls. An event is a word and a person, or a wait."""

    def __init__(self, callees, busy="", others=""):
        self.now, self.members, self._sessions = START, set(f"a{callees}{others}"), 0
        caller = Joiner("a", "", "node a", "0")
        self.call = transitions.start(
            "id", "chat", "video", caller, callees, busy, open_to_others=bool(others), now=START, ring=RING
        )

    def play(self, word, who):
        self.now += timedelta(seconds=int(who) if word == "wait" else 0.001)
        if word == "remove":
            self.members.discard(who)
        self.call = transitions.caught_up(self.call, self.members, self.now)
        if word not in ("wait", "remove") and who in self.members:
            self.call = transitions.applied(self.call, lambda draft, now: self._event(draft, word, who), self.now)

    def _event(self, call, word, who):
        self._sessions += 1
        person = call.participant(who)
        if word in ("accept", "elsewhere"):
            socket = f"node {who}" if word == "accept" else "node other"
            transitions.accept(call, Joiner(who, "", socket, str(self._sessions)), self.now, resuming=False)
        elif word == "rebind":
            transitions.accept(
                call, Joiner(who, "", f"node {who}", (person and person.session_id) or "?"), self.now, resuming=True
            )
        elif word == "decline":
            transitions.decline(call, who, "")
        elif word == "leave":
            transitions.leave(call, who, self.now)
        elif word == "mute":
            transitions.set_media(call, who, {"muted": True})
        else:
            assert word == "drop"
            transitions.disconnect(call, {f"node {who}": self.now}, self.now + GRACE)

    def run(self, script):
        for step in filter(None, script.split(", ")):
            self.play(*step.split())
        return self

    @property
    def summary(self):
        ending = f"/{self.call.end_reason}" if self.call.end_reason else ""
        return f"{self.call.status}{ending}: " + " ".join(person.state for person in self.call.participants)
