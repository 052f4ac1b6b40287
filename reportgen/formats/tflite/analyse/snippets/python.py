"""A script that runs a model with LiteRT and prints its outputs."""

from collections.abc import Iterator

from reportgen.core.model import is_open
from reportgen.core.record.ports import Port
from reportgen.core.source import ModelSource
from reportgen.formats.tflite.analyse.snippets.call import Call, label, scaling

NUMPY_TYPES = {
    **{f"{family}{bits}": f"np.{family}{bits}" for family in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{name: f"np.{name}" for name in ("float16", "float32", "float64", "complex64", "complex128")},
    "bool": "np.bool_",
    "string": "np.bytes_",
    "int4": "np.int8",
    "bfloat16": "ml_dtypes.bfloat16",
}
"""Of the tensors that LiteRT's Python API can set and get."""

_QUANTIZE = """
def quantize(real, scale, zero_point, dtype):
    steps = np.float64(real / np.float32(scale))
    rounded = np.trunc(steps + np.copysign(0.5, steps))  # halves go away from zero, as in the kernels
    return np.asarray(np.clip(rounded + zero_point, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)

"""

_FETCH = """
def fetch(position):
    output = interpreter.get_output_details()[position]
    if 0 in output["shape"]:  # get_tensor refuses an empty result
        return np.empty(output["shape"], output["dtype"])
    return interpreter.get_tensor(output["index"])

"""

_RUN = """
def run(signature, subgraph, inputs):
    runner = interpreter.get_signature_runner(signature)
    try:
        return runner(**inputs)
    except ValueError:  # the runner refuses to hand over an empty result
        details = runner.get_output_details()
        if all(0 not in output["shape"] for output in details.values()):
            raise
    outputs = {}
    for key, output in details.items():
        if 0 in output["shape"]:
            outputs[key] = np.empty(output["shape"], output["dtype"])
        else:
            outputs[key] = interpreter.get_tensor(output["index"], subgraph)
    return outputs

"""


def python_snippet(call: Call, source: ModelSource, delegate: str | None, has_loop: bool) -> str:
    """On zeros, a loop may never end and a search may find nothing."""
    lines = ["import ml_dtypes"] if any(port.dtype == "bfloat16" for port in (*call.inputs, *call.outputs)) else []
    names = "Interpreter, load_delegate" if delegate else "Interpreter"
    lines += ["import numpy as np", f"from ai_edge_litert.interpreter import {names}", ""]
    if any(map(scaling, call.inputs)):
        lines += _QUANTIZE.split("\n")
    if any(map(_may_be_empty, call.outputs)):
        lines += (_FETCH if call.signature is None else _RUN).split("\n")
    lines.append(_loading(source, delegate))
    maker = "np.ones" if has_loop or any(map(_may_be_empty, call.outputs)) else "np.zeros"
    lines += _by_position(call, maker) if call.signature is None else _by_signature(call, maker)
    return "\n".join(lines) + "\n"


def _may_be_empty(output: Port) -> bool:
    return is_open(output.working_shape)


def _loading(source: ModelSource, delegate: str | None) -> str:
    """core/pasted.py finds the file's name, and leads it into a container where need be."""
    delegates = f", experimental_delegates=[load_delegate({delegate!r})]" if delegate else ""
    return f"interpreter = Interpreter(model_path={source.file_name!r}{delegates})"


def _by_position(call: Call, maker: str) -> Iterator[str]:
    for port in call.inputs:
        if port.assumed_shape:
            yield f"interpreter.resize_tensor_input({port.index}, {port.assumed_shape})  # dynamic: set your size"
    yield from ("interpreter.allocate_tensors()", "")
    for port in call.inputs:
        yield _data(port, maker)
        yield f"interpreter.set_tensor({port.index}, {_as_stored(port)})"
    yield from ("interpreter.invoke()", "")
    yield from _results(call, [_fetching(position, port) for position, port in enumerate(call.outputs)])


def _fetching(position: int, output: Port) -> str:
    return f"fetch({position})" if _may_be_empty(output) else f"interpreter.get_tensor({output.index})"


def _by_signature(call: Call, maker: str) -> Iterator[str]:
    yield from ("", "inputs = {}")
    for port in call.inputs:
        yield _data(port, maker)
        yield f"inputs[{port.key!r}] = {_as_stored(port)}"
    if any(map(_may_be_empty, call.outputs)):
        yield from (f"outputs = run({call.signature!r}, {call.subgraph}, inputs)", "")
    else:
        yield from (f"outputs = interpreter.get_signature_runner({call.signature!r})(**inputs)", "")
    yield from _results(call, [f"outputs[{port.key!r}]" for port in call.outputs])


def _data(port: Port, maker: str) -> str:
    dtype = "np.float32" if scaling(port) else NUMPY_TYPES[port.dtype]
    shape = port.working_shape
    data = f'np.full({shape}, b"text")' if port.dtype == "string" else f"{maker}({shape}, {dtype})"
    return f"real = {data}  # your data for {label(port)}"


def _as_stored(port: Port) -> str:
    parameters = scaling(port)
    return f"quantize(real, {parameters.scale}, {parameters.zero_point}, np.{port.dtype})" if parameters else "real"


def _results(call: Call, stored: list[str]) -> Iterator[str]:
    for name, port, value in zip(call.output_names, call.outputs, stored, strict=True):
        if parameters := scaling(port):
            value = f"{parameters.scale} * ({value}.astype(np.float32) - ({parameters.zero_point}))"
        yield f"{name} = {value}"
        yield f"print({label(port)!r}, {name})"
