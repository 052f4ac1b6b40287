"""TensorFlow 1's recurrent layers collect their steps in TensorArrays, for which TFLite has no builtins."""

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.types_pb2 import DT_INT32, DT_VARIANT

from reportgen.formats.graphdef.convert.steps.editing import (
    Nodes,
    by_name,
    full_name,
    keep_needed,
    make_constant,
    node_name,
    operands,
    origin,
    reachable,
    readers,
    rewrite,
)

FORWARDING_OPS = ("Enter", "Merge", "Switch", "Identity", "NextIteration", "Exit")


def fits_a_list(nodes: Nodes, node: NodeDef) -> bool:
    if node.op == "TensorArrayV3":
        return "dynamic_size" not in node.attr or not node.attr["dynamic_size"].b
    if node.op == "TensorArrayScatterV3":  # only as `unstack` makes it, from 0 in steps of 1
        indices = nodes[node_name(node.input[1])]
        ends = [nodes[node_name(tensor)].attr.get("value") for tensor in operands(indices)[::2]]
        return indices.op == "Range" and [end and list(end.tensor.int_val) for end in ends] == [[0], [1]]
    return node.op in ("TensorArrayReadV3", "TensorArrayWriteV3", "TensorArraySizeV3", "TensorArrayGatherV3")


def arrays_to_lists(graph: GraphDef) -> None:
    """The converter turns TensorLists into builtins. A list takes the path of its array's `flow` scalar."""
    nodes = by_name(graph)
    array_ops = [node for node in graph.node if node.op.startswith("TensorArray")]
    if not all(fits_a_list(nodes, node) for node in array_ops):
        return
    sizes = {node.name: node.input[0] for node in array_ops if node.op == "TensorArrayV3"}
    elements = element_sources(nodes, array_ops)
    retype_flows(graph, array_ops)
    for node in array_ops:
        if node.op == "TensorArraySizeV3" and node_name(node.input[0]) in sizes:
            rewrite(node, "Identity", [sizes[node_name(node.input[0])]], T={"type": DT_INT32})
        else:
            use_list(graph, node)
    settle_element_shapes(graph, elements)


def element_sources(nodes: Nodes, array_ops: list[NodeDef]) -> dict[str, tuple[str, int]]:
    """For each node that must know an element's shape: a tensor that has that shape from some axis on."""

    def array_of(node: NodeDef) -> str:
        return str(node.name) if node.op == "TensorArrayV3" else node_name(origin(nodes, node.input[0]))

    written = {array_of(node): node.input[2] for node in array_ops if node.op == "TensorArrayWriteV3"}
    sources = {node.name: (node.input[2], 1) for node in array_ops if node.op == "TensorArrayScatterV3"}
    ends = [node for node in array_ops if node.op in ("TensorArrayV3", "TensorArrayGatherV3")]
    return sources | {node.name: (written[array_of(node)], 0) for node in ends if array_of(node) in written}


def retype_flows(graph: GraphDef, array_ops: list[NodeDef]) -> None:
    nodes, after = by_name(graph), readers(graph)
    flows = {f"{node.name}:1": node.name for node in array_ops if node.op == "TensorArrayV3"}
    makers = [node.name for node in array_ops if node.op in ("TensorArrayScatterV3", "TensorArrayWriteV3")]

    def forwarders(name: str) -> list[str]:
        passing = [nodes[reader] for reader in after[name] if nodes[reader].op in FORWARDING_OPS]
        if f"{name}:1" in flows:
            return [node.name for node in passing if f"{name}:1" in node.input]
        return [node.name for node in passing if name in map(node_name, operands(node))]

    for name in reachable([*flows.values(), *makers], forwarders):
        if nodes[name].op in FORWARDING_OPS:
            nodes[name].attr["T"].type = DT_VARIANT
    for node in graph.node:
        node.input[:] = [flows.get(tensor, tensor) for tensor in node.input]


def settle_element_shapes(graph: GraphDef, sources: dict[str, tuple[str, int]]) -> None:
    """The converter needs the whole shape of what each list holds. A loop's first pass shows it."""
    nodes = by_name(graph)
    while sources:
        first_pass = GraphDef(node=graph.node, library=graph.library, versions=graph.versions)
        for node in first_pass.node:
            entries = [name for name in operands(node) if nodes[node_name(name)].op != "NextIteration"]
            if node.op == "Enter" or (node.op == "Merge" and len(entries) < len(operands(node))):
                rewrite(node, "Identity", entries[:1], T=node.attr["T"])
        keep_needed(first_pass, [tensor for tensor, _ in sources.values()])
        with tf.Graph().as_default() as imported:
            tf.import_graph_def(first_pass, name="")
        shapes = {name: imported.get_tensor_by_name(full_name(at)).shape[axis:] for name, (at, axis) in sources.items()}
        known = {name: shape.as_list() for name, shape in shapes.items() if shape.is_fully_defined()}
        for name, shape in known.items():
            make_constant(nodes[f"{name}/list_element_shape"], shape, "int32")
        # One list's shape may settle that of the next.
        sources = {name: source for name, source in sources.items() if known and name not in known}


def use_list(graph: GraphDef, node: NodeDef) -> None:
    *given, flow = operands(node)
    if node.op == "TensorArraySizeV3":
        rewrite(node, "TensorListLength", [flow])
        return
    types = {"element_dtype": node.attr["T" if "T" in node.attr else "dtype"]}
    if node.op == "TensorArrayWriteV3":
        rewrite(node, "TensorListSetItem", [flow, *given[1:]], **types)
        return
    # The control input keeps this constant in the loop of the node that reads it.
    shape = graph.node.add(name=f"{node.name}/list_element_shape", input=[f"^{node_name(flow)}"])
    stated = node.attr.get("element_shape")
    make_constant(shape, [dim.size for dim in stated.shape.dim] if stated and stated.shape.dim else -1, "int32")
    if node.op == "TensorArrayV3":
        rewrite(node, "TensorListReserve", [shape.name, flow], shape_type={"type": DT_INT32}, **types)
    elif node.op == "TensorArrayScatterV3":
        rewrite(node, "TensorListFromTensor", [given[2], shape.name], shape_type={"type": DT_INT32}, **types)
    elif node.op == "TensorArrayReadV3":
        rewrite(node, "TensorListGetItem", [flow, given[1], shape.name], **types)
    else:
        stacked, axis = graph.node.add(name=f"{node.name}/stacked"), graph.node.add(name=f"{node.name}/first_axis")
        rewrite(stacked, "TensorListStack", [flow, shape.name], **types)
        axis.input.extend(shape.input)
        make_constant(axis, 0)
        indexing = {"Tparams": types["element_dtype"], "Tindices": {"type": DT_INT32}, "Taxis": {"type": DT_INT32}}
        rewrite(node, "GatherV2", [stacked.name, given[1], axis.name], **indexing)
