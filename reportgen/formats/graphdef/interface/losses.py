"""Find the labels and the loss, which hide a training graph's prediction by consuming it."""

import re
from dataclasses import dataclass

from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.machinery import LOSS_OPS

LOSS_NAME = re.compile(r"loss|xent|entropy|cost", re.IGNORECASE)


@dataclass(frozen=True)
class Loss:
    labels: set[int]
    """Tensors."""
    nodes: set[int]
    """The loss and the metrics: what depends on a label or on a loss op."""
    feeding: set[int]
    """The nodes that those depend on."""


def find_loss(flow: Flow, has_optimizer: bool, frozen: bool) -> Loss:
    late_sources = [
        tensor
        for source in sorted(flow.sources)
        for tensor in flow.nodes[source].outputs
        if (consumers := flow.value_consumers(tensor))
        and flow.tensors[tensor].dtype != "bool"
        and not any(index in flow.layers or index in flow.before_layers for index in consumers)
    ]
    late = flow.downstream(
        index for tensor in late_sources if flow.tensors[tensor].shape != [] for index in flow.value_consumers(tensor)
    )
    sinks = _final_reductions(flow)
    if not has_optimizer:
        # A scalar from the network and a late input may be an honest result, such as a distance. Someone who froze
        # it asked for it, so there it takes the marks of a loss or a metric to set it aside.
        marked = flow.downstream(
            index for index in flow.matching("Equal|Log") if index in late or index in flow.learned
        )
        sinks = [
            index
            for index in sinks
            if index in late and (not frozen or index in marked or LOSS_NAME.search(flow.nodes[index].name))
        ]
    sinks += [index for index in flow.matching(LOSS_OPS) if index not in flow.machinery]
    feeding = reach(sinks, flow.parents.__getitem__)
    labels = {tensor for tensor in late_sources if any(index in feeding for index in flow.value_consumers(tensor))}
    tainted = flow.downstream([*sinks, *(index for tensor in labels for index in flow.value_consumers(tensor))])
    return Loss(labels, tainted, feeding)


def _final_reductions(flow: Flow) -> list[int]:
    """Means and sums over everything, after the last layer, from which only scalars follow."""
    leaves = [index for index in flow.learned if not flow.forward_children(index)]
    before_tensors = flow.upstream(index for index in leaves if flow.shape_of(index))
    return [
        index
        for index in flow.matching("Mean|Sum|L2Loss")
        if index in flow.learned
        and index not in flow.before_layers
        and index not in before_tensors
        and not flow.shape_of(index)
        and (flow.shape_of(index) == [] or any(flow.nodes[parent].op == "Range" for parent in flow.parents[index]))
    ]
