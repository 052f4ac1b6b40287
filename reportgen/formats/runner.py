"""A model that is ready to run, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, BinaryIO

from numpy.typing import NDArray

from reportgen.core.model import Graph, NodeAddress, PortMetadata, Signature
from reportgen.core.record.ports import Port
from reportgen.errors import UsageError

Array = NDArray[Any]
NOTHING: Mapping[int, Array] = MappingProxyType({})


class Runner(ABC):
    """Tensors and nodes go by their index in `graph`. Arrays are as the model holds them, so perhaps quantized."""

    steps: list[int]
    """The nodes that run, each after those that it reads."""
    observable: list[int]
    """The tensors that have a value on the way to the outputs."""
    graphs: Sequence[Graph] = ()
    """Those that nodes call, by number."""

    def __init__(
        self,
        name: str,
        graph: Graph,
        inputs: list[Port],
        outputs: list[Port],
        signature: Signature | None,
        signatures: Sequence[Signature],
    ) -> None:
        self.name = name
        """For messages. It may be a local path."""
        self.graph = graph
        self.inputs = inputs
        self.outputs = outputs
        self.signature = signature
        self.signatures = signatures
        self.metadata: dict[int, PortMetadata] = {}
        """What the authors say of the inputs and outputs."""
        self.class_names: list[str] = []

    @abstractmethod
    def run(
        self, feeds: Mapping[int, Array], wanted: Collection[int], replaced: Mapping[int, Array] = NOTHING
    ) -> dict[int, Array]:
        """Every run starts from the model's first state. A tensor that turns out to have no value is left out.

        Ops that read a tensor in `replaced` get the array given there, while `wanted` gets what was computed.
        """

    @abstractmethod
    def address(self, node: int) -> NodeAddress:
        """Where the node is in the model's record."""

    @abstractmethod
    def close(self) -> None:
        """Free what the runtime holds."""

    def end_at(self, outputs: list[Port]) -> None:
        """Take other tensors as the outputs."""
        self.outputs = outputs

    def can_give(self, tensor: int) -> bool:
        return tensor in self.observable

    def write_with_outputs(self, outputs: Sequence[int], file: BinaryIO, mark: bytes) -> None:
        """Write a copy of the model that has these outputs, and ends in the mark."""
        raise UsageError(f"{self.name} needs no exposed copy: its runtime can fetch any tensor by name.")
