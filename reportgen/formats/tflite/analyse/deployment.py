"""What a model needs of a runtime, a microcontroller or an integer-only accelerator."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from reportgen.analyse.findings import one_finding_for
from reportgen.core.model import Finding, Node, is_float, is_open
from reportgen.core.ops import DETECTION_OP
from reportgen.core.record.cost import QuantizationSummary
from reportgen.core.record.device import Deployment, SpecialOp
from reportgen.core.text import plural, some_of, version_key
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import PRECOMPILED

_SHIPPED_CUSTOM_OPS = (DETECTION_OP, "AudioSpectrogram", "Mfcc", "NumericVerify")


@cache
def _table(name: str) -> list[list[str]]:
    """Without the lines of source and headings."""
    return [line.split("\t") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()[2:]]


@cache
def _runtimes() -> dict[tuple[str, int | None], str]:
    return {(op, int(version)): runtime for op, version, runtime in _table("op-min-runtime.tsv")}


@cache
def _micro_methods() -> dict[tuple[str, str], str]:
    return {(op, kind): method for op, method, kind in _table("tflm-ops.tsv")}


def plan_deployment(model: TfliteModel, quantization: QuantizationSummary) -> Deployment:
    nodes = [node for graph in model.graphs for node in graph.nodes]
    versions = {(node.op, node.version) for node in nodes if node.origin == "builtin"}
    needs = {pair: _runtimes()[pair] for pair in versions if pair in _runtimes()}
    computed = max(needs.values(), key=version_key, default=None)
    declared = model.declared_runtime
    ops = sorted({(node.op, node.origin) for node in nodes})
    methods = [_micro_methods()[op] for op in ops if op in _micro_methods()]
    return Deployment(
        declared_runtime=declared,
        computed_runtime=computed,
        minimum_runtime=max(
            (known for known in (computed, declared) if version_key(known)), key=version_key, default=None
        ),
        forced_by=sorted(f"{op} v{version}" for (op, version), runtime in needs.items() if runtime == computed),
        special_ops=[SpecialOp(op, origin, _needs(op, origin)) for op, origin in ops if origin != "builtin"],
        micro_resolver=(
            '#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"\n\n'
            f"tflite::MicroMutableOpResolver<{max(len(ops), 1)}> resolver;\n"
            + "".join(f"resolver.{method}();\n" for method in methods)
        ),
        micro_missing=[op for op, origin in ops if (op, origin) not in _micro_methods()],
        integer_blockers=list(_integer_blockers(model, nodes, quantization)),
    )


def _needs(op: str, origin: str) -> str:
    if origin == "flex":
        return "The Flex delegate (Select TF ops), with TensorFlow's kernel for it."
    if op in PRECOMPILED:
        return f"Hardware: {PRECOMPILED[op]}."
    if op in _SHIPPED_CUSTOM_OPS:
        return "Nothing more: LiteRT's builtin resolver registers it."
    if (op, "custom") in _micro_methods():
        return "TFLite Micro has a kernel for it. On LiteRT, register your own."
    return "A kernel that you register under this name with AddCustom."


def _integer_blockers(model: TfliteModel, nodes: list[Node], quantization: QuantizationSummary) -> Iterator[str]:
    counts = Counter(model.graphs[graph].nodes[node].op for graph, node in quantization.float_ops)
    if counts:
        kinds = some_of((f"{op} ×{count}" for op, count in counts.most_common()), 8)
        yield f"{plural(counts.total(), 'op')} on float tensors: {kinds}."
    main = model.graphs[0]
    if ends := [main.tensors[at].name for at in (*main.inputs, *main.outputs) if is_float(main.tensors[at].dtype)]:
        yield f"Float inputs or outputs: {some_of(ends)}."
    dynamic = [tensor for graph in model.graphs for tensor in graph.tensors if is_open(tensor.shape)]
    if any(is_open(tensor.shape and tensor.shape[1:]) for tensor in dynamic):
        yield f"{plural(len(dynamic), 'tensor')} with a dynamic shape."
    elif dynamic:
        yield "A dynamic batch size. A compiler must fix it, usually at the stored size of 1."
    if special := sorted({node.op for node in nodes if node.origin != "builtin" and node.op not in PRECOMPILED}):
        yield f"Custom or Flex ops: {some_of(special)}."


def deployment_findings(deployment: Deployment) -> Iterator[Finding]:
    declared, computed = deployment.declared_runtime, deployment.computed_runtime
    if version_key(declared) and version_key(computed) > version_key(declared):
        message = f"The file declares runtime {declared}, but {deployment.forced_by[0]} needs {computed}."
        yield Finding("runtime-understated", "info", message)
    flex = [special.op for special in deployment.special_ops if special.origin == "flex"]
    yield from one_finding_for(flex, "flex-ops", "warning", "It runs only with the Flex delegate, for")
    custom = [special.op for special in deployment.special_ops if special.origin == "custom"]
    for op in sorted(PRECOMPILED.keys() & custom):
        yield Finding("precompiled", "info", f"The model is precompiled. It runs only with {PRECOMPILED[op]}.")
    custom = [op for op in custom if op not in (*_SHIPPED_CUSTOM_OPS, *PRECOMPILED)]
    yield from one_finding_for(custom, "custom-ops", "warning", "LiteRT has no kernel of its own for")
