"""A TFLite model's record."""

from dataclasses import replace

from reportgen.analyse.folding import fold_constants
from reportgen.analyse.report import make_report
from reportgen.core.record.report import Report
from reportgen.core.source import ModelSource
from reportgen.core.topology import Wiring
from reportgen.formats.tflite.analyse.checks import check_settings, check_structure
from reportgen.formats.tflite.analyse.cost import tflite_cost
from reportgen.formats.tflite.analyse.deployment import (
    deployment_findings,
    plan_deployment,
    refusal_findings,
    special_op_findings,
)
from reportgen.formats.tflite.analyse.lifetimes import with_lifetimes
from reportgen.formats.tflite.analyse.memory import plan_memory
from reportgen.formats.tflite.analyse.quantization import summarize_quantization
from reportgen.formats.tflite.analyse.rules import check_rules
from reportgen.formats.tflite.analyse.shapes import with_real_shapes
from reportgen.formats.tflite.analyse.signatures import signature_uses
from reportgen.formats.tflite.analyse.snippets.choose import snippets
from reportgen.formats.tflite.analyse.state import with_learned_variables
from reportgen.formats.tflite.analyse.usage import find_ports
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import stated_shapes
from reportgen.formats.tflite.targets.table import all_answers, verdicts
from reportgen.settings import ModelSettings


def analyse_tflite(model: TfliteModel, source: ModelSource, settings: ModelSettings) -> Report:
    stated = stated_shapes(model, settings)
    answers = all_answers(model, source, stated)
    cpu = answers["cpu"]
    model = with_real_shapes(model, stated, cpu.allocation)
    entries = set(model.entries)
    wirings = [
        fold_constants(model, with_lifetimes(Wiring(graph), index in entries))
        for index, graph in enumerate(model.graphs)
    ]
    wirings = with_learned_variables(model, wirings)
    totals = tflite_cost(model, wirings, source.bytes)
    model = replace(model, graphs=totals.graphs)
    flaws = [*check_structure(model), *check_rules(model), *special_op_findings(model, cpu.target)]
    flaws += refusal_findings(model, cpu.target, flaws)
    targets = verdicts(model, answers, flaws)
    inputs, outputs = find_ports(model)
    quantization = summarize_quantization(model)
    deployment = plan_deployment(model, quantization, targets)
    return make_report(
        model,
        source,
        totals,
        nodes=(node for graph in model.graphs for node in graph.nodes),
        findings=[*flaws, *check_settings(settings), *deployment_findings(deployment)],
        inputs=inputs,
        outputs=outputs,
        quantization=quantization,
        memory=plan_memory(model),
        deployment=deployment,
        targets=targets,
        snippets=snippets(model, source, cpu.target, None),
        signature_uses=signature_uses(model, source, wirings, totals, cpu.target),
        metadata=model.metadata,
        packed_files=model.packed_files,
    )
