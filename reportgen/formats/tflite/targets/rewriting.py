"""Changed copies of a model, for tools that take only files."""

import copy
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import flatbuffers

from reportgen.core.model import OMITTED
from reportgen.formats.tflite.read.schema import bindings
from reportgen.formats.tflite.sizes import Shapes


def unpacked(content: bytes) -> Any:
    """As LiteRT's objects, with weights that lay behind the flatbuffer moved into it."""
    model = bindings.ModelT.InitFromPackedBuf(content, 0)
    for buffer in model.buffers or ():
        if buffer.offset > 1:
            buffer.data, buffer.offset, buffer.size = content[buffer.offset : buffer.offset + buffer.size], 0, 0
    return model


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def excerpt(model: Any, graph: int, nodes: list[int]) -> bytes:
    """A model of just these ops. The last one's results are its outputs."""
    source, part, subgraph = model.subgraphs[graph], bindings.ModelT(), bindings.SubGraphT()
    operators = [copy.copy(source.operators[index]) for index in nodes]
    made = {int(index) for operator in operators for index in operator.outputs}
    used = sorted({int(index) for operator in operators for index in operator.inputs} - {OMITTED} | made)
    position = {index: at for at, index in enumerate(used)} | {OMITTED: OMITTED}
    part.version, part.operatorCodes, part.subgraphs = model.version, model.operatorCodes, [subgraph]
    subgraph.tensors = [copy.copy(source.tensors[index]) for index in used]
    part.buffers = [bindings.BufferT(), *(model.buffers[tensor.buffer] for tensor in subgraph.tensors)]
    for at, tensor in enumerate(subgraph.tensors):
        tensor.buffer = at + 1
    for operator in operators:
        operator.inputs, operator.outputs = (
            [position[at] for at in end] for end in (operator.inputs, operator.outputs)
        )
    subgraph.operators, subgraph.outputs = operators, operators[-1].outputs
    has_data = [buffer.data is not None and len(buffer.data) > 0 for buffer in part.buffers[1:]]
    subgraph.inputs = [at for at, index in enumerate(used) if index not in made and not has_data[at]]
    return packed(part)


def smallest_model() -> bytes:
    """One RELU, which any accelerator takes."""
    code = bindings.BuiltinOperator.RELU
    tensors = [bindings.TensorT(shape=[1, 4], name=name) for name in ("x", "y")]
    operators = [bindings.OperatorT(inputs=[0], outputs=[1])]
    subgraph = bindings.SubGraphT(tensors=tensors, inputs=[0], outputs=[1], operators=operators)
    codes = [bindings.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)]
    return packed(bindings.ModelT(version=3, operatorCodes=codes, subgraphs=[subgraph], buffers=[bindings.BufferT()]))


def store_shapes(model: Any, shapes: Shapes) -> None:
    for (graph, index), shape in shapes.items():
        tensor = model.subgraphs[graph].tensors[index]
        tensor.shape, tensor.shapeSignature = shape, None


@contextmanager
def as_file(model: Any) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "model.tflite")
        path.write_bytes(packed(model))
        yield path
