"""The snippets that will run for a model, or else what it needs."""

from collections.abc import Iterator, Mapping

from reportgen.core.model import Signature, is_open
from reportgen.core.record.device import Target
from reportgen.core.source import ModelSource
from reportgen.core.text import some_of
from reportgen.formats.tflite.analyse.snippets.c import c_snippet
from reportgen.formats.tflite.analyse.snippets.call import Call
from reportgen.formats.tflite.analyse.snippets.kotlin import kotlin_snippet
from reportgen.formats.tflite.analyse.snippets.python import NUMPY_TYPES, python_snippet
from reportgen.formats.tflite.analyse.usage import find_ports
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import EDGE_TPU_OP, PRECOMPILED
from reportgen.formats.tflite.sizes import GIVE_A_SIZE

_EDGE_TPU_DELEGATE = "libedgetpu.so.1"


def snippets(model: TfliteModel, source: ModelSource, cpu: Target, signature: Signature | None) -> dict[str, str]:
    """For one of several signatures, or else for subgraph 0. `needs` is a sentence, not code."""
    call = _call(model, signature)
    ops = {node.op: node.origin for graph in model.graphs for node in graph.nodes}
    found = {"c": c_snippet(call)}
    is_for_edge_tpu = EDGE_TPU_OP in ops
    if need := next(_needs(model, call, ops, None if is_for_edge_tpu else cpu), None):
        return found | {"needs": need}
    found["python"] = python_snippet(call, source, _EDGE_TPU_DELEGATE if is_for_edge_tpu else None, "WHILE" in ops)
    if is_for_edge_tpu:
        found["needs"] = f"It needs {PRECOMPILED[EDGE_TPU_OP].needs}. The library has this name on Linux."
    elif kotlin := kotlin_snippet(call):
        found["kotlin"] = kotlin
    return found


def _call(model: TfliteModel, signature: Signature | None) -> Call:
    inputs, outputs = find_ports(model, signature)
    is_example_size = (signature.graph if signature else 0) in model.unsized_graphs
    if signature is None or (signature.graph == 0 and not signature.key):
        return Call(inputs, outputs, None, is_example_size)
    return Call(inputs, outputs, signature.key, is_example_size, signature.graph)


def _needs(model: TfliteModel, call: Call, ops: Mapping[str, str], cpu: Target | None) -> Iterator[str]:
    for op in sorted(ops.keys() & PRECOMPILED.keys() - {EDGE_TPU_OP}):
        yield f"It runs only with {PRECOMPILED[op].needs}."
    if flex := [op for op, origin in ops.items() if origin == "flex"]:
        yield (
            f"It needs the Flex delegate for {some_of(flex)}, which LiteRT's Python package lacks. "
            "On Android, add org.tensorflow:tensorflow-lite-select-tf-ops."
        )
    if cpu and (cpu.verdict == "no" or (cpu.verdict == "unknown" and cpu.tool)):
        yield f"LiteRT does not run it as it is. {cpu.message}"
    if model.external_bytes:
        yield "Its weights are in another file, which LiteRT's Interpreter cannot be given."
    ports = (*call.inputs, *call.outputs)
    if strange := sorted({port.dtype for port in ports} - NUMPY_TYPES.keys()):
        yield f"LiteRT's Python API cannot pass {some_of(strange)} tensors. Use its C API."
    if any(is_open(port.working_shape) for port in call.inputs):
        yield f"An input has no size. {GIVE_A_SIZE}"
    if call.signature is not None and not (call.signature and all(port.key is not None for port in ports)):
        yield "Its signature does not name all its inputs and outputs, so only LiteRT's C++ API can call it."
