"""The oldest runtime that runs a model rightly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reportgen.core.model import Graph, Node
from reportgen.core.text import version_key
from reportgen.formats.tflite.analyse.op_versions import Need, needed_version, traits_of
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.tables import read_table
from reportgen.formats.tflite.targets.kernels import operand_types, peculiarities

TRIED_RUNTIMES = Path(__file__).with_name("tried-runtimes.tsv")
NEVER = "newer"
"""In that table: none of the runtimes that were tried gave the right result."""

_RECENT_TYPES = frozenset({"int2", "int4", "uint4", "float8", "bfloat16"})
_RECENT_SCHEMES = frozenset({"blockwise", "multi-axis", "custom"})
_MOST_DOUBTS = 8


class _Floor(NamedTuple):
    runtime: str | None
    cause: str


@dataclass(frozen=True)
class NeededRuntime:
    computed: str | None
    """What the ops need, as far as that is known."""
    minimum: str | None
    forced_by: list[str]
    doubts: list[str]


@cache
def _by_version() -> dict[tuple[str, int], str]:
    rows = read_table(Path(__file__).with_name("op-min-runtime.tsv"))
    return {(op, int(version)): runtime for op, version, runtime in rows}


@cache
def _by_trial() -> dict[tuple[str, str], str]:
    """Where an old runtime fails although the op's version says that it should not."""
    return {(op, case): runtime for op, case, runtime in read_table(TRIED_RUNTIMES)}


@cache
def _tried_ops() -> frozenset[str]:
    return frozenset(op for op, _ in _by_trial())


def needed_runtime(model: TfliteModel) -> NeededRuntime:
    floors = {floor for _, graph, node in model.kinds_of_node for floor in _floors(graph, node)}
    computed = max((floor.runtime for floor in floors), key=version_key, default=None)
    doubts = sorted(floor.cause for floor in floors if floor.runtime is None)
    known = [version for version in (computed, model.declared_runtime) if version_key(version)]
    return NeededRuntime(
        computed=computed,
        minimum=None if doubts else max(known, key=version_key, default=None),
        forced_by=sorted(floor.cause for floor in floors if computed and floor.runtime == computed),
        doubts=doubts[:_MOST_DOUBTS],
    )


def runtime_by_version(graph: Graph, node: Node) -> _Floor:
    """A runtime refuses a version that it does not know, so the declared one counts too."""
    return _runtime_for(node.op, node.version or 1, traits_of(graph, node))


@cache
def _runtime_for(op: str, declared: int, traits: frozenset[str]) -> _Floor:
    need = needed_version(op, traits)
    if unexplained := _unexplained(traits, need):
        return _Floor(None, f"{op} with {' and '.join(unexplained)}")
    versions = {need.version, max(need.version, declared)}
    floors = [_Floor(_by_version().get((op, version)), f"{op} v{version}") for version in sorted(versions)]
    return max(floors, key=lambda floor: (floor.runtime is None, version_key(floor.runtime), floor.cause))


def _floors(graph: Graph, node: Node) -> Iterator[_Floor]:
    if node.origin != "builtin":
        # Its kernel comes with the application or with a delegate, unless it is one of LiteRT's own recent ones.
        if node.op.startswith(("aeq.", "odml.")):
            yield _Floor(None, node.op)
        return
    yield runtime_by_version(graph, node)
    if node.op in _tried_ops():
        for case in (operand_types(graph, node), *peculiarities(graph, node)):
            if runtime := _by_trial().get((node.op, case)):
                yield _Floor(None if runtime == NEVER else runtime, f"{node.op} for {case}")


def _unexplained(traits: frozenset[str], need: Need) -> list[str]:
    """Recent types and schemes that the op uses, and of which LiteRT's rules say nothing for it."""
    used, explained = ({trait.partition("=")[2] for trait in each} for each in (traits, need.known_traits))
    return sorted((used & (_RECENT_TYPES | _RECENT_SCHEMES)) - explained)
