"""What a pasted script feeds a graph until its reader has put real data in."""

import re
from dataclasses import dataclass

from reportgen.core.model import SMALL_ELEMENTS, Node, elements, is_float
from reportgen.core.ports import feed_shape
from reportgen.core.record.ports import Port
from reportgen.core.text import shape_text
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow

_SIZE_ROLES = frozenset({"size", "shape", "dims", "multiples", "output_shape", "input_sizes"})
_PICTURE = 'np.zeros([224, 224, 3], "uint8")'
# By the op that reads it: what a string holds, and code for one where a valid one can be made up.
# The first match wins, so forms that wrap others come first.
_STRINGS = {
    r"ReadFile": ("a file's path", None),
    r"Parse(Single)?(Sequence)?Example(V2)?": ("a serialized tf.train example with the model's features", None),
    r"DecodeCSV": ("a line of CSV", None),
    r"DecodeBase64": ("web-safe base64", None),
    r"ParseTensor": ("a serialized tensor", None),
    r"Decode(Padded)?Raw": ("the raw bytes of an array", None),
    r"DecodeWav": ("the bytes of a 16-bit WAV file", 'tf.audio.encode_wav(np.zeros([16000, 1], "float32"), 16000)'),
    r"Decode(AndCrop)?Jpeg|DecodeImage": ("the bytes of a JPEG file", f"tf.io.encode_jpeg({_PICTURE})"),
    r"DecodePng": ("the bytes of a PNG file", f"tf.io.encode_png({_PICTURE})"),
    r"DecodeGif": ("the bytes of a GIF file", None),
    r"DecodeBmp": ("the bytes of a BMP file", None),
    r"StringToNumber": ("a number as text", 'tf.constant("0")'),
}


@dataclass(frozen=True)
class Example:
    code: str | None
    """None where only the reader can know a value that works."""
    note: str = ""


def example_for(flow: Flow, port: Port) -> Example:
    shape = feed_shape(port)
    if port.value is not None:
        return Example(repr(port.value) if shape == [] else f"np.full({shape}, {port.value!r})")
    sizes = [1 if size is None else size for size in shape or []]
    if port.dtype == "string":
        return _string_example(flow, port, sizes)
    dtype = port.dtype.removeprefix("q")
    if not _steers(flow, port):
        return Example(f"np.zeros({sizes}, {dtype!r})")
    note = "sets a size or a loop's length"
    if is_float(dtype):  # a made-up scale or threshold may well fail, or loop for ever
        return Example(None, f"{dtype} {shape_text(sizes)}; {note}")
    return Example(f"np.ones({sizes}, {dtype!r})", note)


def _string_example(flow: Flow, port: Port, sizes: list[int]) -> Example:
    ops = _ops_after(flow, port)
    for pattern, (content, code) in _STRINGS.items():
        if any(re.fullmatch(pattern, op) for op in ops):
            if code is None:
                return Example(None, f"string {shape_text(sizes)}; {content}")
            return Example(f"np.full({sizes}, np.array({code}.numpy(), object))", content)
    return Example(f'np.full({sizes}, b"", object)')


def _ops_after(flow: Flow, port: Port) -> set[str]:
    after = flow.downstream(flow.value_consumers(port.index))
    inner = (node.op for graph in flow.functions_run_by(after) for node in graph.nodes)
    return {*(flow.nodes[index].op for index in after), *inner}


def _steers(flow: Flow, port: Port) -> bool:
    """Whether the values of a small input reach a size or a loop's condition other than through a layer."""
    count = elements(feed_shape(port))
    if count is None or count > SMALL_ELEMENTS or port.dtype == "bool":
        return False
    starts = set(flow.value_consumers(port.index)) - flow.layers
    nodes = [flow.nodes[index] for index in reach(starts, flow.value_children, avoid=flow.layers)]
    tensors = {port.index}.union(*(node.outputs for node in nodes))
    readers = [flow.nodes[index] for tensor in tensors for index in flow.value_consumers(tensor)]
    return any(node.op == "LoopCond" or not tensors.isdisjoint(_size_operands(node)) for node in readers)


def _size_operands(node: Node) -> list[int]:
    return [tensor for position, tensor in enumerate(node.inputs) if node.role(position) in _SIZE_ROLES]
