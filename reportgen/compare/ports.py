"""Changes to what callers feed and get back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.core.model import Shape, is_open
from reportgen.core.ports import make_ports
from reportgen.core.record.changes import Change
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.text import shape_text, shorten, some_of, value_text
from reportgen.formats.table import FORMATS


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


def main_sides(old: Report, new: Report) -> list[Side]:
    sides = [Side("input", old.inputs, new.inputs), Side("output", old.outputs, new.outputs)]
    is_guessed = all(report.interface and report.interface.basis == "structure" for report in (old, new))
    if is_guessed and (old.fingerprint is None) != (new.fingerprint is None):
        # Two releases of reportgen guess differently. What matters is that the nodes once named are still there.
        indices = {tensor.name: tensor.index for tensor in new.graphs[0].tensors}
        if all(port.name in indices for port in (*old.inputs, *old.outputs)):
            named = ([indices[port.name] for port in side.old] for side in sides)
            return [
                Side(side.kind, side.old, make_ports(new.graphs[0], tensors, "data", None))
                for side, tensors in zip(sides, named, strict=True)
            ]
    return sides


def other_sides(old: Report, new: Report) -> Iterator[Side]:
    later = {signature.key: signature for signature in new.signatures}
    main_keys = [next((found.key for found in report.signatures if found.graph == 0), None) for report in (old, new)]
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


def port_changes(side: Side, old: Report, new: Report) -> Iterator[Change]:
    pairs = side.pairs()
    paired = set(pairs.values())
    for at, port in enumerate(side.old):
        if at not in pairs:
            yield Change(f"{side.kind}-removed", True, f"{side.title} {port_name(port)} was removed.")
    for at, port in enumerate(side.new):
        if at not in paired:
            yield Change(f"{side.kind}-added", True, f"{side.title} {port_name(port)} was added.")
    by_position = not side.signature and any(FORMATS[report.format].called_by_position for report in (old, new))
    if by_position and list(pairs.values()) != sorted(paired):
        before, after = (some_of(map(port_name, ports), 8) for ports in (side.old, side.new))
        yield Change(f"{side.kind}-order", True, f"{side.title}s changed order, from {before} to {after}.")
    for at, other in pairs.items():
        for fact, was, now in _differences(side.old[at], side.new[other], old, new):
            message = f"{side.title} {port_name(side.old[at])}: {fact} changed from {was} to {now}."
            yield Change(f"{side.kind}-{fact.replace(' ', '-')}", True, message)
    if side.kind == "output" and (moved := _traded_places(side, pairs, old, new)):
        yield Change("outputs-swapped", True, f"{side.title}s traded places: {some_of(moved)}.")


def _differences(before: Port, after: Port, old: Report, new: Report) -> Iterator[tuple[str, str, str]]:
    if before.name != after.name:
        yield "name", shorten(before.name, 80) or "none", shorten(after.name, 80) or "none"
    if before.key != after.key:
        yield "signature key", before.key or "none", after.key or "none"
    if before.dtype != after.dtype:
        yield "type", before.dtype, after.dtype
    shapes = _comparable_shapes(before, after, old, new)
    if shapes[0] != shapes[1]:
        yield "shape", shape_text(shapes[0]), shape_text(shapes[1])
    for fact, field in (("scale", "scale"), ("zero point", "zero_point")):
        was, now = (getattr(port.quantization, field, []) for port in (before, after))
        if was != now:
            yield fact, numbers_text(was), numbers_text(now)


def _comparable_shapes(before: Port, after: Port, old: Report, new: Report) -> tuple[Shape, Shape]:
    """The shapes that callers really meet, as far as both records know them."""
    if old.fingerprint is None or new.fingerprint is None:
        is_real = before.allocated_shape is not None and after.allocated_shape is not None
        return (before.real_shape, after.real_shape) if is_real else (before.shape, after.shape)
    # A shape that a kernel fills in is often stored empty.
    if before.real_shape == after.real_shape and before.shape and after.shape and before.shape != after.shape:
        return before.shape, after.shape
    same_inputs = [port.working_shape for port in old.inputs] == [port.working_shape for port in new.inputs]
    if before.real_shape == after.real_shape and same_inputs:
        # An open size may still come out differently for the same input.
        worked = before.working_shape, after.working_shape
        return worked if not any(map(is_open, worked)) else (None, None)
    return before.real_shape, after.real_shape


def numbers_text(values: Sequence[float]) -> str:
    text = value_text(values[0] if len(values) == 1 else list(values[:4])) if values else "none"
    return text + (f" and {len(values) - 4} more" if len(values) > 4 else "")


def _traded_places(side: Side, pairs: dict[int, int], old: Report, new: Report) -> list[str]:
    """Outputs that now give what another gave: by their weights or, after retraining, by their layers."""
    if old.fingerprint is None or new.fingerprint is None:
        return []
    before = [old.fingerprint.outputs.get(f"{side.graphs[0]}:{side.old[at].index}") for at in pairs]
    after = [new.fingerprint.outputs.get(f"{side.graphs[1]}:{side.new[at].index}") for at in pairs.values()]
    known = [
        (port_name(side.old[at]), was, now) for at, was, now in zip(pairs, before, after, strict=True) if was and now
    ]
    for depth in (1, 0):
        changed = [(name, was[depth], now[depth]) for name, was, now in known if was[depth] != now[depth]]
        gave = {was: name for name, was, _ in changed}
        if moved := [f"{name} gives what {gave[now]} gave" for name, _, now in changed if now in gave]:
            return moved
    return []
