"""What one node or tensor contributes to a fingerprint, apart from its edges."""

from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reportgen.core.digest import digest_of
from reportgen.core.model import SMALL_ELEMENTS, Node, Tensor, elements, is_float


class Label(NamedTuple):
    structure: Any
    values: Any
    """What training or calibration changes."""


@dataclass(frozen=True)
class Labels:
    naming_options: Container[str]
    """Options that only name something, or say where it is stored."""
    stores_shapes: bool
    """Whether the runtime takes every tensor's shape from the file."""
    compiled_ops: Container[str] = ()
    """Those whose options hold a whole network."""
    small_constants: Mapping[int, list[Any]] = field(default_factory=dict)
    """Where the format can store the same values in two ways, so that their digests differ."""
    _options: dict[int, list[tuple[str, Any]]] = field(default_factory=dict)
    _digests: dict[int, str] = field(default_factory=dict)
    _of_plain: dict[Hashable, Label] = field(default_factory=dict)

    def of_node(self, node: Node, tensors: Sequence[Tensor]) -> Label:
        results = [tensors[index] for index in (*node.outputs, *node.intermediates)]
        if any(tensor.weights or tensor.quantization for tensor in results):
            return self._of_node(node, results, tensors)
        # Most labels of a float model come again and again.
        key = node.op, node.version, node.activation, id(self.settings(node)), *map(self._plain_traits, results)
        if key not in self._of_plain:
            self._of_plain[key] = self._of_node(node, results, tensors)
        return self._of_plain[key]

    def _plain_traits(self, tensor: Tensor) -> Hashable:
        shapes = (id(tensor.shape), id(tensor.assumed_shape)) if self.stores_shapes else None
        return tensor.dtype, tensor.kind, tensor.layout, shapes

    def _of_node(self, node: Node, results: list[Tensor], tensors: Sequence[Tensor]) -> Label:
        made = [self.of_tensor(tensor, tensors) for tensor in results]
        settings, learned = self.settings(node), [label.values for label in made]
        if node.op in self.compiled_ops:
            settings, learned = [], [settings, *learned]
        return Label((node.op, node.version, node.activation, settings, [label.structure for label in made]), learned)

    def of_tensor(self, tensor: Tensor, tensors: Sequence[Tensor]) -> Label:
        shapes = (tensor.shape, tensor.assumed_shape) if self.stores_shapes else tensor.weights and tensor.shape
        structure = [tensor.dtype, tensor.kind == "variable", shapes]
        values: list[Any] = [tensor.layout]
        if tensor.weights:
            (values if _is_learned(tensor) else structure).append(self.content(tensor))
        if quantization := tensor.quantization:
            structure += quantization.scheme, quantization.axis, quantization.block_size
            values += self._brief(quantization.scale), self._brief(quantization.zero_point)
            for index in (quantization.scale_tensor, quantization.zero_point_tensor):
                if index is not None and 0 <= index < len(tensors):
                    values += tensors[index].dtype, tensors[index].shape, self.content(tensors[index])
        return Label(structure, values)

    def content(self, tensor: Tensor) -> Any:
        few = None if tensor.storage is None else self.small_constants.get(tensor.storage)
        return self._brief(few) if few else tensor.weights and tensor.weights.digest

    def _brief(self, values: list[Any]) -> Any:
        """A long list is digested once, however many nodes use its tensor."""
        if len(values) <= SMALL_ELEMENTS:
            return values
        if id(values) not in self._digests:
            self._digests[id(values)] = digest_of(values)
        return self._digests[id(values)]

    def settings(self, node: Node) -> list[tuple[str, Any]]:
        # A graph's nodes share a few dictionaries of options.
        if id(node.options) not in self._options:
            is_unknown = node.origin == "custom" and node.op not in self.compiled_ops
            called = {call.role for call in node.calls}
            self._options[id(node.options)] = [
                (name, value)
                for name, value in node.options.items()
                if name not in called and (is_unknown or name not in self.naming_options)
            ]
        return self._options[id(node.options)]


def _is_learned(tensor: Tensor) -> bool:
    """A few plain integers are an op's settings, and text is a pattern or a vocabulary."""
    if is_float(tensor.dtype) or tensor.quantization or tensor.kind == "variable" or tensor.dtype.startswith("q"):
        return True
    return tensor.dtype != "string" and (elements(tensor.shape) or 0) > SMALL_ELEMENTS
