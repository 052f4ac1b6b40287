"""The short names that a model's author gave its layers, without what frameworks and converters add."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import takewhile

from reportgen.core.ops import family
from reportgen.core.text import printable
from reportgen.core.topology import Wiring

Path = tuple[str, ...]
_LONGEST_NAME = 26
_LONGEST_OUTER_SCOPE = 18
_LONGEST_RANGE = 42
_DEEPEST_SCOPE = 12
_MOST_FUSED_NAMES = 64
_SHARE_IN_A_COMMON_SCOPE = 0.8
_SUFFIX = re.compile(r"(fold)?v?[\d:]*$")
_LAYER_OP = re.compile(r"conv\dd|convolution|convtranspose|depthwise|separableconv|\w*matmul|tensordot|einsum")
# What TensorFlow's Python functions call their ops, where that is not the op's own name.
_AUTOMATIC = frozenset(
    """add biasadd sub mul div truediv realdiv floordiv pow neg rsqrt sqrt square maximum minimum select concat stack
    unstack split transpose stridedslice convolution convtranspose depthwise separableconv2d einsum
    clipbyvalue embeddinglookup""".split()  # noqa: SIM905
)
_HELPER_SCOPES = frozenset({"batchnorm", "moments", "tensordot", "separableconv2d", "convolution", "einsum"})


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return _SUFFIX.sub("", word[-80:].rpartition(".")[2].replace("_", "").lower())


def _is_automatic(leaf: str, op: str) -> bool:
    stem = _stem(leaf)
    return stem == _stem(op) or stem in _AUTOMATIC or (leaf[:1].isupper() and family(stem) != "arithmetic")


def own_name(name: str, op: str) -> str:
    """Of a fused op's several names, the one of the op itself.

    The list also holds its activation, its norm, and other layers whose constants were equal to its own.
    """
    if ";" not in name or "/" not in name:
        return name
    parts = [part.rpartition("/") for part in name.split(";", _MOST_FUSED_NAMES) if part]
    if family(op) in ("convolution", "dense"):
        fitting = [part for part in parts if _LAYER_OP.match(_stem(part[2])) or _stem(part[2]) == "biasadd"]
    else:
        fitting = [part for part in parts if _stem(part[2]) == _stem(op)]
    in_scope = Counter(scope for scope, _, _ in parts)
    best = max(reversed(fitting), key=lambda part: in_scope[part[0]], default=parts[0])
    return "".join(best)


def _authors_path(name: str, op: str) -> Path:
    path = name.split("/", _DEEPEST_SCOPE)
    if _is_automatic(path[-1], op):
        path.pop()
        while path and _stem(path[-1]) in _HELPER_SCOPES:
            path.pop()
    return tuple(filter(None, path))


def cut(text: str, length: int = _LONGEST_NAME) -> str:
    """Names differ most at their ends, so the middle goes."""
    if len(text) > length:
        start = length // 4
        text = f"{text[:start]}…{text[start + 1 - length :]}"
    return printable(text)


def _short(path: Path) -> str:
    """The innermost scope, and the one around it where there is room."""
    both = "/".join(path[-2:])
    has_room = len(path) < 2 or (len(path[-2]) <= _LONGEST_OUTER_SCOPE and len(both) <= _LONGEST_NAME)
    return cut(both if has_room else path[-1])


def _common_start(one: Sequence[str], other: Sequence[str]) -> Path:
    return tuple(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


class Names:
    def __init__(self, wiring: Wiring, nodes: Sequence[int]) -> None:
        self._wiring = wiring
        self.paths = {index: self._path(index) for index in nodes}
        for _ in range(_DEEPEST_SCOPE):
            if not self._drop_common_scope():
                break

    def _path(self, index: int) -> Path:
        node = self._wiring.nodes[index]
        if (
            (path := _authors_path(own_name(node.name, node.op), node.op))
            or not node.parameters
            or len(node.inputs) < 2
        ):
            return path
        # The last layer is often named after the model's output, while its weights still tell which it is.
        weights = self._wiring.tensors[node.inputs[1]]
        if family(node.op) in ("convolution", "dense") and self._wiring.consumers[weights.index] == [index]:
            return tuple(own_name(weights.name, node.op).split("/", _DEEPEST_SCOPE)[:-1])
        return ()

    def _drop_common_scope(self) -> bool:
        """A scope around most of the network's layers, such as the model's own name, tells none of them apart."""
        named = [path for index, path in self.paths.items() if path and self._wiring.nodes[index].part == "model"]
        for scope, count in Counter(path[0] for path in named if len(path) > 1).most_common(1):
            if count > 1 and count >= _SHARE_IN_A_COMMON_SCOPE * len(named):
                self.paths = {index: path[1:] if path[:1] == (scope,) else path for index, path in self.paths.items()}
                return True
        return False

    def of_node(self, index: int) -> str:
        return _short(self.paths[index])

    @cached_property
    def _in_order(self) -> list[Path]:
        return sorted(self.paths.values())

    def _count_under(self, scopes: Path) -> int:
        past = (*scopes[:-1], f"{scopes[-1]}\0")
        return bisect_left(self._in_order, past) - bisect_left(self._in_order, scopes)

    def ends_of(self, nodes: Sequence[int]) -> tuple[str, str]:
        """The first and the last name in a group. Both are the scope or the stem that its layers share, if any."""
        paths = [path for index in nodes if (path := self.paths[index])]
        if not paths:
            return "", ""
        least, greatest = min(paths), max(paths)
        scopes = _common_start(least, greatest)
        depth = len(scopes)
        if depth == len(least) or (scopes and self._count_under(scopes) <= 2 * len(paths)):
            return _short(scopes), _short(scopes)
        if stem := _shared_stem(least[depth], greatest[depth]):
            return _short((*scopes, stem)), _short((*scopes, stem))
        return cut(paths[0][depth]), cut(paths[-1][depth])


def _shared_stem(one: str, other: str) -> str:
    """block_3 for block_3_add and block_3_expand, but nothing for conv_1 and conv_2, which are only counted."""
    stem = "_".join(_common_start(one.split("_"), other.split("_")))
    is_counted = all(name == stem or name[len(stem) + 1 :][:1].isdigit() for name in (one, other))
    return "" if is_counted and not stem[-1:].isdigit() else stem


def name_range(first: str, last: str) -> str:
    if first == last or not (first and last):
        return first or last
    both = f"{first} … {last}"
    return both if len(both) <= _LONGEST_RANGE else f"{first} …"
