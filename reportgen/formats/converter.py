"""What `reportgen convert` asks of a format that can become TFLite."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from reportgen.core.record.conversion import Cut, Quantize
from reportgen.core.record.graphs import GraphInterface
from reportgen.core.record.ports import Port

Calibration = Callable[[], Iterable[Mapping[str, Any]]]
"""Gives one feed for each sample, by the names of the inputs."""


class Converter(Protocol):
    """One model, read, with its ends chosen."""

    @property
    def inputs(self) -> list[Port]:
        """Those that the converted model keeps."""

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

    def cuts_without(self, ops: Mapping[str, Sequence[str]]) -> list[Cut]:
        """Candidates, best first. Each op comes with the names of the tensors that it gives in the converted model."""
