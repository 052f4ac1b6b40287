"""Pair the items of two sequences."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

# SequenceMatcher is quadratic at best, so long runs are matched a window at a time.
_WINDOW = 400


def match_in_any_order(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Equal ones first. The rest pair off in order."""
    free: dict[Hashable, list[int]] = {}
    for at, item in reversed(list(enumerate(new))):
        free.setdefault(item, []).append(at)
    pairs = {at: free[item].pop() for at, item in enumerate(old) if free.get(item)}
    rest = sorted(at for left in free.values() for at in left)
    return [*pairs.items(), *zip((at for at in range(len(old)) if at not in pairs), rest, strict=False)]


def _align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Positions of equal items, in order."""
    pairs: list[tuple[int, int]] = []
    a = b = 0
    while a < len(old) and b < len(new):
        if old[a] == new[b]:
            pairs.append((a, b))
            a, b = a + 1, b + 1
            continue
        matcher = SequenceMatcher(None, old[a : a + _WINDOW], new[b : b + _WINDOW], autojunk=False)
        found = [
            (a + block.a + at, b + block.b + at) for block in matcher.get_matching_blocks() for at in range(block.size)
        ]
        pairs += found
        if a + _WINDOW >= len(old) and b + _WINDOW >= len(new):
            break
        a, b = (found[-1][0] + 1, found[-1][1] + 1) if found else (a + _WINDOW, b + _WINDOW)
    return pairs


def align_in_tiers(
    old: Sequence[Sequence[Hashable]], new: Sequence[Sequence[Hashable]], tier: int = 0
) -> list[tuple[int, int]]:
    """Each item has keys from strict to loose. A tier fills the gaps left by stricter ones. None is no key."""
    if not old or not new or tier == len(old[0]):
        return []
    places = [[at for at, keys in enumerate(side) if keys[tier] is not None] for side in (old, new)]
    found = _align([old[at][tier] for at in places[0]], [new[at][tier] for at in places[1]])
    pairs: list[tuple[int, int]] = []
    a = b = 0
    for next_a, next_b in (*((places[0][x], places[1][y]) for x, y in found), (len(old), len(new))):
        pairs += ((a + x, b + y) for x, y in align_in_tiers(old[a:next_a], new[b:next_b], tier + 1))
        pairs.append((next_a, next_b))
        a, b = next_a + 1, next_b + 1
    return pairs[:-1]
