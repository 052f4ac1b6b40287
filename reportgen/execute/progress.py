"""How a long run tells how far it is."""

from collections.abc import Callable

Tell = Callable[[str], None]
"""Called at every step. The listener decides how often to show it."""


def tell_no_one(message: str) -> None:
    pass
