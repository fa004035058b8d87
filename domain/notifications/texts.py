"""What a notification says: a key with arguments, for apps to translate, and the English that they make."""

from typing import NamedTuple

from domain.core.text.lengths import cut

# Each is a title, if there is one, and a body.
TEMPLATES: dict[str, tuple[str, str]] = {
    "message": ("{0}", "{1}"),
    "message_hidden": ("{0}", "New message"),
    "group_message": ("{0} in {1}", "{2}"),
    "group_message_hidden": ("{0} in {1}", "New message"),
    "group_mention": ("{0} mentioned you in {1}", "{2}"),
    "group_mention_hidden": ("{0} mentioned you in {1}", "New message"),
    "like": ("", "{0} liked your post"),
    "like_two": ("", "{0} and {1} liked your post"),
    "like_many": ("", "{0} and {1} others liked your post"),
    "comment": ("", "{0} commented on your post"),
    "comment_two": ("", "{0} and {1} commented on your post"),
    "comment_many": ("", "{0} and {1} others commented on your post"),
    "comment_like": ("", "{0} liked your comment"),
    "comment_like_two": ("", "{0} and {1} liked your comment"),
    "comment_like_many": ("", "{0} and {1} others liked your comment"),
    "reply": ("", "{0} replied to your comment"),
    "reply_two": ("", "{0} and {1} replied to your comment"),
    "reply_many": ("", "{0} and {1} others replied to your comment"),
    "mention": ("", "{0} mentioned you"),
    "tag": ("", "{0} tagged you"),
    "follow": ("", "{0} started following you"),
    "follow_request": ("", "{0} requested to follow you"),
    "follow_approved": ("", "{0} approved your follow request"),
    "friend_request": ("", "{0} sent you a friend request"),
    "friend_accept": ("", "{0} accepted your friend request"),
    "call_incoming_audio": ("{0}", "Incoming call"),
    "call_incoming_video": ("{0}", "Incoming video call"),
    "call_cancelled": ("{0}", "Stopped ringing"),
    "call_cancelled_unnamed": ("", "Stopped ringing"),
    "call_missed_audio": ("{0}", "Missed call"),
    "call_missed_video": ("{0}", "Missed video call"),
    "custom": ("", "{0}"),
    "custom_titled": ("{0}", "{1}"),
    "custom_hidden": ("", "New notification"),
}
# A message with an attachment and no text says what it holds.
_WITHOUT_TEXT = {"image": "Photo", "video": "Video", "audio": "Voice message", "file": "File"}
_MESSAGE_KEYS = "message", "group_message", "group_mention"
TEMPLATES |= {
    f"{key}_{kind}": (TEMPLATES[key][0], body) for key in _MESSAGE_KEYS for kind, body in _WITHOUT_TEXT.items()
}
_PREVIEW_BYTES = 1000
_UNTITLED_GROUP = "a group"


class Wording(NamedTuple):
    key: str
    args: tuple[str, ...]

    @property
    def title(self) -> str:
        return TEMPLATES[self.key][0].format(*self.args)

    @property
    def body(self) -> str:
        return TEMPLATES[self.key][1].format(*self.args)

    @property
    def text(self) -> str:
        return f"{self.title}: {self.body}" if self.title else self.body

    def without_preview(self) -> "Wording":
        """A preview is always the last argument."""
        if self.key == "custom_titled":  # whose title is the app's own too
            return Wording("custom_hidden", ())
        if (parts := self.key.rpartition("_"))[0] in _MESSAGE_KEYS and parts[2] in _WITHOUT_TEXT:
            return Wording(f"{parts[0]}_hidden", self.args)
        return Wording(f"{self.key}_hidden", self.args[:-1]) if f"{self.key}_hidden" in TEMPLATES else self

    def cut_to(self, most_bytes: int) -> "Wording":
        return Wording(self.key, tuple(cut(arg, most_bytes) for arg in self.args))


def of_message(
    sender: str, text: str | None, *, group: bool, title: str | None, mention: bool, message_type: str = "text"
) -> Wording:
    preview = cut((text or "").strip(), _PREVIEW_BYTES)
    if message_type == "system":
        return of_back_end(title, preview)
    if group:
        wording = Wording("group_mention" if mention else "group_message", (sender, title or _UNTITLED_GROUP, preview))
    else:
        wording = Wording("message", (sender, preview))
    if not preview and message_type in _WITHOUT_TEXT:
        return Wording(f"{wording.key}_{message_type}", wording.args[:-1])
    return wording if preview else wording.without_preview()


def of_back_end(title: str | None, text: str) -> Wording:
    return Wording("custom_titled", (title, text)) if title else Wording("custom", (text,))


def of_actors(key: str, names: list[str], count: int) -> Wording:
    if count == 1:
        return Wording(key, (names[0],))
    if count == 2 and len(names) == 2:
        return Wording(f"{key}_two", (names[0], names[1]))
    return Wording(f"{key}_many", (names[0], str(count - 1)))
