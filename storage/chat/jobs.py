"""The jobs that chats take from other subjects, and from a migration."""

from datetime import datetime

from storage.jobs import Job

REVIEW_CHATS = "chat.review"  # after a change to who may write to `user_id`, or to their relationship with `other_id`
ERASE_GROUP = "chat.erase"


def erasure_of(chat_id: str, until_seq: int, run_at: datetime) -> Job:
    payload = {"chat_id": chat_id, "after_seq": 0, "until_seq": until_seq}
    return Job(f"{ERASE_GROUP}:{chat_id}:{until_seq}", ERASE_GROUP, payload, run_at)
