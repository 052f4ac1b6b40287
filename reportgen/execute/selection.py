"""Non-max suppression: the least error, or a tie, makes it choose other boxes, so sound detectors would differ.

Its operands are compared instead, and the reference is given the model's choice, so that what follows is checked too.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from reportgen.core.model import Node
from reportgen.core.ports import make_ports
from reportgen.formats.runner import Array, Runner

NOTE = (
    "The least error makes non-max suppression choose other boxes. So its operands were compared, "
    "and the reference went on from the model's choice."
)
SETTINGS = ("max_output_size", "iou_threshold", "score_threshold", "soft_nms_sigma")
_OPERANDS = ("boxes_before_nms", "confidences_before_nms", *SETTINGS)
_SUPPRESSION = re.compile(r"(?i)non_?max_?suppression_?v[2-5]")


class Selection(NamedTuple):
    reference: Node
    model: Node

    def end_at_operands_too(self, reference: Runner, model: Runner) -> None:
        keys = _OPERANDS[: min(len(node.inputs) for node in self)]
        for runner, node in zip((reference, model), self, strict=True):
            known = {port.index for port in runner.outputs}
            further = {key: tensor for key, tensor in zip(keys, node.inputs, strict=False) if tensor not in known}
            runner.end_at(runner.outputs + make_ports(runner.graph, further.values(), "output", further))

    def chosen(self, model: Runner, feeds: Mapping[int, Array]) -> dict[int, Array]:
        """The model's choice, by the reference's tensors. The op gives indices, perhaps scores, and last a count."""
        values = model.run(feeds, self.model.outputs)
        *lists, count = (values[tensor] for tensor in self.model.outputs)
        if not _is_padded(self.reference):
            lists = [one[: count.item()] for one in lists]
        theirs = self.reference.outputs
        if len(theirs) == 1:
            return {theirs[0]: lists[0]}
        return dict(zip(theirs[:-1], lists, strict=False)) | {theirs[-1]: count}


def find_selection(reference: Runner, model: Runner) -> Selection | None:
    """None unless each has one such op, outside loops and branches, and the model's can stand for the reference's."""
    theirs, ours = _suppressions(reference), _suppressions(model)
    if len(theirs) == len(ours) == 1 and _is_padded(ours[0]):
        return Selection(theirs[0], ours[0])
    return None


def _suppressions(runner: Runner) -> list[Node]:
    nodes = (runner.graph.nodes[index] for index in runner.steps)
    return [node for node in nodes if _SUPPRESSION.fullmatch(node.op) and node.outputs[0] in runner.observable]


def _is_padded(node: Node) -> bool:
    """The builtins, which are spelled in capitals, always are."""
    return node.op.isupper() or bool(node.options.get("pad_to_max_output_size"))
