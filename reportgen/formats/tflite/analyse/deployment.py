"""What a model needs of a runtime, a microcontroller or an integer-only accelerator."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from reportgen.analyse.findings import one_finding_for
from reportgen.core.model import Finding, is_float, is_open
from reportgen.core.ops import DETECTION_OP
from reportgen.core.record.cost import QuantizationSummary
from reportgen.core.record.device import Deployment, SpecialOp, Target
from reportgen.core.text import plural, some_of, version_key
from reportgen.formats.tflite.analyse.precompiled import precompiled_target
from reportgen.formats.tflite.analyse.runtime import needed_runtime
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import PRECOMPILED
from reportgen.formats.tflite.sizes import has_open_input
from reportgen.formats.tflite.targets.kernels import micro_methods

_SHIPPED_CUSTOM_OPS = (DETECTION_OP, "AudioSpectrogram", "Mfcc", "NumericVerify", "aeq.hadamard_rotation")
_XNNPACK_CUSTOM_OPS = ("Convolution2DTransposeBias", "MaxPoolingWithArgmax2D", "MaxUnpooling2D")
_EXPLAINS_A_REFUSAL = frozenset(
    """flex-ops custom-ops precompiled newer-schema quantized-dimension short-buffer recursive-subgraph
    activation-parameters changed-parameters fixed-output-parameters""".split()  # noqa: SIM905
)


def plan_deployment(model: TfliteModel, quantization: QuantizationSummary, targets: Mapping[str, Target]) -> Deployment:
    runtime, ops = needed_runtime(model), _kinds_of_op(model)
    return Deployment(
        declared_runtime=model.declared_runtime,
        computed_runtime=runtime.computed,
        minimum_runtime=runtime.minimum,
        forced_by=runtime.forced_by,
        runtime_doubts=runtime.doubts,
        special_ops=[SpecialOp(op, kind, _needs(op, kind, targets["cpu"])) for op, kind in ops if kind != "builtin"],
        micro_resolver=_resolver(ops) if targets["micro"].verdict == "runs" else "",
        micro_missing=[op for op, origin in ops if (op, origin) not in micro_methods()],
        integer_blockers=list(_integer_blockers(model, quantization)),
        precompiled=precompiled_target(model),
    )


def _kinds_of_op(model: TfliteModel) -> list[tuple[str, Literal["builtin", "custom", "flex"]]]:
    return sorted({(node.op, node.origin) for graph in model.graphs for node in graph.nodes})


def _resolver(ops: Sequence[tuple[str, str]]) -> str:
    return (
        '#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"\n\n'
        f"tflite::MicroMutableOpResolver<{max(len(ops), 1)}> resolver;\n"
        + "".join(f"resolver.{micro_methods()[op]}();\n" for op in ops if op in micro_methods())
    )


def _litert_has(op: str, cpu: Target) -> bool:
    """The lists are for a model that LiteRT did not load."""
    return cpu.verdict == "runs" or op in _SHIPPED_CUSTOM_OPS or op in _XNNPACK_CUSTOM_OPS


def _needs(op: str, origin: str, cpu: Target) -> str:
    if origin == "flex":
        return "The Flex delegate (Select TF ops), with TensorFlow's kernel for it."
    if op in PRECOMPILED:
        return f"Hardware: {PRECOMPILED[op].needs}."
    if op in _XNNPACK_CUSTOM_OPS:
        return "XNNPACK, which LiteRT uses by default, or MediaPipe's own kernel."
    if _litert_has(op, cpu):
        return "Nothing more: LiteRT has a kernel for it."
    if (op, "custom") in micro_methods():
        return "TFLite Micro has a kernel for it. On LiteRT, register your own."
    return "A kernel that you register under this name with AddCustom."


def _integer_blockers(model: TfliteModel, quantization: QuantizationSummary) -> Iterator[str]:
    counts = Counter(model.graphs[graph].nodes[node].op for graph, node in quantization.float_ops)
    if counts:
        kinds = some_of((f"{op} ×{count}" for op, count in counts.most_common()), 8)
        yield f"{plural(counts.total(), 'op')} on float tensors: {kinds}."
    main = model.graphs[0]
    if ends := [main.tensors[at].name for at in (*main.inputs, *main.outputs) if is_float(main.tensors[at].dtype)]:
        yield f"Float inputs or outputs: {some_of(ends)}."
    yield from _dynamic_shapes(model)
    if special := [op for op, origin in _kinds_of_op(model) if origin != "builtin" and op not in PRECOMPILED]:
        yield f"Custom or Flex ops: {some_of(special)}."


def _dynamic_shapes(model: TfliteModel) -> Iterator[str]:
    tensors = (tensor for graph in model.graphs for tensor in graph.tensors if tensor.dtype != "resource")
    dynamic = [tensor.real_shape for tensor in tensors if is_open(tensor.real_shape)]
    is_flexible = any(has_open_input(model.graphs[at]) for at in model.entries)
    if is_flexible and not any(is_open(shape and shape[1:]) for shape in dynamic):
        yield "A dynamic batch size. A compiler must fix it, usually at the stored size of 1."
    elif dynamic:
        yield f"{plural(len(dynamic), 'tensor')} with a dynamic shape."


def special_op_findings(model: TfliteModel, cpu: Target) -> Iterator[Finding]:
    ops = _kinds_of_op(model)
    flex = [op for op, origin in ops if origin == "flex"]
    yield from one_finding_for(flex, "flex-ops", "warning", "It runs only with the Flex delegate, for")
    custom = [op for op, origin in ops if origin == "custom"]
    for op in sorted(PRECOMPILED.keys() & custom):
        yield Finding("precompiled", "info", f"The model is precompiled. It runs only with {PRECOMPILED[op].needs}.")
    custom = [op for op in custom if op not in PRECOMPILED and not _litert_has(op, cpu)]
    yield from one_finding_for(custom, "custom-ops", "warning", "LiteRT has no kernel of its own for")


def refusal_findings(model: TfliteModel, cpu: Target, known: Sequence[Finding]) -> list[Finding]:
    """Unless a known finding already says why."""
    if cpu.verdict != "no" or any(finding.code in _EXPLAINS_A_REFUSAL for finding in known):
        return []
    if model.stated_graphs:
        return [Finding("input-shape-refused", "warning", f"LiteRT refuses the stated input shapes. {cpu.message}")]
    return [Finding("litert-refuses", "warning", f"LiteRT does not run it. {cpu.message}")]


def deployment_findings(deployment: Deployment) -> Iterator[Finding]:
    declared, computed = deployment.declared_runtime, deployment.computed_runtime
    if version_key(declared) and version_key(computed) > version_key(declared):
        message = (
            f"It needs runtime {computed}, though the file declares {declared}. "
            f"An older one may refuse it or give wrong results, because of {deployment.forced_by[0]}."
        )
        yield Finding("runtime-understated", "info", message)
