"""How a long task in a worker tells its parent how far it is. Each note also starts its time limit anew."""

import time
from collections.abc import Callable
from typing import NamedTuple

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS, _GROWTH = 2.0, 30.0, 1.3
_NOTES_IN_A_TIME_LIMIT = 10


class Note(NamedTuple):
    message: str | None
    """None if it only shows that the task is alive."""


class _Notes:
    """Until `start`, as outside a worker, it tells no one."""

    _send: Callable[[Note], None] | None = None

    def start(self, send: Callable[[Note], None], timeout: float) -> None:
        self._send, self._timeout, self._pause = send, timeout, _FIRST_PAUSE_SECONDS
        self._sent = self._shown = time.monotonic()

    def tell(self, message: str) -> None:
        """Call it at every step. Ever fewer are shown, so that a log stays short."""
        if self._send is None:
            return
        now = time.monotonic()
        if now - self._shown >= self._pause:
            self._sent = self._shown = now
            self._pause = min(self._pause * _GROWTH, _LONGEST_PAUSE_SECONDS)
            self._send(Note(message))
        elif now - self._sent >= self._timeout / _NOTES_IN_A_TIME_LIMIT:
            self._sent = now
            self._send(Note(None))


NOTES = _Notes()
