"""What `reportgen convert` asks of a format that can become TFLite."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from reportgen.core.record.conversion import Cut, Quantize
from reportgen.core.record.graphs import GraphInterface
from reportgen.core.record.ports import Port

Calibration = Callable[[], Iterable[Mapping[int, Any]]]
"""Gives the feeds of one run after another, by `Port.index`."""


class Converter(Protocol):
    """One model, read, with its ends chosen."""

    @property
    def inputs(self) -> list[Port]:
        """Those that the converted model keeps."""

    @property
    def outputs(self) -> list[Port]: ...

    @property
    def pinned(self) -> list[Port]: ...

    @property
    def interface(self) -> GraphInterface: ...

    def convert(self, quantize: Quantize | None = None, calibration: Calibration | None = None) -> bytes:
        """Raises ModelError, which names the node and what to try."""

    def notes(self) -> list[str]:
        """After `convert`: how the model departs from its source."""

    def why_unrepeatable(self) -> str | None:
        """After `convert`: why no two runs of the source are alike, if so."""

    def without_dropout(self) -> bytes | None:
        """After `convert`: a frozen graph to check against, if the source itself drops values at random."""

    def cut_without(self, ops: Mapping[str, Sequence[str]]) -> Cut | None:
        """A prediction. Each op comes with the names of the tensors that it gives in the converted model."""
