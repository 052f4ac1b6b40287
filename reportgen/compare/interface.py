"""The changes that break a model's callers."""

from collections.abc import Iterator, Sequence

from reportgen.core.ports import make_ports
from reportgen.core.record.changes import Change
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.text import shape_text, shorten, some_of, value_text, version_key
from reportgen.formats.table import FORMATS


def breaking_changes(old: Report, new: Report) -> Iterator[Change]:
    before, after = FORMATS[old.format], FORMATS[new.format]
    if before.runtime != after.runtime:
        yield Change("format", True, f"The format changed from {old.format} to {new.format}.")
    by_position = before.called_by_position or after.called_by_position
    yield from _ports("Input", old.inputs, new.inputs, by_position)
    yield from _ports("Output", old.outputs, new.outputs, by_position)
    yield from _signatures(old, new)
    yield from _runtime(old, new)
    yield from _labels(old, new)


def _pair(old: Sequence[Port], new: Sequence[Port]) -> dict[int, int]:
    """By signature key, then name, then position. The converter's names shift when it reorders outputs."""
    pairs: dict[int, int] = {}
    for identity in ("key", "name"):
        taken = set(pairs.values())
        free = {getattr(port, identity): at for at, port in reversed(list(enumerate(new))) if at not in taken}
        for at, port in enumerate(old):
            if at not in pairs and (wanted := getattr(port, identity)) and wanted in free:
                pairs[at] = free.pop(wanted)
    taken = set(pairs.values())
    rest = [at for at in range(len(new)) if at not in taken]
    return pairs | dict(zip([at for at in range(len(old)) if at not in pairs], rest, strict=False))


def _ports(kind: str, old: Sequence[Port], new: Sequence[Port], by_position: bool) -> Iterator[Change]:
    code = kind.rpartition(" ")[2].lower()
    pairs = _pair(old, new)
    for at, port in enumerate(old):
        if at not in pairs:
            yield Change(f"{code}-removed", True, f"{kind} {_name(port)} was removed.")
    paired = set(pairs.values())
    for at, port in enumerate(new):
        if at not in paired:
            yield Change(f"{code}-added", True, f"{kind} {_name(port)} was added.")
    order = [pairs[at] for at in sorted(pairs)]
    if by_position and order != sorted(order):
        before, after = (some_of(map(_name, ports), 8) for ports in (old, new))
        yield Change(f"{code}-order", True, f"{kind}s changed order, from {before} to {after}.")
    for at, other in sorted(pairs.items()):
        before_facts, after_facts = _facts(old[at]), _facts(new[other])
        for fact, (value, text) in before_facts.items():
            if value != after_facts[fact][0]:
                message = f"{kind} {_name(old[at])}: {fact} changed from {text} to {after_facts[fact][1]}."
                yield Change(f"{code}-{fact.replace(' ', '-')}", True, message)


def _name(port: Port) -> str:
    return shorten(port.key or port.name, 80) or f"#{port.index}"


def _facts(port: Port) -> dict[str, tuple[object, str]]:
    def numbers(values: Sequence[float]) -> tuple[object, str]:
        text = value_text(values[0] if len(values) == 1 else list(values[:4])) if values else "none"
        return list(values), text + (f" and {len(values) - 4} more" if len(values) > 4 else "")

    return {
        "name": (port.name, shorten(port.name, 80) or "none"),
        "signature key": (port.key, port.key or "none"),
        "type": (port.dtype, port.dtype),
        "shape": (port.shape, shape_text(port.shape)),
        "scale": numbers(port.quantization.scale if port.quantization else []),
        "zero point": numbers(port.quantization.zero_point if port.quantization else []),
    }


def _signatures(old: Report, new: Report) -> Iterator[Change]:
    later = {signature.key: signature for signature in new.signatures}
    earlier_keys = {signature.key for signature in old.signatures}
    main_keys = [next((found.key for found in report.signatures if found.graph == 0), None) for report in (old, new)]
    for signature in old.signatures:
        if (other := later.get(signature.key)) is None:
            yield Change("signature-removed", True, f"Signature {signature.key} was removed.")
        elif main_keys != [signature.key] * 2:  # that one was compared as the inputs and outputs
            sides = {"input": (signature.inputs, other.inputs), "output": (signature.outputs, other.outputs)}
            for kind, (before, after) in sides.items():
                was = make_ports(old.graphs[signature.graph], before.values(), "data", before)
                now = make_ports(new.graphs[other.graph], after.values(), "data", after)
                yield from _ports(f"Signature {signature.key}, {kind}", was, now, by_position=False)
    for key in later:
        if key not in earlier_keys:
            yield Change("signature-added", False, f"Signature {key} was added.")


def _runtime(old: Report, new: Report) -> Iterator[Change]:
    before, after = (report.deployment.minimum_runtime if report.deployment else None for report in (old, new))
    if before and after and version_key(before) != version_key(after):
        yield Change(
            "minimum-runtime",
            version_key(after) > version_key(before),
            f"The minimum runtime changed from {before} to {after}.",
        )
    had, has = (
        {node.op: node.origin for graph in report.graphs for node in graph.nodes if node.origin != "builtin"}
        for report in (old, new)
    )
    for op in sorted(has.keys() - had.keys()):
        yield Change(
            f"new-{has[op]}-op", True, f"It now needs the {'Flex' if has[op] == 'flex' else 'custom'} op {op}."
        )


def _labels(old: Report, new: Report) -> Iterator[Change]:
    later = {file.name: file for file in new.packed_files}
    for file in old.packed_files:
        other = later.get(file.name)
        if file.labels is None:
            if other is None or other.digest != file.digest:
                yield Change(
                    "packed-file", False, f"The packed file {file.name} {'changed' if other else 'was removed'}."
                )
        elif other is None or other.labels is None:
            if not any(moved.labels == file.labels for moved in new.packed_files):
                yield Change("labels", True, f"The label file {file.name} was removed.")
        elif other.labels != file.labels:
            pairs = enumerate(zip(file.labels, other.labels, strict=False))
            first = next((f"label {at} was '{was}' and is '{now}'" for at, (was, now) in pairs if was != now), None)
            detail = first or f"there were {len(file.labels):,} and are {len(other.labels):,}"
            yield Change("labels", True, f"The labels in {file.name} changed: {detail[:300]}.")
