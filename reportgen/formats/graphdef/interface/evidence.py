"""All the evidence for and against a reading of a graph, and what each piece weighs."""

from collections.abc import Mapping
from enum import Enum

from reportgen.core.record.graphs import Confidence

Shares = Mapping["Sign", float]
"""How far each sign holds, from 0 to 1. For a sign of one output, that is the share of the outputs that show it."""

_CLEAR_LEAD = 2.5
_SLIM_LEAD = 1.0


class Sign(Enum):
    # What the author recorded
    COLLECTED = 6.0, "Its author put it in a collection."
    KEPT = 4.0, "Nothing reads it, so it was kept on purpose when the graph was frozen."
    UNREAD = 4.0, "Nothing reads it, so it was built to be fetched."
    NAMED = 2.0, "It was named by hand."
    NAMED_AS_RESULT = 1.5, "Its name suggests a result."
    MARKED = 1.0, "It is a copy whose only purpose is its name."
    NAMED_AS_MEASURE = -5.0, "Its name suggests a loss or a metric."
    UNSAVED = -8.0, "It needs variables that the checkpoint does not hold."
    # The part that it plays
    INFERENCE_COPY = 3.0, "It comes from a copy of the network that shares the trained weights and is not trained."
    GENERATED = 3.0, "It comes from the network that a critic judges."
    DECODED = 3.0, "It comes from a decoder or a sampler after the last layer."
    PROBABILITIES = 2.5, "It turns the last layer's values into probabilities."
    SHOWN = 2.5, "It is read out of the last layer only to be shown as a picture."
    PREDICTION = 2.0, "A head of the network ends here."
    DECISION = 1.0, "It picks the best of the last layer's values."
    CODE = 1.0, "It is the narrowest point of a network that is trained without labels."
    VAGUE_INPUT = -1.0, "Another copy of the network takes an input of a more exact shape."
    TAKEN_FURTHER = -1.5, "Another result is computed from it."
    UNFINISHED = -1.5, "The prediction carries on from it."
    TRAINING_MODE = -1.5, "It runs dropout or batch statistics, with no switch to turn them off."
    FOR_A_METRIC = -2.5, "It lies in the scope of a loss or a metric, and only that reads it."
    FROM_PIPELINE = -2.0, "Its data comes from a queue or an iterator, not from a placeholder."
    PIECE = -3.0, "It is a prediction cut up or lined up for the loss."
    EARLY = -5.0, "It branches off before the last layer."
    STATISTIC = -5.0, "It sums up other values."
    AUXILIARY = -5.0, "A deeper head gives a result of the same shape, so this one helps in training."
    SUPERSEDED = -5.0, "Its network has a twin, which was built later or from which its weights are copied."
    UNDECODED = -6.0, "It passes over the CTC decoder that the graph has for these values."
    BASELINE = -6.0, "It estimates a value against which a policy is trained."
    BYPASSES = -7.0, "It does not pass through the network."
    UNTRAINED = -8.0, "No optimizer trains its weights, as with a target network."
    JUDGES = -9.0, "It is a critic's verdict, or part of the loss."
    # The outputs as a whole
    DROPS_KEPT = -5.0, "It leaves out a result that freezing kept."
    DROPS_NAMED = -3.0, "It leaves out a result that the author singled out."
    DROPS_STATE = -3.0, "It feeds a state without fetching the next one."
    DROPS_STEPS = -3.0, "It leaves out some steps of an unrolled sequence."
    FORGETS = -2.0, "It starts every call from a zero state, though the network was built to be run in steps."
    NEEDLESS_STATE = -2.0, "It feeds a state that the graph starts by itself."
    DROPS_HEAD = -2.5, "It leaves out a trained part of the network."
    SAYS_TWICE = -0.5, "It gives one head both as scores and as the best of them, and a caller may need only one."
    UNUSED_WEIGHTS = -3.0, "Trained weights go unused."

    def __init__(self, weight: float, wording: str) -> None:
        self.weight = weight
        self.wording = wording


SETS_ASIDE = frozenset(
    {Sign.UNSAVED, Sign.STATISTIC, Sign.AUXILIARY, Sign.BASELINE, Sign.BYPASSES, Sign.UNTRAINED, Sign.JUDGES}
    | {Sign.NAMED_AS_MEASURE, Sign.SUPERSEDED}
)
"""A reading is whole without the outputs that show one of these."""


_TELLING = frozenset({Sign.COLLECTED, Sign.KEPT, Sign.NAMED_AS_RESULT, Sign.DECODED, Sign.INFERENCE_COPY})
"""Without one of these the network may be certain, but not which of its last few tensors its author fetched."""


def weigh(shares: Shares) -> float:
    # Rounded, so that equal evidence ties whatever the order of the sum.
    return round(sum(sign.weight * share for sign, share in shares.items()), 6)


def for_and_against(shares: Shares) -> tuple[list[str], list[str]]:
    """In words, weightiest first."""
    signs = sorted(shares, key=lambda sign: (-abs(sign.weight * shares[sign]), sign.name))
    return [sign.wording for sign in signs if sign.weight > 0], [sign.wording for sign in signs if sign.weight < 0]


def confidence(best: Shares, rival: Shares | None) -> Confidence:
    lead = weigh(best) - max(weigh(rival or {}), 0)
    if lead < _SLIM_LEAD:
        return "low"
    is_settled = rival is None or not _TELLING.isdisjoint(best)
    return "high" if lead >= _CLEAR_LEAD and is_settled and all(sign.weight > 0 for sign in best) else "medium"
