"""Turns the signals that end a process into exceptions, so that the recorder cleans up before it ends."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Stopped(BaseException):
    """Raised for a signal that ends the process.

    Like KeyboardInterrupt, it derives from BaseException, so that no `except Exception` swallows it.
    """

    def __init__(self, number: int) -> None:
        super().__init__(number)
        # What a shell reports for a process that this signal ended.
        self.status = 128 + number


@contextlib.contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Installs `handler` for the ending signals during the block.

    An ignored signal, such as SIGHUP under nohup, stays ignored. Outside the main thread, which alone gets
    signals, nothing is installed.
    """
    numbers = ENDING if threading.current_thread() is threading.main_thread() else []
    before = {each: signal.getsignal(each) for each in numbers}
    before = {each: old for each, old in before.items() if old not in (signal.SIG_IGN, None)}
    try:
        for each in before:
            signal.signal(each, handler)
        yield
    finally:
        for each, old in before.items():
            signal.signal(each, old)


def raising() -> contextlib.AbstractContextManager[None]:
    """The first signal raises `Stopped`. Later ones do nothing, since they would cut the clean-up short."""
    received: list[int] = []

    def stop(number: int, _: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:
            raise Stopped(number)

    return _handled_by(stop)


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """A signal takes effect only once the block has ended."""
    received: list[int] = []
    try:
        with _handled_by(lambda number, _: received.append(number)):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])
