"""Pair the items of two sequences."""

from collections.abc import Hashable, Sequence

# Matching is quadratic, so long runs are matched a window at a time.
_WINDOW = 2000


def match_in_any_order(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Equal ones first. The rest pair off in order."""
    free: dict[Hashable, list[int]] = {}
    for at, item in reversed(list(enumerate(new))):
        free.setdefault(item, []).append(at)
    pairs = {at: free[item].pop() for at, item in enumerate(old) if free.get(item)}
    rest = sorted(at for left in free.values() for at in left)
    return [*pairs.items(), *zip((at for at in range(len(old)) if at not in pairs), rest, strict=False)]


def _longest_common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """A longest common subsequence, matched as early as can be. Each row of the usual table is one integer.

    difflib takes cubic time where the same layers repeat.
    """
    places: dict[Hashable, int] = {}
    for bit, item in enumerate(reversed(new)):
        places[item] = places.get(item, 0) | 1 << bit
    # A bit is set where that item of `new` adds nothing to what the rest of it has in common with the rest of `old`.
    every = (1 << len(new)) - 1
    rows = [every]
    for item in reversed(old):
        matched = rows[-1] & places.get(item, 0)
        rows.append(((rows[-1] + matched) | (rows[-1] - matched)) & every)
    rows.reverse()

    pairs = []
    a = b = 0
    while a < len(old) and b < len(new):
        if old[a] == new[b]:
            pairs.append((a, b))
            a, b = a + 1, b + 1
        elif rows[a] & 1 << (len(new) - 1 - b):
            b += 1
        else:
            a += 1
    return pairs


def _align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Positions of equal items, in order."""
    pairs: list[tuple[int, int]] = []
    a = b = 0
    while a < len(old) and b < len(new):
        found = _longest_common(old[a : a + 2 * _WINDOW], new[b : b + 2 * _WINDOW])
        is_last = a + 2 * _WINDOW >= len(old) and b + 2 * _WINDOW >= len(new)
        # Matches near the far edge may be owed to the edge, so they are made again.
        kept = found if is_last else [pair for pair in found if min(pair) < _WINDOW]
        pairs += ((a + x, b + y) for x, y in kept)
        if is_last:
            break
        x, y = kept[-1] if kept else (_WINDOW - 1, _WINDOW - 1)
        if max(x, y) < _WINDOW // 2:  # nothing matches for a long way
            x = y = _WINDOW // 2
        a, b = a + x + 1, b + y + 1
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
