"""Which nodes of a TensorFlow graph decide its results, and with that its fingerprint."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.whole import take_prints
from reportgen.core.amend import with_nodes
from reportgen.core.model import Graph, Model
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.topology import call_order, callees
from reportgen.formats.graphdef.idle import without_idle_values
from reportgen.formats.graphdef.read.assets import ASSET
from reportgen.formats.graphdef.read.kinds import NAMING_OPTIONS

# Without a signature the outputs are a guess, so whatever someone might fetch instead counts too.
_FETCHABLE = ("model", "other", "loss")
_SAVING = ("Save", "SaveV2", "SaveSlices", "Restore", "RestoreV2", "RestoreSlice")


def with_fingerprint(report: Report, model: Model) -> Report:
    names = {graph.name for graph in report.graphs[1:]}
    main, *functions = (_without_names(graph, names) for graph in report.graphs)
    main = structs.replace(main, inputs=_in_callers_order(report.inputs), outputs=_in_callers_order(report.outputs))
    graphs = [main, *functions]
    others = {*_preparing_state(graphs), *_taking_assets(main)}
    if model.format == "saved_model" and model.signatures:
        graphs = without_idle_values(graphs, model.signatures, others)
    else:
        others.update(index for index, node in enumerate(main.nodes) if node.part in _FETCHABLE)
    labels = Labels(NAMING_OPTIONS, stores_shapes=False, small_constants=model.small_constants)
    prints = take_prints(replace(model, graphs=graphs), labels, others)
    return structs.replace(report, fingerprint=prints.model, graphs=prints.marked(report.graphs))


def _in_callers_order(ports: list[Port]) -> list[int]:
    return [port.index for port in sorted(ports, key=lambda port: port.key or port.name)]


def _without_names(graph: Graph, functions: set[str]) -> Graph:
    """An assert's message quotes names, and an op may be named after the function that it calls."""
    asserts = {index: node.inputs[:1] for index, node in enumerate(graph.nodes) if node.op == "Assert"}
    calls = {index: "call" for index, node in enumerate(graph.nodes) if node.calls and node.op in functions}
    return with_nodes(graph, inputs=asserts, op=calls)


def _preparing_state(graphs: list[Graph]) -> Iterator[int]:
    """The nodes that fill a table, or a variable that no checkpoint does."""
    main = graphs[0]
    unsaved = {
        tensor.index
        for node in main.nodes
        for tensor in (main.tensors[index] for index in node.outputs[:1])
        if "HashTable" in node.op or (tensor.kind == "variable" and not tensor.weights)
    }
    saving = _saving_graphs(graphs) if unsaved else set()
    for index, node in enumerate(main.nodes):
        may_prepare = node.part in ("initializers", "other") and not unsaved.isdisjoint(node.inputs)
        if may_prepare and saving.isdisjoint(call.graph for call in node.calls):
            yield index


def _saving_graphs(graphs: list[Graph]) -> set[int]:
    """Those that write or read a checkpoint, or call one that does."""
    saving: set[int] = set()
    for index in call_order(graphs):
        if any(node.op in _SAVING for node in graphs[index].nodes) or not saving.isdisjoint(callees(graphs[index])):
            saving.add(index)
    return saving


def _taking_assets(main: Graph) -> list[int]:
    assets = {tensor for node in main.nodes if ASSET in node.options for tensor in node.outputs}
    return [index for index, node in enumerate(main.nodes) if not assets.isdisjoint(node.inputs)]
