"""Changes to what callers feed and get back."""

from collections.abc import Iterator, Sequence

from reportgen.compare.sides import Side, port_name
from reportgen.compare.swaps import swapped_outputs
from reportgen.core.model import Shape, is_open
from reportgen.core.record.changes import Change
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.text import shape_text, shorten, some_of, value_text
from reportgen.formats.table import FORMATS


def port_changes(sides: Sequence[Side], old: Report, new: Report) -> Iterator[Change]:
    same_inputs = [port.working_shape for port in old.inputs] == [port.working_shape for port in new.inputs]
    by_position = any(FORMATS[report.format].called_by_position for report in (old, new))
    had_defaults, defaults = _with_defaults(old), _with_defaults(new)
    for side in sides:
        yield from _membership_changes(side, by_position, had_defaults, defaults)
        for at, other in side.pairs.items():
            before, after = side.old[at], side.new[other]
            shapes = _comparable_shapes(before, after, same_inputs, bool(old.fingerprint and new.fingerprint))
            for fact, was, now in _differences(before, after, shapes):
                message = f"{side.title} {port_name(before)}: {fact} changed from {was} to {now}."
                yield Change(f"{side.kind}-{fact.replace(' ', '-')}", True, message)
        if side.kind == "output":
            yield from swapped_outputs(side, old, new)
    for port in new.inputs:
        if port.name in had_defaults and port.name not in defaults:
            yield Change("input-required", True, f"Input {port_name(port)} no longer has a default.")


def _with_defaults(report: Report) -> set[str]:
    """The inputs that copy a constant unless they are fed. A signature's are all asked for."""
    graph = report.graphs[0]
    copying = (
        node for node in graph.nodes if len(node.inputs) == 1 and graph.tensors[node.inputs[0]].kind == "constant"
    )
    copies = {tensor for node in copying for tensor in node.outputs}
    unfed = report.interface.other_inputs if report.interface else []
    listed = {port.name for port in report.inputs if port.index in copies and not port.key}
    return listed | {other.name for other in unfed if other.index in copies}


def _membership_changes(side: Side, by_position: bool, had_defaults: set[str], defaults: set[str]) -> Iterator[Change]:
    pairs = side.pairs
    paired = set(pairs.values())
    for at, port in enumerate(side.old):
        # A switch that gains a default leaves the list of inputs, but can still be fed.
        if at not in pairs and not (side.kind == "input" and port.name in defaults):
            yield Change(f"{side.kind}-removed", True, f"{side.title} {port_name(port)} was removed.")
    for at, port in enumerate(side.new):
        if at not in paired and not (side.kind == "input" and port.name in had_defaults):
            is_optional = side.kind == "input" and port.name in defaults
            message = f"{side.title} {port_name(port)} was added{', with a default' if is_optional else ''}."
            yield Change(f"{side.kind}-added", not is_optional, message)
    if by_position and not side.signature and list(pairs.values()) != sorted(paired):
        before, after = (some_of(map(port_name, ports), 8) for ports in (side.old, side.new))
        yield Change(f"{side.kind}-order", True, f"{side.title}s changed order, from {before} to {after}.")


def _differences(before: Port, after: Port, shapes: tuple[Shape, Shape]) -> Iterator[tuple[str, str, str]]:
    if before.name != after.name:
        yield "name", shorten(before.name, 80) or "none", shorten(after.name, 80) or "none"
    if before.key and before.key != after.key:  # no caller used a key that was not there
        yield "signature key", before.key, after.key or "none"
    if before.dtype != after.dtype:
        yield "type", before.dtype, after.dtype
    if shapes[0] != shapes[1]:
        yield "shape", shape_text(shapes[0]), shape_text(shapes[1])
    for fact, field in (("scale", "scale"), ("zero point", "zero_point")):
        was, now = (getattr(port.quantization, field, []) for port in (before, after))
        if was != now:
            yield fact, _numbers_text(was), _numbers_text(now)


def _comparable_shapes(before: Port, after: Port, same_inputs: bool, are_recent: bool) -> tuple[Shape, Shape]:
    """The shapes that callers really meet, as far as both records know them. Release 0.1.0's know less."""
    if not are_recent:
        is_real = before.allocated_shape is not None and after.allocated_shape is not None
        return (before.real_shape, after.real_shape) if is_real else (before.shape, after.shape)
    # A shape that a kernel fills in is often stored empty.
    if before.real_shape == after.real_shape and before.shape and after.shape and before.shape != after.shape:
        return before.shape, after.shape
    if before.real_shape == after.real_shape and same_inputs:
        # An open size may still come out differently for the same input.
        worked = before.working_shape, after.working_shape
        return worked if not any(map(is_open, worked)) else (None, None)
    return before.real_shape, after.real_shape


def _numbers_text(values: Sequence[float]) -> str:
    text = value_text(values[0] if len(values) == 1 else list(values[:4])) if values else "none"
    return text + (f" and {len(values) - 4} more" if len(values) > 4 else "")
