"""Which nodes of a TensorFlow graph decide its results, and with that its fingerprint."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.whole import take_prints
from reportgen.core.amend import with_nodes
from reportgen.core.model import Graph, Model, Node
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.topology import callees, reach
from reportgen.formats.graphdef.read.kinds import NAMING_OPTIONS

# Without a signature the outputs are a guess, so whatever someone might fetch instead counts too.
_FETCHABLE = ("model", "other", "loss")
_SAVING = ("Save", "SaveV2", "SaveSlices", "Restore", "RestoreV2", "RestoreSlice")


def with_fingerprint(report: Report, model: Model) -> Report:
    names = {graph.name for graph in report.graphs[1:]}
    main, *functions = (_without_names(graph, names) for graph in report.graphs)
    main = structs.replace(main, inputs=_in_callers_order(report.inputs), outputs=_in_callers_order(report.outputs))
    graphs = [main, *functions]
    others = set(_preparing_state(graphs))
    if not (model.format == "saved_model" and model.signatures):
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
    for index, node in enumerate(main.nodes if unsaved else ()):
        if node.part in ("initializers", "other") and not unsaved.isdisjoint(node.inputs) and not _saves(node, graphs):
            yield index


def _saves(node: Node, graphs: list[Graph]) -> bool:
    called = reach((call.graph for call in node.calls), lambda index: callees(graphs[index]))
    return any(inner.op in _SAVING for index in called for inner in graphs[index].nodes)
