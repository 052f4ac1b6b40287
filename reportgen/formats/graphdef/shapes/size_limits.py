"""The least size, the greatest size and the step that one axis accepts, around a size that is known to work."""

from bisect import bisect_left
from collections.abc import Callable

from reportgen.core.record.ports import Dimension

_LONGEST_STEP = 128
_MULTIPLE_OF_STRIDES = 1024


def find_limits(objector: Callable[[int], str | None], size: int, likely: Dimension) -> Dimension:
    """`objector` names the node that refuses a size. `likely` is tried first, since height and width tend to agree."""

    def accepts(candidate: int) -> bool:
        return candidate > 0 and objector(candidate) is None

    def steps_by(step: int) -> bool:
        return all(accepts(other) for other in (size + step, size - step) if other > size // 2)

    step, high = 1, None
    if any(map(accepts, (4 * size, 8 * size, size + _MULTIPLE_OF_STRIDES))):
        # Skip connections and unrolled steps make some networks take only multiples.
        steps = (step for step in range(1, _LONGEST_STEP + 1) if size % step == 0 or step.bit_count() == 1)
        step = next(filter(steps_by, steps), size)
    else:
        high = size + bisect_left(range(size + 1, 4 * size), True, key=lambda candidate: not accepts(candidate))
    low = likely.min
    if not (low <= size and accepts(low) and not accepts(low - step)):
        smaller = range(size % step or step, size, step)
        low = smaller.start + step * bisect_left(smaller, True, key=accepts)
    refused = high + 1 if high else low - step
    return Dimension(low, high, step, objector(refused) if refused > 0 else None)
