"""A TFLite model's inputs and outputs, with what they mean and how to convert their values."""

from reportgen.core.model import PortMetadata, Signature, is_open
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


def find_ports(model: TfliteModel, signature: Signature | None = None) -> tuple[list[Port], list[Port]]:
    """Of a signature, or else of subgraph 0."""
    signature = signature or next((signature for signature in model.signatures if signature.graph == 0), None)
    at = signature.graph if signature else 0
    graph = model.graphs[at]
    inputs = make_ports(graph, graph.inputs, "data", signature.inputs if signature else None)
    outputs = make_ports(graph, graph.outputs, "output", signature.outputs if signature else None)
    for port in (*inputs, *outputs):
        port.formula = formula(port)
    for port in inputs:
        if is_open(port.shape):
            port.suggested_shape = port.assumed_shape
            port.reason = "Stated in the settings." if (at, port.index) in model.stated_inputs else None
    if model.metadata and at == 0:
        for ports, described in ((inputs, model.metadata.inputs), (outputs, model.metadata.outputs)):
            for port, metadata in zip(ports, described, strict=False):
                port.meaning = _meaning(metadata) or None
    detections = (
        zip(node.outputs, _DETECTION_OUTPUTS, strict=False) for node in graph.nodes if node.op == DETECTION_OP
    )
    meanings = {tensor: meaning for pairs in detections for tensor, meaning in pairs}
    for port in outputs:
        port.meaning = meanings.get(port.index, port.meaning)
    return inputs, outputs


def _meaning(metadata: PortMetadata) -> str:
    parts = [metadata.description.strip() or metadata.name, metadata.content]
    if metadata.mean and metadata.std:
        mean, std = (value_text(values[0] if len(values) == 1 else values) for values in (metadata.mean, metadata.std))
        parts.append(f"Normalized as (value - {mean}) / {std}")
    return " ".join(f"{part.rstrip('.')}." for part in parts if part)
