"""A TFLite model's record."""

from dataclasses import replace

from reportgen.analyse.folding import fold_constants
from reportgen.analyse.report import make_report
from reportgen.core.record.report import Report
from reportgen.core.source import ModelSource
from reportgen.core.topology import Wiring
from reportgen.formats.tflite.analyse.checks import check_structure
from reportgen.formats.tflite.analyse.cost import tflite_cost
from reportgen.formats.tflite.analyse.deployment import deployment_findings, plan_deployment
from reportgen.formats.tflite.analyse.lifetimes import with_lifetimes
from reportgen.formats.tflite.analyse.memory import plan_memory
from reportgen.formats.tflite.analyse.quantization import summarize_quantization
from reportgen.formats.tflite.analyse.rules import check_rules
from reportgen.formats.tflite.analyse.snippets import c_snippet, python_snippet
from reportgen.formats.tflite.analyse.usage import find_ports
from reportgen.formats.tflite.model import TfliteModel


def analyse_tflite(model: TfliteModel, source: ModelSource) -> Report:
    entries = {0, *(signature.graph for signature in model.signatures)}
    wirings = [
        fold_constants(model, with_lifetimes(Wiring(graph), index in entries))
        for index, graph in enumerate(model.graphs)
    ]
    totals = tflite_cost(model, wirings, source.bytes)
    model = replace(model, graphs=totals.graphs)
    inputs, outputs = find_ports(model)
    quantization = summarize_quantization(model)
    deployment = plan_deployment(model, quantization)
    return make_report(
        model,
        source,
        totals,
        nodes=(node for graph in model.graphs for node in graph.nodes),
        findings=[*check_structure(model), *check_rules(model), *deployment_findings(deployment)],
        inputs=inputs,
        outputs=outputs,
        quantization=quantization,
        memory=plan_memory(model),
        deployment=deployment,
        snippets={"python": python_snippet(inputs, outputs, source.file_name), "c": c_snippet(inputs, outputs)},
        metadata=model.metadata,
        packed_files=model.packed_files,
    )
