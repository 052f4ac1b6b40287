"""Which inputs and outputs of two releases are to be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.core.model import Graph
from reportgen.core.ports import make_ports
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.text import shorten


@dataclass(frozen=True)
class Side:
    """The inputs or the outputs of one way to call a model, before and after."""

    kind: str
    """"input" or "output"."""
    old: Sequence[Port]
    new: Sequence[Port]
    graphs: tuple[int, int] = (0, 0)
    signature: str | None = None
    """None for the main one."""

    @property
    def title(self) -> str:
        return f"Signature {self.signature}, {self.kind}" if self.signature else self.kind.capitalize()

    @cached_property
    def pairs(self) -> dict[int, int]:
        """By signature key, then name, then position. The converter's names shift when it reorders outputs."""
        pairs: dict[int, int] = {}
        for identity in ("key", "name"):
            taken = set(pairs.values())
            free = {getattr(port, identity): at for at, port in reversed(list(enumerate(self.new))) if at not in taken}
            for at, port in enumerate(self.old):
                if at not in pairs and (wanted := getattr(port, identity)) and wanted in free:
                    pairs[at] = free.pop(wanted)
        taken = set(pairs.values())
        rest = [at for at in range(len(self.new)) if at not in taken]
        pairs |= zip([at for at in range(len(self.old)) if at not in pairs], rest, strict=False)
        return dict(sorted(pairs.items()))


def port_name(port: Port) -> str:
    return shorten(port.key or port.name, 80) or f"#{port.index}"


def sides_of(old: Report, new: Report) -> list[Side]:
    return [*_main_sides(old, new), *_other_sides(old, new)]


def _main_sides(old: Report, new: Report) -> list[Side]:
    if _is_called_by_key(old, new):
        return []
    if _only_the_choice_differs(old, new):
        indices = {tensor.name: tensor.index for tensor in new.graphs[0].tensors}
        return [
            Side(kind, ports, make_ports(new.graphs[0], (indices[port.name] for port in ports), "data", None))
            for kind, ports in (("input", old.inputs), ("output", old.outputs))
        ]
    return [Side("input", old.inputs, new.inputs), Side("output", old.outputs, new.outputs)]


def _main_key(report: Report) -> str | None:
    return next((signature.key for signature in report.signatures if signature.graph == 0), None)


def _is_called_by_key(old: Report, new: Report) -> bool:
    """Whether another signature is now the main one, where callers name theirs anyway."""
    is_signed = all(report.interface and report.interface.basis == "signature" for report in (old, new))
    return is_signed and _main_key(old) != _main_key(new)


def _only_the_choice_differs(old: Report, new: Report) -> bool:
    """Whether other rules or settings chose a graph's inputs and outputs, and both choices fit both graphs."""
    if not (old.interface and new.interface) or old.interface.basis == "signature":
        return False
    if old.interface.basis == new.interface.basis and (old.fingerprint is None) == (new.fingerprint is None):
        return False
    before, after = _makers(old.graphs[0]), _makers(new.graphs[0])
    names = (port.name for port in (*old.inputs, *old.outputs, *new.inputs, *new.outputs))
    return all(name in before and before[name] == after.get(name) for name in names)


def _makers(graph: Graph) -> dict[str, str]:
    """The op that makes each tensor, by its name."""
    return {graph.tensors[index].name: node.op for node in graph.nodes for index in node.outputs}


def _other_sides(old: Report, new: Report) -> Iterator[Side]:
    later = {signature.key: signature for signature in new.signatures}
    main_keys = [_main_key(old), _main_key(new)]
    for before in old.signatures:
        if (after := later.get(before.key)) and main_keys != [before.key] * 2:
            for kind, was, now in (("input", before.inputs, after.inputs), ("output", before.outputs, after.outputs)):
                yield Side(
                    kind,
                    make_ports(old.graphs[before.graph], was.values(), "data", was),
                    make_ports(new.graphs[after.graph], now.values(), "data", now),
                    (before.graph, after.graph),
                    before.key,
                )
