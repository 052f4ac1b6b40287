"""Which signs each possible output shows. What they weigh is in `evidence`."""

from collections.abc import Iterable

from reportgen.core.model import elements, is_open
from reportgen.core.ops import DETECTION_OP
from reportgen.formats.graphdef.flow import RANDOM_UNIFORM, Flow
from reportgen.formats.graphdef.interface.ends import DECISIONS, DECODERS, End, Landmarks
from reportgen.formats.graphdef.interface.evidence import SETS_ASIDE, Sign
from reportgen.formats.graphdef.interface.heads import through_copies
from reportgen.formats.graphdef.interface.inputs import is_from_pipeline
from reportgen.formats.graphdef.interface.names import in_scope_of_measure, is_moment, suggests_measure, suggests_result
from reportgen.formats.graphdef.interface.predictions import regroups
from reportgen.formats.graphdef.interface.roles import uses_batch_statistics
from reportgen.formats.graphdef.interface.training import LOSS_OPS, Training
from reportgen.formats.graphdef.interface.twins import superseded

SUPPRESSION = rf"\w*NonMaxSuppression\w*|{DETECTION_OP}"
_REDUCTIONS = frozenset({"Sum", "Mean", "Max", "Min", "Prod"})
_LAYERS_DEEPER = 2
_MOST_LABELS = 16

Showing = dict[Sign, set[int]]
"""For each sign, nodes that show it."""


def find_signs(flow: Flow, training: Training, marks: Landmarks, ends: list[End]) -> dict[int, frozenset[Sign]]:
    showing = (
        _recorded(flow, training, marks, ends)
        | _readouts(flow, training, marks, ends)
        | _parts(flow, training, marks, ends)
    )
    showing[Sign.SUPERSEDED] = superseded(flow, [end for end in ends if _may_have_twin(end, showing)])
    aside = set[int]().union(*(showing.get(sign, ()) for sign in SETS_ASIDE))
    showing |= _beside_others(flow, marks, [end for end in ends if end.node not in aside], showing)
    return {end.node: frozenset(sign for sign, nodes in showing.items() if end.node in nodes) for end in ends}


def _may_have_twin(end: End, showing: Showing) -> bool:
    """Two generators that are built alike translate in opposite directions."""
    return not any(end.node in showing[sign] for sign in (Sign.GENERATED, Sign.UNTRAINED, Sign.UNSAVED))


def _recorded(flow: Flow, training: Training, marks: Landmarks, ends: list[End]) -> Showing:
    measures = {index for index in marks.named if suggests_measure(flow, index)}
    named = marks.named - measures
    return {
        Sign.COLLECTED: marks.collected,
        Sign.KEPT if flow.is_frozen else Sign.UNREAD: marks.unread,
        Sign.NAMED: named,
        Sign.NAMED_AS_RESULT: {index for index in named if suggests_result(flow, index)},
        Sign.MARKED: {index for index in named & marks.tail if flow.op(index) == "Identity"},
        Sign.NAMED_AS_MEASURE: measures,
        Sign.UNSAVED: {end.node for end in ends if not end.weights.isdisjoint(training.weights.unsaved)},
    }


def _readouts(flow: Flow, training: Training, marks: Landmarks, ends: list[End]) -> Showing:
    """What is done with the last layer's values."""
    picks = flow.matching(DECISIONS)
    in_loops = flow.downstream(flow.in_control_flow.intersection(picks) & flow.learned)
    whole_numbers = {end.node for end in ends if _dtype(flow, end.node).startswith(("int", "uint", "string"))}
    decoded = flow.downstream(marks.in_tail(f"{DECODERS}|{SUPPRESSION}")) | (in_loops & whole_numbers)
    decoded |= _sampled(flow, training, marks)
    transcribed = {end.layers for end in ends if flow.op(end.node).startswith("CTC")}
    decisions = flow.downstream(marks.tail.intersection(picks)) & whole_numbers - decoded
    return {
        Sign.PREDICTION: marks.predictions.ends,
        Sign.UNFINISHED: marks.predictions.unfinished - marks.predictions.ends,
        Sign.PIECE: marks.predictions.pieces | _for_the_loss(flow, training, marks),
        Sign.FOR_A_METRIC: _for_a_metric(flow, training, marks, ends),
        Sign.UNDECODED: {end.node for end in ends if end.layers in transcribed} - decoded,
        Sign.DECODED: decoded | marks.predictions.reassembled,
        Sign.DECISION: decisions,
        Sign.SHOWN: _only_shown(flow, training, decisions),
        Sign.PROBABILITIES: {end.node for end in ends if _holds(flow, end.node, marks.probabilities)},
        Sign.STATISTIC: {end.node for end in ends if _sums_up(flow, end.node)} - decoded,
    }


def _only_shown(flow: Flow, training: Training, nodes: set[int]) -> set[int]:
    pictured = flow.upstream(flow.matching("ImageSummary")) & nodes
    return pictured - flow.upstream(training.objectives) if pictured else set()


def _holds(flow: Flow, index: int, probabilities: set[int]) -> bool:
    """Whether it is one of them or a copy, and not just lined up for a loss or a metric."""
    return not _is_lined_up(flow, index) and not probabilities.isdisjoint(through_copies(flow, index))


def _sampled(flow: Flow, training: Training, marks: Landmarks) -> set[int]:
    """What is drawn from a distribution that the last layers describe."""
    noise = flow.until_network(flow.matching("RandomStandardNormal|RandomGamma"))
    return flow.downstream((noise & marks.tail) - training.taught) & marks.unread


def _for_the_loss(flow: Flow, training: Training, marks: Landmarks) -> set[int]:
    taught = training.taught & marks.tail
    lined_up = {index for index in taught if _is_lined_up(flow, index)}
    joined = flow.downstream(lined_up & flow.downstream(marks.predictions.ends)) & taught
    return lined_up | (joined - marks.predictions.ends - marks.predictions.reassembled)


def _for_a_metric(flow: Flow, training: Training, marks: Landmarks, ends: list[End]) -> set[int]:
    """Unless the last layer lies in such a scope too."""
    return {
        end.node
        for end in ends
        if in_scope_of_measure(flow, end.node) and end.node not in marks.unread
        if not any(in_scope_of_measure(flow, layer) for layer in end.layers - training.before_layers)
    }


def _is_lined_up(flow: Flow, index: int) -> bool:
    return any(regroups(flow, parent, index) for parent in flow.parents[index][:1])


def _dtype(flow: Flow, index: int) -> str:
    return flow.tensors[flow.nodes[index].outputs[0]].dtype


def _sums_up(flow: Flow, index: int) -> bool:
    if flow.is_frozen:
        return False
    shape = flow.shape_of(index)
    origins = through_copies(flow, index, ("Identity", "Neg", "Sqrt"))
    is_small = shape is not None and len(shape) <= 1
    return is_moment(flow, index) or (is_small and not _REDUCTIONS.isdisjoint(map(flow.op, origins)))


def _parts(flow: Flow, training: Training, marks: Landmarks, ends: list[End]) -> Showing:
    """The part that its network plays."""
    weights = training.weights
    taught_weights = weights.used_by(training.layers & training.taught)
    copies = {layer for layer in training.layers - training.taught if weights.used_by([layer]) & taught_weights}
    judged = {end.weights for end in ends if end.node in marks.predictions.judged}
    spared = {index for index in marks.named if _is_meant_as_result(flow, index)} - flow.downstream(training.critics)
    sampled = _sampled(flow, training, marks)
    return {
        Sign.INFERENCE_COPY: {end.node for end in ends if not copies.isdisjoint(end.layers)},
        Sign.GENERATED: {end.node for end in ends if end.weights in judged} - training.errors,
        Sign.CODE: marks.codes,
        Sign.JUDGES: training.errors - spared,
        Sign.UNTRAINED: {end.node for end in ends if end.weights and end.weights.isdisjoint(weights.trained)},
        Sign.BYPASSES: {end.node for end in ends if end.node not in marks.results},
        Sign.FROM_PIPELINE: {end.node for end in ends if any(is_from_pipeline(flow, fed) for fed in end.inputs)},
        Sign.TRAINING_MODE: flow.downstream(_always_training(flow)),
        Sign.BASELINE: _baselines(flow, training, [end for end in ends if end.node not in sampled]),
    }


def _is_meant_as_result(flow: Flow, index: int) -> bool:
    """A difference may be what is asked for, such as the distance between two sentences."""
    return flow.op(index) == "Identity" or (suggests_result(flow, index) and not in_scope_of_measure(flow, index))


def _always_training(flow: Flow) -> set[int]:
    noise = flow.until_network(flow.matching(RANDOM_UNIFORM)) - flow.learned
    masks = noise.intersection(flow.matching("Floor|GreaterEqual"))
    if masks:
        masks -= flow.until_network(flow.sources)  # the rate is fed
    norms = {index for index in flow.matching(r"FusedBatchNorm\w*") if uses_batch_statistics(flow.nodes[index])}
    return (masks | norms) - flow.in_control_flow


def _baselines(flow: Flow, training: Training, ends: list[End]) -> set[int]:
    """Heads of one raw number for each example, where the loss is a policy gradient."""
    raw = {
        end.node
        for end in ends
        if (shape := flow.shape_of(end.node))
        and elements(shape[1:]) == 1
        and {"BiasAdd", "Add", "AddV2", "MatMul"}.intersection(map(flow.op, _behind_slices(flow, end.node)))
    }
    heads = {end.weights for end in ends if end.node in raw}
    policies = [end for end in ends if not any(end.weights <= head for head in heads)]
    if not raw or not policies or not _weighs_log_probabilities(flow, training):
        return set()
    return {end.node for end in ends if end.weights in heads}


def _behind_slices(flow: Flow, index: int) -> Iterable[int]:
    return through_copies(flow, index, ("Identity", "Reshape", "Squeeze", "StridedSlice"))


def _weighs_log_probabilities(flow: Flow, training: Training) -> bool:
    """A policy gradient needs two labels in one product: the action that was taken, and how good it was."""
    logarithms = flow.downstream(flow.learned.intersection(flow.matching(f"Log|LogSoftmax|{LOSS_OPS}")))
    products = {index for index in logarithms if flow.op(index) == "Mul" and flow.shape_of(index) != []}
    reached = [flow.downstream(flow.value_consumers(label)) for label in sorted(training.labels)[:_MOST_LABELS]]
    return any(sum(product in nodes for nodes in reached) > 1 for product in products)


def _beside_others(flow: Flow, marks: Landmarks, ends: list[End], showing: Showing) -> Showing:
    """How each stands to the other likely ends."""
    generated = showing[Sign.GENERATED]
    finished = (showing[sign] for sign in (Sign.PROBABILITIES, Sign.NAMED_AS_RESULT, Sign.SHOWN))
    finals = marks.unread.union(*finished) - showing[Sign.PIECE]
    measuring = showing[Sign.PIECE] | showing[Sign.FOR_A_METRIC]
    depths = {end.layers for end in ends if end.node not in measuring}
    early = {end.node for end in ends if any(end.layers < other for other in depths)}
    auxiliary = {end.layers for end in ends if any(_is_auxiliary(flow, end, other) for other in ends)}
    return {
        Sign.EARLY: early - generated - (marks.unread if flow.is_frozen else marks.unread & marks.named),
        Sign.AUXILIARY: {end.node for end in ends if end.layers in auxiliary} - early - generated,
        Sign.VAGUE_INPUT: _vaguer_copies(flow, ends),
        Sign.TAKEN_FURTHER: {index for end in ends if end.node in finals for index in end.after},
    }


def _vaguer_copies(flow: Flow, ends: list[End]) -> set[int]:
    """A library's template of a network leaves open what the copy in use settles."""
    vague = {end.node for end in ends if any(is_open((flow.tensors[fed].shape or [])[1:]) for fed in end.inputs)}
    exact = {end.weights for end in ends if end.node not in vague}
    return {end.node for end in ends if end.node in vague and end.weights in exact}


def _is_auxiliary(flow: Flow, end: End, other: End) -> bool:
    if len(other.weights) < len(end.weights) + _LAYERS_DEEPER or end.layers.isdisjoint(other.layers):
        return False
    shape = flow.shape_of(end.node) or []
    return not is_open(shape[1:]) and (elements(shape[1:]) or 0) > 1 and shape == flow.shape_of(other.node)
