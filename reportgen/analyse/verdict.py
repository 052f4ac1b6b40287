"""The words for how a model is quantized."""

from collections.abc import Sequence

from reportgen.core.model import Model, NodeAddress, is_float
from reportgen.core.record.cost import QuantizationSummary, Verdict

_EXPLANATIONS: dict[Verdict, str] = {
    "opaque": "The network is compiled into a custom op, so its types cannot be seen.",
    "int4": "Some weights have 4 bits or fewer.",
    "mixed": "Some ops compute on quantized tensors, and others in float or in another quantized type.",
    "int16x8": "Activations are int16 and weights int8.",
    "full int8": "Activations and weights are int8.",
    "legacy uint8": "Activations and weights are uint8, the scheme from before the int8 specification.",
    "dynamic-range": "Activations are float. Kernels take int8 weights and quantize their input on the fly.",
    "weight-only": "Weights are stored as integers and turned into float before use. All ops compute in float.",
    "float16": "Weights are stored in 16-bit float.",
    "float8": "Weights are stored in 8-bit float.",
    "float32": "Nothing is quantized.",
    "plain integer": "There are no float tensors and no quantization parameters.",
    "fake-quantized": "The graph computes in float. FakeQuant nodes record ranges for the converter.",
    "eight-bit ops": "The graph computes with TensorFlow's own Quantized ops.",
}


def explained(verdict: Verdict, float_ops: Sequence[NodeAddress] = ()) -> QuantizationSummary:
    return QuantizationSummary(verdict, _EXPLANATIONS[verdict], list(float_ops))


def unquantized_verdict(model: Model) -> Verdict:
    tensors = [tensor for graph in model.graphs if graph.used for tensor in graph.tensors]
    stored = {tensor.dtype for tensor in tensors if tensor.storage is not None}
    if any(dtype.startswith("float8") for dtype in stored):
        return "float8"
    if not stored.isdisjoint(("float16", "bfloat16")):
        return "float16"
    return (
        "float32" if any(is_float(tensor.dtype) or tensor.dtype == "unknown" for tensor in tensors) else "plain integer"
    )
