"""Put changes in order of how serious they are, and give those that follow from one cause one line."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.compare.sides import Side, port_name
from reportgen.core.record.changes import Change, ModelDiff
from reportgen.core.text import some_of

# Those that stop a caller come first, then those that silently give it wrong results. Matched by the end of a code.
_MOST_SERIOUS_FIRST = (
    "model-removed", "baseline-unreadable", "format", "target-lost", "removed", "added", "required", "type",
    "shape", "key", "name", "-op", "minimum-runtime", "feature-changed", "order", "swapped", "processing", "labels",
    "vocabulary",
)  # fmt: skip
_FROM_TYPES = ("type", "scale", "zero-point")
_MANY = 3


def seriousness(change: Change) -> tuple[bool, int]:
    """Lower is more serious."""
    ranks = (rank for rank, end in enumerate(_MOST_SERIOUS_FIRST) if change.code.endswith(end))
    return not change.breaking, next(ranks, len(_MOST_SERIOUS_FIRST))


def model_seriousness(diff: ModelDiff) -> tuple[object, ...]:
    worst = min(map(seriousness, diff.breaking), default=(True, 0))
    return worst, diff.status == "identical", diff.source


def explained(changes: Sequence[Change], sides: Sequence[Side]) -> list[Change]:
    changes = sorted(changes, key=seriousness)
    cause, ends = _cause(changes, sides)
    caused = [change.breaking and change.code.endswith(ends) for change in changes]
    if sum(caused) < _MANY:
        return changes
    return [
        replace(change, cause=cause) if is_caused else change for change, is_caused in zip(changes, caused, strict=True)
    ]


def _cause(changes: Sequence[Change], sides: Sequence[Side]) -> tuple[str, tuple[str, ...]]:
    """A line, and the ends of the codes that it stands for."""
    for change in changes:
        if change.code == "format":
            return f"{change.message} Callers need another runtime, and other inputs and outputs.", ("",)
    pairs = [(side.old[at], side.new[other]) for side in sides for at, other in side.pairs.items()]
    retyped: dict[str, list[str]] = {}
    for was, now in pairs:
        if was.dtype != now.dtype:
            retyped.setdefault(f"from {was.dtype} to {now.dtype}", []).append(port_name(was))
    if retyped:
        kinds = "; ".join(f"{some_of(dict.fromkeys(names))} {how}" for how, names in retyped.items())
        has_scales = any(change.code.endswith("scale") for change in changes)
        return f"Types changed{', and scales and zero points with them' if has_scales else ''}: {kinds}.", _FROM_TYPES
    rescaled = dict.fromkeys(port_name(was) for was, now in pairs if was.quantization != now.quantization)
    return f"It was calibrated again: new scales or zero points on {some_of(rescaled)}.", _FROM_TYPES
