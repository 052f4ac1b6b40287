"""Changes to how callers must prepare inputs and read outputs: metadata, vocabularies and tf.Example features."""

from collections.abc import Iterator, Mapping, Sequence

from reportgen.compare.sides import Side, port_name
from reportgen.core.digest import digest_of
from reportgen.core.model import PortMetadata
from reportgen.core.record.changes import Change
from reportgen.core.record.graphs import Feature
from reportgen.core.record.report import Report
from reportgen.core.text import shape_text, shorten, some_of, value_text


def processing_changes(sides: Sequence[Side], old: Report, new: Report) -> Iterator[Change]:
    """What is stated for the first time breaks no one: it was true before, or no caller relied on it."""
    if old.metadata is None:
        return
    # Release 0.1.0 recorded no further steps.
    has_steps = new.fingerprint is not None
    for side in (side for side in sides if not side.signature):
        before, after = (getattr(report.metadata, f"{side.kind}s", []) for report in (old, new))
        for at, other in side.pairs.items():
            was, now = _stated(before, at, has_steps), _stated(after, other, has_steps)
            yield from _changed(f"{side.kind}-processing", f"{side.title} {port_name(side.old[at])}", was, now)
        yield from _reassigned(side, before, after, (_labels(old), _labels(new)))
    if has_steps:
        steps = new.metadata.processing if new.metadata else {}
        yield from _changed("processing", "The metadata", old.metadata.processing, steps)


def _labels(report: Report) -> dict[str, str]:
    """A digest of each packed label file, by its name."""
    return {file.name: digest_of(file.labels) for file in report.packed_files if file.labels is not None}


def _reassigned(
    side: Side, before: Sequence[PortMetadata], after: Sequence[PortMetadata], labels: tuple[dict[str, str], ...]
) -> Iterator[Change]:
    """Libraries find a port by its name in the metadata, and its labels in the first file that it names."""
    names = {port.name for port in before if port.name}
    for at, other in side.pairs.items():
        was, now = _described(before, at), _described(after, other)
        subject = f"{side.title} {port_name(side.old[at])}"
        if was.name and was.name != now.name and now.name in names:
            yield from _changed(f"{side.kind}-processing", subject, {"meaning": was.name}, {"meaning": now.name})
        had = next((name for name in was.files if name in labels[0]), None)
        has = next((name for name in now.files if name in labels[1]), "not stated")
        if had and had != has and labels[0][had] != labels[1].get(has):
            yield from _changed("labels", subject, {"label file": had}, {"label file": has})


def _described(ports: Sequence[PortMetadata], position: int) -> PortMetadata:
    return ports[position] if position < len(ports) else PortMetadata()


def _stated(ports: Sequence[PortMetadata], position: int, has_steps: bool) -> dict[str, str]:
    port = _described(ports, position)
    stated: dict[str, str] = dict(port.processing) if has_steps else {}
    if port.content:
        stated["content"] = port.content
    if port.mean and port.std:
        # One value stands for every channel.
        mean, std = (values[0] if len(set(values)) == 1 else values for values in (port.mean, port.std))
        stated["normalization"] = f"mean {value_text(mean)} and std {value_text(std)}"
    return stated


def _changed(code: str, subject: str, before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[Change]:
    for step, was in before.items():
        if (now := after.get(step, "not stated")) != was:
            yield Change(code, True, f"{subject}: {step} changed from {shorten(was, 200)} to {shorten(now, 200)}.")


def vocabulary_changes(old: Report, new: Report) -> Iterator[Change]:
    if not (old.fingerprint and new.fingerprint):
        return
    before, after = old.fingerprint.vocabulary_uses, new.fingerprint.vocabulary_uses
    kept = {digest for digests in after.values() for digest in digests}
    # In another network, tables may be met in another order.
    is_rewired = old.op_counts != new.op_counts

    def differs(end: str) -> bool:
        was, now = before[end], after[end]
        return not set(was) <= set(now) or (not is_rewired and was != now and sorted(was) == sorted(now))

    if lost := [end for end, digests in before.items() if not kept.issuperset(digests)]:
        yield Change("vocabulary", True, f"A vocabulary or a list of labels changed, behind {_some_ends(lost)}.")
    elif moved := [end for end in before if end in after and differs(end)]:
        message = f"Vocabularies or lists of labels traded places, behind {_some_ends(moved)}."
        yield Change("vocabulary", True, message)


def _some_ends(ends: Sequence[str]) -> str:
    """An input says more, since its table is behind every output that it leads to."""
    inputs = [end for end in ends if end.startswith("input")]
    return some_of(inputs or ends)


def feature_changes(old: Report, new: Report) -> Iterator[Change]:
    if not (old.interface and new.interface and old.fingerprint and new.fingerprint):
        return
    before, after = (
        {(feature.in_feature_lists, feature.name): feature for feature in interface.caller.features}
        for interface in (old.interface, new.interface)
    )
    for key, was in before.items():
        if (now := after.get(key)) is None:
            yield Change("feature-removed", True, f"The tf.Example feature {was.name} is no longer read.")
        elif (was.dtype, was.shape) != (now.dtype, now.shape) or (now.required and not was.required):
            message = f"The tf.Example feature {was.name} changed from {_form(was)} to {_form(now)}."
            yield Change("feature-changed", True, message)
    for key, now in after.items():
        if key not in before:
            yield Change("feature-added", now.required, f"The tf.Example feature {now.name} is new: {_form(now)}.")


def _form(feature: Feature) -> str:
    return f"{'required' if feature.required else 'optional'} {feature.dtype} {shape_text(feature.shape)}"
