"""Why a graph's inputs and outputs were chosen, which others might serve, and what a caller must know."""

import shlex
from collections.abc import Iterator

from msgspec import Struct

from reportgen.core.record.graphs import Alternative, BuiltInBatch, CallerNeeds, Feature
from reportgen.core.record.report import Report
from reportgen.core.text import plural, shape_text, some_of
from reportgen.render.facts.parts import Few, few

_MOST_NAMES = 12
_MOST_FEATURES = 200
_MOST_FEATURES_IN_A_LINE = 30


class AlternativeFacts(Struct, frozen=True):
    flags: str
    title: str
    inputs: Few[str]
    outputs: Few[str]


class FeatureFacts(Struct, frozen=True):
    name: str
    dtype: str
    shape: str
    presence: str


class EndsFacts(Struct, frozen=True):
    evidence: list[str]
    doubts: list[str]
    needs: list[str]
    features_label: str
    features: Few[FeatureFacts]
    alternatives: list[AlternativeFacts]


def ends_facts(report: Report) -> EndsFacts | None:
    if not (interface := report.interface):
        return None
    features = interface.caller.features
    inputs = some_of(dict.fromkeys(feature.input or "The input" for feature in features))
    message = "SequenceExample" if any(feature.in_feature_lists for feature in features) else "Example"
    return EndsFacts(
        evidence=interface.evidence,
        doubts=interface.doubts,
        needs=list(_needs(interface.caller)),
        features_label=f"{inputs} takes serialized tf.{message} messages with {plural(len(features), 'feature')}",
        features=few([_feature(feature) for feature in features], _MOST_FEATURES),
        alternatives=[_alternative(alternative) for alternative in interface.alternatives],
    )


def advice_lines(report: Report) -> list[str]:
    """The same, for an output that has only lines of text."""
    if not (facts := ends_facts(report)):
        return []
    reasons = (("For this reading", facts.evidence), ("Against it", facts.doubts))
    lines = [f"{label}: {' '.join(sentences)}" for label, sentences in reasons if sentences] + facts.needs
    if features := [f"{one.name} ({one.dtype} {one.shape}, {one.presence})" for one in facts.features.shown]:
        lines.append(f"{facts.features_label}: {some_of(features, _MOST_FEATURES_IN_A_LINE)}.")
    for other in facts.alternatives:
        lines.append(f"{other.flags}: {other.title}. Feed {_listed(other.inputs)}; fetch {_listed(other.outputs)}")
    return lines


def _listed(names: Few[str]) -> str:
    more = f" and {names.hidden:,} more" if names.hidden else ""
    return (", ".join(names.shown) or "nothing") + more


def _alternative(alternative: Alternative) -> AlternativeFacts:
    inputs, outputs = few(alternative.inputs, _MOST_NAMES), few(alternative.outputs, _MOST_NAMES)
    return AlternativeFacts(shlex.join(alternative.flags), alternative.title, inputs, outputs)


def _feature(feature: Feature) -> FeatureFacts:
    presence = "required" if feature.required else "optional"
    if feature.in_feature_lists:
        presence += ", in the feature lists"
    return FeatureFacts(feature.name, feature.dtype, shape_text(feature.shape), presence)


def _needs(caller: CallerNeeds) -> Iterator[str]:
    tables = plural(len(caller.tables), "lookup table")
    if caller.table_initializers:
        yield f"Run {some_of(caller.table_initializers)} once before the first call, to fill {tables}."
    elif caller.tables:
        yield f"It reads {tables} that nothing in the graph fills: {some_of(caller.tables)}."
    if caller.devices:
        yield f"Nodes are pinned to {some_of(caller.devices)}. Clear the devices to run it anywhere else."
    if caller.batch:
        yield _batch_text(caller.batch)
    for state in caller.state:
        yield f"On the next call, feed {state.output} back into {state.input}."


def _batch_text(batch: BuiltInBatch) -> str:
    if batch.set_by:
        return f"A batch of {batch.size:,} is built in, by {batch.set_by}."
    return f"The first axis of {batch.input} is declared as {batch.size:,}, which looks like a built-in batch."
