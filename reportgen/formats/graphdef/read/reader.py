"""A GraphDef, MetaGraph or SavedModel as a `Model`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

from reportgen.core.model import Finding, Format, byte_size
from reportgen.core.source import ModelSource
from reportgen.core.text import plural, size_text, some_of
from reportgen.core.topology import call_order
from reportgen.errors import damaged
from reportgen.formats.graphdef.checkpoints import variables_prefix
from reportgen.formats.graphdef.model import GraphModel
from reportgen.formats.graphdef.read.annotations import read_annotations
from reportgen.formats.graphdef.read.assets import mark_assets
from reportgen.formats.graphdef.read.graphs import Body, BodyBuilder
from reportgen.formats.graphdef.read.inference import Inference
from reportgen.formats.graphdef.read.parse import parse
from reportgen.formats.graphdef.read.ranges import attach_ranges
from reportgen.formats.graphdef.read.signatures import read_signatures
from reportgen.formats.graphdef.read.variables import UNREAD, attach_variables


def read_graph(source: ModelSource, infer_shapes: bool) -> GraphModel:
    model = GraphModel(cast(Format, source.content.kind), [], text_encoding=source.content.text_encoding)
    model.details["Encoding"] = "text" if model.text_encoding else "binary"
    message = parse(source)
    metagraph = _main_metagraph(message, model)
    graph_def = message if metagraph is None else metagraph.graph_def
    if not graph_def.node or not all(node.name and node.op for node in graph_def.node):
        raise damaged("it has no nodes, or one without a name or an op")
    producer = graph_def.versions.producer
    model.details["GraphDef version"] = str(producer or "not stored")

    model.annotations = read_annotations(graph_def, metagraph)
    bodies = BodyBuilder(graph_def, model).build()
    model.graphs = [body.graph for body in bodies]
    call_order(model.graphs)  # refuses calls nested past the limit before anything follows them
    if metagraph is not None:
        model.signatures = read_signatures(metagraph, bodies[0])
        mark_assets(metagraph, bodies[0], source.other_files)
        if version := metagraph.meta_info_def.tensorflow_version:
            model.details["Written by TensorFlow"] = version
    objections: list[str] = []
    if infer_shapes:
        model.shape_inference = inference = Inference(bodies, producer)
        inference.annotate()
        objections = inference.refusals
    else:
        message = "TensorFlow crashed or ran out of time on this graph's shapes. They are as stored, or unknown."
        model.findings.append(Finding("graph-refused", "warning", message))
    for graph in model.graphs:
        for tensor in graph.tensors:
            tensor.bytes = byte_size(tensor.dtype, tensor.shape)
        attach_ranges(graph, model)
    model.findings += _refusals(model, objections)
    _add_variables(model, bodies, source, read_values=infer_shapes)
    return model


def _add_variables(model: GraphModel, bodies: list[Body], source: ModelSource, read_values: bool) -> None:
    if not any(tensor.kind == "variable" for tensor in model.graphs[0].tensors) and not source.companions:
        return
    prefix = variables_prefix(source)
    in_variables = attach_variables(model, bodies, prefix) if prefix and read_values else 0
    if not (prefix and read_values):
        model.unread.append(UNREAD)
    if source.companions:
        model.other_bytes["Rest of the variables' files"] = (
            sum(path.stat().st_size for path in source.companions) - in_variables
        )
    else:
        model.external_bytes = in_variables
    if prefix and not source.companions:
        model.details["Checkpoint"] = size_text(sum(file.bytes for file in source.other_files))
    elif not prefix and model.format == "saved_model":
        message = "The graph has variables, but there is no 'variables' folder with their values beside it."
        model.findings.append(Finding("variables-missing", "warning", message))
    elif not prefix and model.format == "metagraph":
        message = "The weights are missing: no checkpoint of the same name lies beside the graph."
        model.findings.append(Finding("checkpoint-missing", "info", message))


def _main_metagraph(message: Any, model: GraphModel) -> Any:
    if model.format != "saved_model":
        return message if model.format == "metagraph" else None
    if not message.meta_graphs:
        raise damaged("the SavedModel holds no graph")
    chosen, *others = sorted(message.meta_graphs, key=lambda graph: list(graph.meta_info_def.tags) != ["serve"])
    model.details["Tags"] = ", ".join(chosen.meta_info_def.tags)
    if others:
        tags = some_of("+".join(other.meta_info_def.tags) for other in others)
        text = f"The SavedModel also holds graphs tagged {tags}, which this report leaves out."
        model.findings.append(Finding("other-metagraphs", "info", text))
        model.unread.append(f"its graphs tagged {tags}")
    return chosen


def _refusals(model: GraphModel, objections: list[str]) -> Iterator[Finding]:
    if unknown := sorted({node.op for graph in model.graphs for node in graph.nodes if node.origin == "custom"}):
        message = f"TensorFlow cannot load this graph without a library that defines {some_of(unknown, 8)}."
        yield Finding("unknown-op", "warning", message)
    if missing := [tensor.name for graph in model.graphs for tensor in graph.tensors if tensor.kind == "missing"]:
        message = (
            f"TensorFlow cannot load this graph. It has {plural(len(missing), 'dangling input')}, "
            f"which no node produces: {some_of(missing, 3)}."
        )
        yield Finding("dangling-input", "warning", message)
    if repeated := [name for name, count in Counter(node.name for node in model.graphs[0].nodes).items() if count > 1]:
        message = f"TensorFlow cannot load this graph. Several nodes share a name: {some_of(repeated)}."
        yield Finding("duplicate-node", "warning", message)
    if objections:
        message = f"TensorFlow refuses this graph, {objections[0]}. Some shapes are as stored, or unknown."
        yield Finding("graph-refused", "warning", message)
