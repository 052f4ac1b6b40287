"""One word for how a model is quantized, from its contents. docs/tflite.md defines each and their precedence."""

from collections.abc import Iterator

from reportgen.core.model import OMITTED, Graph, Model, Node, Tensor, is_float
from reportgen.core.ops import PRECOMPILED
from reportgen.core.record.cost import QuantizationSummary, Verdict

EXPLANATIONS: dict[Verdict, str] = {
    "opaque": "The network is compiled into a custom op, so its types cannot be seen.",
    "int4": "Some weights have 4 bits or fewer.",
    "mixed": "Some ops compute on quantized tensors, and others in float or in another quantized type.",
    "int16x8": "Activations are int16 and weights int8.",
    "full int8": "Activations and weights are int8.",
    "legacy uint8": "Activations and weights are uint8, the scheme from before the int8 specification.",
    "dynamic-range": "Activations are float. Kernels take int8 weights and quantize their input on the fly.",
    "weight-only": "Weights are stored as integers and turned into float before use. All ops compute in float.",
    "float16": "Weights are stored in 16-bit float.",
    "float32": "Nothing is quantized.",
    "plain integer": "There are no float tensors and no quantization parameters.",
    "fake-quantized": "The graph computes in float. FakeQuant nodes record ranges for the converter.",
    "eight-bit ops": "The graph computes with TensorFlow's own Quantized ops.",
}
_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")
_BY_ACTIVATION: dict[str, Verdict] = {"int8": "full int8", "uint8": "legacy uint8", "int16": "int16x8"}


def summarize_quantization(model: Model) -> QuantizationSummary:
    float_ops = []
    if model.format == "tflite":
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
        verdict = _tflite_verdict(model, quantized_types & _BY_ACTIVATION.keys(), has_float)
    else:
        verdict = _graph_verdict(model)
    return QuantizationSummary(verdict, EXPLANATIONS[verdict], float_ops)


def _activations(graph: Graph, node: Node, prepared: set[int]) -> Iterator[Tensor]:
    for index in (*node.inputs, *node.outputs):
        if index != OMITTED and index not in prepared and graph.tensors[index].kind not in ("constant", "variable"):
            yield graph.tensors[index]


def _tflite_verdict(model: Model, quantized_types: set[str], has_float: bool) -> Verdict:
    uses = [
        (node, graph.tensors[index])
        for graph in model.graphs
        for node in graph.nodes
        for index in node.inputs
        if index != OMITTED
    ]
    if any(node.op in PRECOMPILED for graph in model.graphs for node in graph.nodes):
        return "opaque"
    if any(tensor.weights and tensor.dtype in ("int4", "uint4", "int2") for _, tensor in uses):
        return "int4"
    if quantized_types:
        return "mixed" if has_float or len(quantized_types) > 1 else _BY_ACTIVATION[min(quantized_types)]
    consumers = {
        node.op for node, tensor in uses if tensor.weights and tensor.quantization and not is_float(tensor.dtype)
    }
    if consumers:
        return "weight-only" if consumers <= {"DEQUANTIZE", "DENSIFY"} else "dynamic-range"
    return _float_verdict(model)


def _graph_verdict(model: Model) -> Verdict:
    ops = {node.op for graph in model.graphs if graph.used for node in graph.nodes if node.part == "model"}
    if any(op.startswith("Quantized") for op in ops):
        return "eight-bit ops"
    if any(op.startswith(("FakeQuant", "QuantizeAndDequantize")) for op in ops):
        return "fake-quantized"
    return "weight-only" if "Dequantize" in ops else _float_verdict(model)


def _float_verdict(model: Model) -> Verdict:
    tensors = [tensor for graph in model.graphs if graph.used for tensor in graph.tensors]
    if any(tensor.storage is not None and tensor.dtype in ("float16", "bfloat16") for tensor in tensors):
        return "float16"
    return (
        "float32" if any(is_float(tensor.dtype) or tensor.dtype == "unknown" for tensor in tensors) else "plain integer"
    )
