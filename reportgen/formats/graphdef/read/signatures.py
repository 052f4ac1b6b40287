"""The signatures that a MetaGraph stores."""

from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.core import wire
from reportgen.core.model import Signature
from reportgen.core.text import decode_name
from reportgen.formats.graphdef.read.attributes import read_shape
from reportgen.formats.graphdef.read.graphs import Body


def read_signatures(metagraph: Any, main: Body) -> list[Signature]:
    """The main one comes first."""
    signatures = [
        Signature(key, 0, dict(_tensors(definition.inputs, main)), dict(_tensors(definition.outputs, main)))
        for key, definition in metagraph.signature_def.items()
        if not key.startswith("__saved_model_")
    ]
    signatures.sort(key=lambda signature: (signature.key != "serving_default", signature.key))
    return signatures or _session_bundle_signatures(metagraph, main)


def _tensors(infos: Mapping[str, Any], main: Body) -> Iterator[tuple[str, int]]:
    for alias, info in sorted(infos.items()):
        if info.HasField("coo_sparse"):
            for part in ("indices", "values", "dense_shape"):
                yield f"{alias}/{part}", main.resolve(getattr(info.coo_sparse, f"{part}_tensor_name"))
        elif info.HasField("composite_tensor"):
            parts = enumerate(info.composite_tensor.components)
            yield from _tensors({f"{alias}/{number}": part for number, part in parts}, main)
        else:
            tensor = main.graph.tensors[main.resolve(info.name, info.dtype)]
            if tensor.shape is None and info.HasField("tensor_shape"):
                tensor.shape = read_shape(info.tensor_shape)
            yield alias, tensor.index


def _session_bundle_signatures(metagraph: Any, main: Body) -> list[Signature]:
    """Exports from before SavedModel keep theirs in a collection, as messages that TensorFlow no longer defines."""
    named = {}
    for packed in metagraph.collection_def["serving_signatures"].any_list.value:
        for entry in wire.fields(packed.value, 2):
            generic = wire.first(wire.first(entry, 2), 3)
            bindings = {wire.first(pair, 1): wire.first(wire.first(pair, 2), 1) for pair in wire.fields(generic, 1)}
            named[wire.first(entry, 1)] = {
                decode_name(alias): main.resolve(decode_name(name)) for alias, name in sorted(bindings.items())
            }
    if named.get(b"inputs") and named.get(b"outputs"):
        return [Signature("serving_signatures", 0, named[b"inputs"], named[b"outputs"])]
    return []
