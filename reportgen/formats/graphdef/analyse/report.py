"""A TensorFlow graph's record."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from reportgen.analyse.folding import fold_constants
from reportgen.analyse.report import make_report
from reportgen.analyse.verdict import explained, unquantized_verdict
from reportgen.core.model import Model, Node
from reportgen.core.record.cost import Verdict
from reportgen.core.record.report import Report
from reportgen.core.source import ModelSource
from reportgen.core.topology import Wiring, called_by
from reportgen.formats.graphdef.analyse.cost import graph_cost
from reportgen.formats.graphdef.convert.scripts import Scripts
from reportgen.formats.graphdef.interface.answer import find_interface
from reportgen.formats.graphdef.model import GraphModel
from reportgen.settings import ModelSettings


def analyse_graph(model: GraphModel, source: ModelSource, stated: ModelSettings) -> Report:
    answer = find_interface(model, stated)
    model = answer.flow.model
    main, *functions = model.graphs
    used = called_by(model.graphs, (node for node in main.nodes if node.part == "model"))
    wirings = [
        answer.flow,
        *(Wiring(structs.replace(graph, used=index in used)) for index, graph in enumerate(functions, start=1)),
    ]
    needed = answer.needed if main.outputs else None
    totals = graph_cost(
        model, [fold_constants(model, wiring) for wiring in wirings], source.bytes + model.external_bytes, needed
    )
    model = replace(model, graphs=totals.graphs)
    scripts = Scripts(answer, source.file_name, stated)
    return make_report(
        model,
        source,
        totals,
        nodes=_counted_nodes(model),
        findings=(),
        inputs=answer.inputs,
        outputs=answer.outputs,
        quantization=explained(_verdict(model)),
        interface=answer.interface,
        conversion=scripts.conversion(),
        snippets=scripts.snippets(),
    )


def _counted_nodes(model: Model) -> Iterator[Node]:
    """Of a SavedModel, only what its signatures run: most of its functions are spare copies."""
    is_served = model.format == "saved_model" and bool(model.signatures)
    main = [node for node in model.graphs[0].nodes if node.part == "model" or not is_served]
    yield from main
    for index in called_by(model.graphs, main):
        yield from model.graphs[index].nodes


def _verdict(model: Model) -> Verdict:
    ops = {node.op for graph in model.graphs if graph.used for node in graph.nodes if node.part == "model"}
    if any(op.startswith("Quantized") for op in ops):
        return "eight-bit ops"
    if any(op.startswith(("FakeQuant", "QuantizeAndDequantize")) for op in ops):
        return "fake-quantized"
    return "weight-only" if "Dequantize" in ops else unquantized_verdict(model)
