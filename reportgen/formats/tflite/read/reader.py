"""A TFLite flatbuffer as a `Model`."""

import struct
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from reportgen import limits
from reportgen.core.extent import Extent
from reportgen.core.flat import Flatbuffer, Table
from reportgen.core.model import Graph, Signature
from reportgen.core.text import size_text
from reportgen.core.topology import call_order
from reportgen.errors import damaged
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.read.buffers import Buffers
from reportgen.formats.tflite.read.fingerprint import follows_its_edges, tflite_prints
from reportgen.formats.tflite.read.layouts import LayoutReader
from reportgen.formats.tflite.read.metadata import read_metadata
from reportgen.formats.tflite.read.operators import OperatorReader
from reportgen.formats.tflite.read.schema import ModelField, PairField, SignatureField, SubgraphField, has_newer_fields
from reportgen.formats.tflite.read.tensors import check_indices, has_rank, read_tensor, shapes_and_size


def read_tflite(extent: Extent, folder: Path | None) -> TfliteModel:
    """`folder` is where files of external weights may lie."""
    try:
        with ExitStack() as files:
            return _read(Flatbuffer(extent.mapped()).root(), extent, folder, files)
    except struct.error as error:
        raise damaged(f"a table points outside the file's {extent.size:,} bytes") from error


def _read(root: Table, extent: Extent, folder: Path | None, files: ExitStack) -> TfliteModel:
    limits.check(root.count(ModelField.SUBGRAPHS), limits.GRAPHS, "subgraphs")
    subgraphs = list(root.tables(ModelField.SUBGRAPHS))
    if not subgraphs:
        raise damaged("it has no subgraph")
    limits.check(sum(table.count(SubgraphField.OPERATORS) for table in subgraphs), limits.NODES, "ops")
    limits.check(sum(table.count(SubgraphField.TENSORS) for table in subgraphs), limits.TENSORS, "tensors")

    model = TfliteModel("tflite", [])
    if description := root.text(ModelField.DESCRIPTION):
        model.details["Description"] = description
    buffers = Buffers(root, extent, model, folder, files)
    operators, layouts = OperatorReader(root, extent), LayoutReader()
    model.graphs = [_read_subgraph(table, index, buffers, operators, layouts) for index, table in enumerate(subgraphs)]
    model.signatures = [_read_signature(table, model.graphs) for table in root.tables(ModelField.SIGNATURES)]
    call_order(model.graphs)  # refuses calls nested past the limit before anything follows them
    _mark_unknown_ranks(subgraphs, model.graphs)
    buffers.fill_block_scales(model.graphs)
    read_metadata(root, extent, buffers, model)
    if operators.custom_option_bytes:
        model.other_bytes["Custom op data"] = operators.custom_option_bytes
    if buffers.external_bytes:
        model.external_bytes = buffers.external_bytes
        model.details["Weights in other files"] = size_text(buffers.external_bytes)
    if not (layouts.understood_all and operators.understood_all and _is_plain(root, model.graphs)):
        model.other_settings.append(extent.sha256())  # so that any change counts
    prints = tflite_prints(model)
    model.fingerprint, model.graphs = prints.model, prints.marked(model.graphs)
    return model


def _is_plain(root: Table, graphs: list[Graph]) -> bool:
    return not has_newer_fields(root, "Model") and all(map(follows_its_edges, graphs))


def _read_subgraph(
    table: Table, index: int, buffers: Buffers, operators: OperatorReader, layouts: LayoutReader
) -> Graph:
    tensors = []
    sized = cache(shapes_and_size)  # a network repeats a few
    for position, entry in enumerate(table.tables(SubgraphField.TENSORS)):
        tensors.append(read_tensor(entry, position, buffers, sized))
        tensors[-1].layout = layouts.read(entry)
    inputs = check_indices(table.numbers(SubgraphField.INPUTS, "i"), len(tensors), f"an input of subgraph {index}")
    outputs = check_indices(table.numbers(SubgraphField.OUTPUTS, "i"), len(tensors), f"an output of subgraph {index}")
    for output in outputs:
        if tensors[output].kind == "intermediate":
            tensors[output].kind = "output"
    for given in inputs:
        tensors[given].kind = "input"
    nodes = [
        operators.read(entry, position, tensors) for position, entry in enumerate(table.tables(SubgraphField.OPERATORS))
    ]
    return Graph(table.text(SubgraphField.NAME) or f"subgraph {index}", nodes, tensors, inputs, outputs)


def _mark_unknown_ranks(subgraphs: list[Table], graphs: list[Graph]) -> None:
    """An empty shape without `has_rank` is unknown, but only in files new enough to set that field at all."""
    unranked = [
        tensor
        for table, graph in zip(subgraphs, graphs, strict=True)
        for tensor in graph.tensors
        if not tensor.shape and not tensor.weights and not has_rank(table.table_at(SubgraphField.TENSORS, tensor.index))
    ]
    if unranked and any(has_rank(tensor) for table in subgraphs for tensor in table.tables(SubgraphField.TENSORS)):
        for tensor in unranked:
            tensor.shape, tensor.assumed_shape = None, []


def _read_signature(table: Table, graphs: list[Graph]) -> Signature:
    key, graph = table.text(SignatureField.KEY), table.scalar(SignatureField.SUBGRAPH, "I")
    if graph >= len(graphs):
        raise damaged(f"signature '{key}' refers to subgraph {graph} of {len(graphs)}")
    inputs, outputs = (
        {alias.text(PairField.NAME): alias.scalar(PairField.INDEX, "I") for alias in table.tables(field)}
        for field in (SignatureField.INPUTS, SignatureField.OUTPUTS)
    )
    check_indices([*inputs.values(), *outputs.values()], len(graphs[graph].tensors), f"signature '{key}'")
    return Signature(key, graph, inputs, outputs)
