"""One thing to feed, as each of the models under test knows it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.model import PortMetadata, Shape
from reportgen.core.ops import family
from reportgen.core.ports import feed_shape
from reportgen.core.record.ports import Port
from reportgen.execute.units import Grid, grid_of, numpy_type
from reportgen.formats.runner import Array, Runner

_SIGNATURE_PREFIX = re.compile(r"^serv(e|ing_default)_")
# Exporters hand these out by position, so they say nothing of what a tensor is.
_GENERIC = re.compile(r"(identity|(stateful)?partitionedcall)(_\d+)*")
_FEWEST_IDS = 2  # every table has rows 0 and 1


@dataclass(frozen=True)
class Slot:
    ports: Sequence[Port]
    """One for each model."""
    metadata: PortMetadata | None = None
    grid: Grid | None = None
    """What a model quantizes it to. The reference has the first say."""
    ids: int = _FEWEST_IDS
    """As an integer, it may count up to this."""

    @property
    def name(self) -> str:
        return port_label(self.ports[0])

    @property
    def shape(self) -> Shape:
        """What all the models take. Where fixed batches differ, it has the largest."""
        shapes = [port.shape for port in self.ports if port.shape is not None]
        if not shapes:
            return [None for _ in self._hints[0]] if self._hints else None
        rank = max(map(len, shapes))
        axes = zip(*(shape for shape in shapes if len(shape) == rank), strict=True)
        return [max((size for size in sizes if size is not None), default=None) for sizes in axes]

    @property
    def usual_shape(self) -> Shape:
        """With open sizes as the records suggest, where they do."""
        if (shape := self.shape) is None:
            return None
        choices = [shape, *(hint for hint in self._hints if len(hint) == len(shape))]
        return [next((size for size in sizes if size is not None), None) for sizes in zip(*choices, strict=True)]

    @property
    def _hints(self) -> list[list[int | None]]:
        """A file stores 1 for a size that is open, which suggests nothing but for the batch."""
        stored = [shape for port in self.ports if (shape := port.assumed_shape)]
        return [
            *(port.suggested_shape for port in self.ports if port.suggested_shape is not None),
            *([shape[0], *(None if size == 1 else size for size in shape[1:])] for shape in stored),
        ]


def make_slot(runners: Sequence[Runner], ports: Sequence[Port]) -> Slot:
    ends = list(zip(runners, ports, strict=True))
    described = [runner.metadata[port.index] for runner, port in ends if port.index in runner.metadata]
    grids = [grid for runner, port in ends if (grid := _input_grid(runner, port))]
    return Slot(
        ports,
        next((metadata for metadata in described if metadata.mean and metadata.std), None),
        grids[0] if grids else None,
        min((rows for runner, port in ends for rows in _table_rows(runner, port)), default=_FEWEST_IDS),
    )


def _input_grid(runner: Runner, port: Port) -> Grid | None:
    readers = [node for node in runner.graph.nodes if port.index in node.inputs and family(node.op) == "quantization"]
    tensors = [port, *(runner.graph.tensors[tensor] for node in readers for tensor in node.outputs[:1])]
    return next(filter(None, map(grid_of, tensors)), None)


def _table_rows(runner: Runner, port: Port) -> list[int]:
    nodes, tensors = runner.graph.nodes, runner.graph.tensors
    lookups = [node for node in nodes if port.index in node.inputs and re.match("(?i)gather(v2)?$|embedding", node.op)]
    tables = [tensors[tensor].shape for node in lookups for tensor in node.inputs[:2] if tensor != port.index]
    return [shape[0] for shape in tables if shape and shape[0] and len(shape) == 2]


def port_label(port: Port) -> str:
    return port.key or port.name or f"tensor {port.index}"


def plain_name(name: str) -> str:
    """Without what exporters and converters add."""
    return _SIGNATURE_PREFIX.sub("", name).removesuffix(":0").replace(":", "_").lower()


def plain_names(port: Port) -> set[str]:
    return {plain_name(name) for name in (port.key, port.name) if name}


def telling_names(port: Port) -> set[str]:
    return {name for name in plain_names(port) if not _GENERIC.fullmatch(name)}


def takes_data(port: Port) -> bool:
    return port.value is None and port.role != "optional"


def switch_value(port: Port, value: object) -> Array:
    return np.full([size or 1 for size in feed_shape(port) or []], value, numpy_type(port))


def fits(shape: Sequence[int | None], declared: Shape) -> bool:
    if declared is None:
        return True
    if len(shape) != len(declared):
        return False
    return all(None in sizes or sizes[0] == sizes[1] for sizes in zip(shape, declared, strict=True))
