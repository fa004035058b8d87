"""`python -m domain.media.codecs <nice>`: an order a line on stdin, an outcome a line on stdout, until stdin ends."""

import os
import queue
import shutil
import signal
import sys
import threading
import traceback
import warnings
from typing import BinaryIO, NoReturn

import msgspec

from domain.media.codecs.orders import Order

_QUIET_AND_SMALL = {"SVT_LOG": "0", "OPENBLAS_NUM_THREADS": "1"}


class OrderLoop:
    """Watches stdin from a thread, so that the parent's death is noticed in the middle of an order too."""

    def __init__(self, answers: BinaryIO) -> None:
        self._answers = answers
        self._waiting: queue.SimpleQueue[Order] = queue.SimpleQueue()
        self._unanswered: list[Order] = []
        self._answering = threading.Lock()

    def take_orders(self) -> NoReturn:
        decoder = msgspec.json.Decoder(Order)
        try:
            for line in sys.stdin.buffer:
                if line.endswith(b"\n"):
                    order = decoder.decode(line)
                    self._unanswered.append(order)
                    self._waiting.put(order)
        except Exception:
            self._crash()
        self._exit()

    def work(self) -> NoReturn:
        try:
            # Only now: the libraries read the environment, and their threads inherit the niceness, as they load.
            from domain.media.codecs.dispatch import run_order

            while True:
                outcome = run_order(self._waiting.get())
                with self._answering:
                    self._answers.write(msgspec.json.encode(outcome) + b"\n")
                    self._answers.flush()
                    self._unanswered.pop(0)
        except BrokenPipeError:
            self._exit()
        except Exception:
            self._crash()

    def _exit(self) -> NoReturn:
        with self._answering:
            for order in self._unanswered:
                for _ in range(3):  # the work goes on meanwhile, and may add a file
                    shutil.rmtree(order.folder, ignore_errors=True)
            os._exit(0)

    def _crash(self) -> NoReturn:
        with self._answering:  # waits for ever if the fault is only that `_exit` is taking the folder away
            traceback.print_exc()
            os._exit(1)


def _take_stdout() -> BinaryIO:
    """Whatever a library prints goes nowhere."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return answers


def main() -> None:
    for ignored in signal.SIGINT, signal.SIGTERM:
        signal.signal(ignored, signal.SIG_IGN)
    os.nice(int(sys.argv[1]))
    os.environ.update(_QUIET_AND_SMALL)
    warnings.simplefilter("ignore")
    loop = OrderLoop(_take_stdout())
    threading.Thread(target=loop.take_orders, daemon=True).start()
    loop.work()


if __name__ == "__main__":
    main()
