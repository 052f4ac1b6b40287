"""What the subjects' facts are made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import Struct

Item = TypeVar("Item")


class Link(Struct, frozen=True):
    text: str
    fragment: str
    """A place on the model's page."""
    note: str = ""


@dataclass(frozen=True)
class Few(Generic[Item]):
    """The start of a list, and how many are left out."""

    shown: Sequence[Item]
    hidden: int


def few(items: Sequence[Item], most: int) -> Few[Item]:
    return Few(items[:most], max(len(items) - most, 0))


def node_fragment(graph: int, node: int) -> str:
    return f"node-{graph}-{node}"


def tensor_fragment(graph: int, tensor: int) -> str:
    return f"tensor-{graph}-{tensor}"


def tally(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} ×{count}" for name, count in counts)


def assumed(text: str) -> str:
    return f"assumed {text}"
