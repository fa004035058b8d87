"""From an order to its outcome. Anything raised from here is the machine's fault, not the file's."""

import os
from pathlib import Path

from domain.media.codecs.completeness import end_of_stream
from domain.media.codecs.orders import MakePicture, MakePlayable, Order, Outcome, Refused
from domain.media.codecs.pictures import make_picture
from domain.media.codecs.refusals import RefusalError


def run_order(order: Order) -> Outcome:
    try:
        end = end_of_stream(Path(order.source))
        if not isinstance(order, MakePicture):
            os.truncate(order.source, end)  # a working copy. FFmpeg would trip over some tails, and play others
        return _make(order)
    except RefusalError as refusal:
        return Refused(str(refusal))


def _make(order: Order) -> Outcome:
    if isinstance(order, MakePicture):
        return make_picture(order)
    from domain.media.codecs import playables  # FFmpeg is slow to load, and pictures do without it

    return playables.make_playable(order) if isinstance(order, MakePlayable) else playables.make_rung(order)
