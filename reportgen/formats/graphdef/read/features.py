"""The features that a node parses out of a tf.Example or a tf.SequenceExample.

Six ops do that. They differ in whether the keys are attributes, one input each or one input for all.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.core.model import Shape, elements, is_open
from reportgen.core.record.graphs import Feature
from reportgen.core.text import decode_name
from reportgen.formats.graphdef.read.attributes import dtype_name, read_shape
from reportgen.formats.graphdef.read.private_api import op_definition

PARSERS = frozenset(
    {"ParseExample", "ParseExampleV2", "ParseSingleExample"}
    | {"ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample"}
)
_LISTS = "feature_list_"


def read_features(node: Any, nodes: Mapping[str, Any]) -> list[Feature]:
    parser = _Parser(node, nodes)
    groups = ("context_", _LISTS) if "Sequence" in node.op else ("",)
    features = [feature for group in groups for feature in (*_dense(parser, group), *_of_any_length(parser, group))]
    return sorted(features, key=lambda feature: (feature.in_feature_lists, feature.name))


class _Parser:
    def __init__(self, node: Any, nodes: Mapping[str, Any]) -> None:
        self._node = node
        self._operands: dict[str, list[Any]] = {}
        sources = [nodes.get(reference.partition(":")[0]) for reference in node.input]
        for argument in op_definition(node.op).input_arg:
            count = 1
            if argument.number_attr:
                count = node.attr[argument.number_attr].i if argument.number_attr in node.attr else 0
            elif argument.type_list_attr:
                count = len(self.listed("type", argument.type_list_attr))
            self._operands[argument.name], sources = sources[:count], sources[count:]

    def listed(self, kind: str, *names: str) -> list[Any]:
        """The first of these attributes that the node has."""
        attributes = self._node.attr
        return next((list(getattr(attributes[name].list, kind)) for name in names if name in attributes), [])

    def constants(self, operand: str) -> list[Any]:
        """A TensorProto for each input of that name, or None where it is computed."""
        sources = self._operands.get(operand, [])
        return [node.attr["value"].tensor if node and "value" in node.attr else None for node in sources]

    def keys(self, name: str) -> list[str]:
        constants = self.constants(name)
        if any(tensor is None for tensor in constants):
            return []
        keys = self.listed("s", name) or [key for tensor in constants for key in tensor.string_val]
        return [decode_name(key) for key in keys]


def _dense(parser: _Parser, group: str) -> Iterator[Feature]:
    keys = parser.keys(f"{group}dense_keys")
    types = parser.listed("type", f"T{group}dense", f"{group}dense_types")
    shapes = [read_shape(shape) for shape in parser.listed("shape", f"{group}dense_shapes")]
    optional = _optional_lists(parser, keys) if group == _LISTS else _with_defaults(parser, group, keys)
    for key, code, stored in zip(keys, types, shapes, strict=False):
        required = key not in optional and not is_open(stored)
        shape: Shape = [None, *(stored or [])] if group == _LISTS else stored
        yield Feature(key, dtype_name(code), shape, required, group == _LISTS)


def _with_defaults(parser: _Parser, group: str, keys: list[str]) -> set[str]:
    """An empty default stands for none."""
    defaults = zip(keys, parser.constants(f"{group}dense_defaults"), strict=False)
    return {key for key, tensor in defaults if tensor is None or elements(read_shape(tensor.tensor_shape))}


def _optional_lists(parser: _Parser, keys: list[str]) -> set[str]:
    name = f"{_LISTS}dense_missing_assumed_empty"
    marks = [
        mark
        for tensor in parser.constants(name)
        if tensor is not None
        for mark in tensor.bool_val or tensor.tensor_content
    ]
    marks += marks[-1:] * len(keys)  # a constant's last value fills the rest
    return {key for key, mark in zip(keys, marks, strict=False) if mark}.union(parser.keys(name))


def _of_any_length(parser: _Parser, group: str) -> Iterator[Feature]:
    for form, types in (("sparse", "sparse_types"), ("ragged", "ragged_value_types")):
        for key, code in zip(parser.keys(f"{group}{form}_keys"), parser.listed("type", group + types), strict=False):
            yield Feature(key, dtype_name(code), [None, None] if group == _LISTS else [None], False, group == _LISTS)
