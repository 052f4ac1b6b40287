"""How a build tells of its progress."""

import shutil
import sys
from typing import Any

from reportgen.core.text import printable


class Progress:
    """Says nothing."""

    def start(self, total: int) -> None:
        pass

    def advance(self, source: str, note: str) -> None:
        pass

    def say(self, message: str) -> None:
        pass

    def close(self) -> None:
        pass


class Lines(Progress):
    """For logs."""

    _done = _total = 0

    def start(self, total: int) -> None:
        self._total = total

    def advance(self, source: str, note: str) -> None:
        self._done += 1
        self.say(f"[{self._done}/{self._total}] {source}" + (f" ({note})" if note else ""))

    def say(self, message: str) -> None:
        print(printable(message), file=sys.stderr)


class Bar(Lines):
    """For a terminal."""

    _bar: Any = None

    def start(self, total: int) -> None:
        from tqdm import tqdm

        columns, rows = shutil.get_terminal_size()
        layout = "{bar:24} {n}/{total} {elapsed} {desc}"
        self._bar = tqdm(total=total, leave=False, bar_format=layout, ncols=columns - 1, nrows=rows, miniters=1)

    def advance(self, source: str, note: str) -> None:
        self._bar.set_description_str(printable(source), refresh=False)
        self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
