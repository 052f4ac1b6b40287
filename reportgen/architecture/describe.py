"""Units as the record's blocks, with their members and figures."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from reportgen.architecture.inline import Placed
from reportgen.architecture.layers import trimmings
from reportgen.architecture.network import Network, count_calls
from reportgen.architecture.roles import LAYERS, meaning_of
from reportgen.architecture.units import Unit
from reportgen.core.model import NodeAddress, Shape, Tensor, is_open
from reportgen.core.record.architecture import Block, Instance, Span
from reportgen.core.record.report import Report

_MOST_STEPS = 12
_MOST_WIDTHS = 5


def shown_shape(tensor: Tensor | None) -> tuple[Shape, bool]:
    """The shape, and whether it rests on an assumed size. An open batch stays open, which assumes nothing."""
    if tensor is None:
        return None, False
    if tensor.allocated_shape is not None:
        return tensor.allocated_shape, False
    if tensor.assumed_shape is None or (tensor.shape and not is_open(tensor.shape[1:])):
        return tensor.shape, False
    return tensor.assumed_shape, True


class Describer:
    def __init__(self, report: Report, network: Network) -> None:
        self._report = report
        self._network = network

    def block(self, unit: Unit, block_id: str) -> Block:
        members = [member for op in unit.ops for member in op.members]
        instances = unit.parts if unit.form == "repeat" else [unit]
        shape, is_assumed = shown_shape(unit.exits[-1].result)
        macs = self._macs(members, is_assumed)
        return Block(
            id=block_id,
            label=unit.label[:1].upper() + unit.label[1:] if unit.kind != "other" else unit.label,
            kind=unit.kind,
            repeats=len(instances),
            output_shape=shape,
            parameters=self._parameters(members),
            macs=macs,
            mac_share=min(macs / self._report.macs, 1.0) if macs is not None and self._report.macs else None,
            instances=[self._instance(part, f"{block_id}-{number}") for number, part in enumerate(instances)],
            shape_assumed=is_assumed,
            other_outputs=len(unit.exits) - 1,
            in_loop=any(op.loop or (op.placed.site and op.placed.site.in_loop) for op in unit.ops),
            detail=_detail(unit, instances),
            steps=list(unit.steps[:_MOST_STEPS]),
            steps_are_branches=unit.steps_are_branches,
            shortcut=unit.shortcut,
        )

    def _instance(self, unit: Unit, prefix: str) -> Instance:
        members = [member for op in unit.ops for member in op.members]
        addresses = [member.address for member in members if member.is_first]
        for site, count in count_calls(members).items():
            if count == self._network.call_sizes[site] and (site.outer is None or site.outer.is_first):
                addresses.append(site.address)
        finer = [] if unit.form == "layer" else [part for part in unit.parts if _is_worth_a_block(part)]
        return Instance(
            _spans(addresses), [self.block(part, f"{prefix}-{number}") for number, part in enumerate(finer)]
        )

    def _parameters(self, members: list[Placed]) -> int | None:
        every = [*members, *(inner for member in members for inner in member.hidden)]
        count = sum(placed.node.parameters for placed in every if placed.is_first)
        count += sum(member.handed_parameters for member in members)
        if self._report.parameters is None:
            # Compiled into a custom op, or missing from the file.
            is_hidden = any(member.node.origin != "builtin" for member in members)
            if is_hidden or any(_is_layer(member) and not member.node.parameters for member in members):
                return None
        return count

    def _macs(self, members: list[Placed], is_assumed: bool) -> int | None:
        """Unknown by the same rule as the model's total: if a layer's are, or if no op's are counted."""
        count = sum(member.node.macs or 0 for member in members)
        every = [*members, *(inner for member in members for inner in member.hidden)]
        uncounted = [placed for placed in every if placed.node.macs is None]
        if any(map(_is_layer, uncounted)) or (uncounted and not count):
            return None
        return None if count and is_assumed and self._report.macs is None else count


def _is_layer(placed: Placed) -> bool:
    return meaning_of(placed.node.op.removeprefix("Flex")).role in LAYERS


def _is_worth_a_block(unit: Unit) -> bool:
    return unit.form != "layer" or (unit.role == "norm" and len(unit.ops) > 1)


def _detail(unit: Unit, instances: Sequence[Unit]) -> str:
    words = [unit.detail, trimmings(instances[-1])]
    if len(instances) > 1 and instances[-1].form == "layer":
        widths = [width for width, _ in groupby(instance.core.width for instance in instances)]
        if 1 < len(widths) <= _MOST_WIDTHS and None not in widths:
            words.append("widths " + ", ".join(map(str, widths)))
    return "; ".join(word for word in words if word)


def _spans(addresses: Iterable[NodeAddress]) -> list[Span]:
    spans: list[Span] = []
    for graph, node in sorted(addresses):
        if spans and spans[-1][0] == graph and spans[-1][2] == node - 1:
            spans[-1] = (graph, spans[-1][1], node)
        else:
            spans.append((graph, node, node))
    return spans
