"""Run every analysis that suits a model and gather the results in its record."""

from collections import Counter
from dataclasses import dataclass

from reportgen.analyse.cost import measure_cost
from reportgen.analyse.findings import check_weights
from reportgen.analyse.folding import fold_constants, publish_settings
from reportgen.analyse.verdict import summarize_quantization
from reportgen.core.model import Model
from reportgen.core.record.ports import Port
from reportgen.core.record.report import SCHEMA_VERSION, Report
from reportgen.core.topology import Wiring, call_order, callees, reach
from reportgen.settings import ModelSettings

_SEVERITY_ORDER = ("error", "warning", "info")


@dataclass(frozen=True)
class Origin:
    source: str
    file_name: str
    sha256: str
    bytes: int


def analyse(model: Model, origin: Origin, stated: ModelSettings) -> Report:
    call_order(model.graphs)  # refuses calls nested past the limit before anything follows them
    report = _tflite(model, origin) if model.format == "tflite" else _graph(model, origin, stated)
    report.findings.sort(key=lambda finding: _SEVERITY_ORDER.index(finding.severity))
    return report


# Each format's analyses are imported only when such a model turns up.


def _tflite(model: Model, origin: Origin) -> Report:
    from reportgen.formats.tflite.analyse import checks, deployment, lifetimes, memory, rules, snippets, usage

    wirings = [Wiring(graph) for graph in model.graphs]
    entries = {0, *(signature.graph for signature in model.signatures)}
    for index, wiring in enumerate(wirings):
        lifetimes.annotate_lifetimes(wiring, index in entries)
    inputs, outputs = usage.find_ports(model)
    report = _common(model, origin, wirings, inputs, outputs)
    report.memory = memory.plan_memory(model)
    report.deployment = deployment.plan_deployment(model, report.quantization)
    report.snippets = {
        "python": snippets.python_snippet(inputs, outputs, origin.file_name),
        "c": snippets.c_snippet(inputs, outputs),
    }
    report.findings += checks.check_structure(model)
    report.findings += rules.check_rules(model)
    report.findings += deployment.deployment_findings(report.deployment)
    return report


def _graph(model: Model, origin: Origin, stated: ModelSettings) -> Report:
    from reportgen.formats.graphdef.convert import scripts
    from reportgen.formats.graphdef.interface.answer import find_interface

    answer = find_interface(model, stated)
    main = model.graphs[0]

    def called_by(part: str | None) -> set[int]:
        first = (call.graph for node in main.nodes if part in (None, node.part) for call in node.calls)
        return reach(first, lambda index: callees(model.graphs[index]))

    used = called_by("model")
    for index, graph in enumerate(model.graphs):
        graph.used = index == 0 or index in used
    wirings = [answer.flow, *(Wiring(graph) for graph in model.graphs[1:])]
    needed = answer.flow.needed_for(main.outputs, set(main.inputs)) if main.outputs else None
    report = _common(model, origin, wirings, answer.inputs, answer.outputs, needed)
    served = model.format == "saved_model" and bool(model.signatures)
    counted = [node for node in main.nodes if node.part == "model" or not served]
    counted += [node for index in (used if served else called_by(None)) for node in model.graphs[index].nodes]
    report.op_counts = _most_common_first(Counter(node.op for node in counted))
    report.interface = answer.interface
    report.conversion = scripts.conversion(model, answer, origin.file_name)
    report.snippets = scripts.snippets(model, answer, origin.file_name)
    return report


def _common(
    model: Model,
    origin: Origin,
    wirings: list[Wiring],
    inputs: list[Port],
    outputs: list[Port],
    needed: set[int] | None = None,
) -> Report:
    for wiring in wirings:
        fold_constants(wiring)
        publish_settings(model, wiring)
    totals = measure_cost(model, wirings, origin.bytes, needed)
    return Report(
        schema_version=SCHEMA_VERSION,
        source=origin.source,
        sha256=origin.sha256,
        bytes=origin.bytes,
        format=model.format,
        inputs=inputs,
        outputs=outputs,
        op_counts=_most_common_first(Counter(node.op for graph in model.graphs for node in graph.nodes)),
        parameters=totals.parameters,
        macs=totals.macs,
        findings=[*model.findings, *check_weights(model)],
        quantization=summarize_quantization(model),
        cost=totals.cost,
        details=model.details,
        signatures=model.signatures,
        metadata=model.metadata,
        packed_files=model.packed_files,
        graphs=model.graphs,
    )


def _most_common_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
