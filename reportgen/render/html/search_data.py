"""What the site's search looks through. search.js has the same types."""

from reportgen.core.record.index import Entry
from reportgen.core.record.report import Report
from reportgen.core.text import printable
from reportgen.render.facts.nodes import namesakes
from reportgen.render.facts.parts import tensor_fragment
from reportgen.render.html.scripts import data_script


def models_script(entries: list[Entry]) -> bytes:
    return data_script(
        [(printable(entry.source), entry.page, list(map(printable, entry.op_counts))) for entry in entries]
    )


def names_script(report: Report) -> bytes:
    graphs = []
    for graph in report.graphs:
        nodes = [printable(node.name) for node in graph.nodes]
        # A tensor that has its node's name would only repeat it.
        repeats = namesakes(graph)
        tensors = ["" if tensor.index in repeats else printable(tensor.name) for tensor in graph.tensors]
        graphs.append((nodes, tensors))
    keys = [(printable(signature.key), "signature", f"graph-{signature.graph}") for signature in report.signatures]
    for signature in report.signatures:
        for key, index in (*signature.inputs.items(), *signature.outputs.items()):
            keys.append((printable(key), "signature key", tensor_fragment(signature.graph, index)))
    return data_script({"graphs": graphs, "keys": keys})
