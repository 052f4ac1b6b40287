"""A TFLite model's inputs and outputs, with what they mean and how to convert their values."""

from reportgen.core.model import Node, PortMetadata, Shape, byte_size, is_open
from reportgen.core.ops import DETECTION_OP
from reportgen.core.ports import make_ports
from reportgen.core.quantized import formula
from reportgen.core.record.ports import Port
from reportgen.core.text import value_text
from reportgen.formats.tflite.model import TfliteModel

_DETECTION_OUTPUTS = (
    "Boxes, as ymin, xmin, ymax, xmax from 0 to 1.",
    "Class of each box, counted from 0 without the background.",
    "Score of each box.",
    "Number of valid boxes.",
)


def find_ports(model: TfliteModel) -> tuple[list[Port], list[Port]]:
    main = model.graphs[0]
    signature = next((signature for signature in model.signatures if signature.graph == 0), None)
    inputs = make_ports(main, main.inputs, "data", signature.inputs if signature else None)
    outputs = make_ports(main, main.outputs, "output", signature.outputs if signature else None)
    for port in (*inputs, *outputs):
        port.formula = formula(port)
    for port in inputs:
        if is_open(port.shape):
            port.suggested_shape = port.assumed_shape
    if model.metadata:
        for ports, described in ((inputs, model.metadata.inputs), (outputs, model.metadata.outputs)):
            for port, metadata in zip(ports, described, strict=False):
                port.meaning = _meaning(metadata) or None
    for node in main.nodes:
        if node.op == DETECTION_OP:
            _name_detections(node, outputs)
    return inputs, outputs


def _name_detections(node: Node, outputs: list[Port]) -> None:
    """The kernel sizes its outputs when tensors are allocated, so their shapes in the file are often empty."""
    boxes, classes = node.options.get("max_detections"), node.options.get("max_classes_per_detection", 1)
    count = boxes * classes if isinstance(boxes, int) and isinstance(classes, int) and min(boxes, classes) > 0 else None
    shapes: list[Shape] = [[1, count, 4], [1, count], [1, count], [1]]
    for tensor, meaning, shape in zip(node.outputs, _DETECTION_OUTPUTS, shapes, strict=False):
        for port in outputs:
            if port.index == tensor:
                port.meaning = meaning
                if count and port.shape != shape:
                    port.allocated_shape, port.bytes = shape, byte_size(port.dtype, shape)


def _meaning(metadata: PortMetadata) -> str:
    parts = [metadata.description.strip() or metadata.name, metadata.content]
    if metadata.mean and metadata.std:
        mean, std = (value_text(values[0] if len(values) == 1 else values) for values in (metadata.mean, metadata.std))
        parts.append(f"Normalized as (value - {mean}) / {std}")
    return " ".join(f"{part.rstrip('.')}." for part in parts if part)
