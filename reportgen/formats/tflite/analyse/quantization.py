"""How a TFLite model is quantized. docs/tflite.md defines each verdict and their precedence."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.analyse.verdict import explained, unquantized_verdict
from reportgen.core.model import OMITTED, Graph, Model, Node, Tensor, is_float
from reportgen.core.record.cost import QuantizationSummary, Verdict
from reportgen.formats.tflite.analyse.precompiled import accelerator_of
from reportgen.formats.tflite.model import TfliteModel

_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")
_BY_ACTIVATION: dict[str, Verdict] = {"int8": "full int8", "uint8": "legacy uint8", "int16": "int16x8"}


def summarize_quantization(model: TfliteModel) -> QuantizationSummary:
    """Takes folded graphs."""
    float_ops = []
    quantized_types: set[str] = set()
    for at, graph in enumerate(model.graphs):
        prepared = {tensor for node in graph.nodes if node.folded_into is not None for tensor in node.outputs}
        for index, node in enumerate(graph.nodes):
            if node.folded_into is None and node.op not in _CONVERSIONS and not node.calls:
                activations = list(_activations(graph, node, prepared))
                quantized_types.update(tensor.dtype for tensor in activations[:1] if tensor.quantization)
                if any(is_float(tensor.dtype) for tensor in activations):
                    float_ops.append((at, index))
    # Post-processing in a custom op, such as a detector's, has no integer form that the converter passed over.
    has_float = any(model.graphs[at].nodes[index].origin == "builtin" for at, index in float_ops)
    if accelerator := accelerator_of(model):
        return replace(explained("opaque", float_ops), accelerator=accelerator)
    return explained(_verdict(model, quantized_types & _BY_ACTIVATION.keys(), has_float), float_ops)


def _activations(graph: Graph, node: Node, prepared: set[int]) -> Iterator[Tensor]:
    for index in (*node.inputs, *node.outputs):
        if index != OMITTED and index not in prepared and graph.tensors[index].kind not in ("constant", "variable"):
            yield graph.tensors[index]


def _verdict(model: Model, quantized_types: set[str], has_float: bool) -> Verdict:
    uses = [
        (node, graph.tensors[index])
        for graph in model.graphs
        for node in graph.nodes
        for index in node.inputs
        if index != OMITTED and graph.tensors[index].weights
    ]
    if any(tensor.dtype in ("int4", "uint4", "int2") for _, tensor in uses):
        return "int4"
    if quantized_types:
        return "mixed" if has_float or len(quantized_types) > 1 else _BY_ACTIVATION[min(quantized_types)]
    consumers = {node.op for node, tensor in uses if tensor.quantization and not is_float(tensor.dtype)}
    if consumers:
        return "weight-only" if consumers <= {"DEQUANTIZE", "DENSIFY"} else "dynamic-range"
    return unquantized_verdict(model)
