"""Find where the data forks and soon joins again, innermost first, and make each such region one unit."""

from reportgen.architecture.ops import Op
from reportgen.architecture.recognise import recognise
from reportgen.architecture.units import Unit

_WIDEST_SEARCH = 400
_NARROWEST_SEARCH = 40
# The units looked at over all joins. It keeps a huge graph of long skips linear.
_SEARCH_ALLOWANCE = 1_000_000
_LONGEST_FORMULA = 16
_DEEPEST_NESTING = 40


def reduce_regions(inputs: list[Unit], units: list[Unit]) -> list[Unit]:
    total_layers = sum(unit.layers for unit in units)
    joins = sum(len(unit.sources) > 1 for unit in units)
    span = max(_NARROWEST_SEARCH, min(_WIDEST_SEARCH, _SEARCH_ALLOWANCE // max(joins, 1)))
    stack = list(inputs)
    for unit in units:
        stack.append(unit)
        if len(unit.sources) > 1 and unit.form == "layer" and (fork := _find_fork(stack, span)) is not None:
            _reduce(stack, _widened(stack, fork), total_layers)
    return stack[len(inputs) :]


def _find_fork(stack: list[Unit], span: int) -> int | None:
    """The nearest unit that feeds several branches of the last one, and that no branch comes before."""
    branches = {op: 1 << number for number, op in enumerate(stack[-1].sources[:span])}
    unseen = set(stack[-1].sources)
    for position in range(len(stack) - 2, max(len(stack) - 2 - span, -1), -1):
        unit = stack[position]
        fed = 0
        for op in unit.exits:
            fed |= branches.get(op, 0)
            unseen.discard(op)
        if fed.bit_count() > 1 and not unseen:
            return position
        for op in unit.sources:
            branches[op] = branches.get(op, 0) | fed
    return None


def _widened(stack: list[Unit], fork: int) -> int:
    """A formula starts at the one value that it is all computed from, though a norm forks again at its mean."""
    read = set(stack[-1].sources)
    for position in range(len(stack) - 2, max(len(stack) - 2 - _LONGEST_FORMULA, -1), -1):
        unit = stack[position]
        if position <= fork and read.issubset(unit.exits):
            return position
        if unit.layers:
            break
        read.difference_update(unit.exits)
        read.update(unit.sources)
    return fork


def _reduce(stack: list[Unit], fork: int, total_layers: int) -> None:
    inside, aside = _separate(stack[fork + 1 :])
    if aside and (_leaks(stack[fork], aside, inside) or not _can_come_first(aside, inside)):
        return
    if max(unit.nesting for unit in inside) < _DEEPEST_NESTING and (region := recognise(inside, total_layers)):
        region.nesting += 1
        stack[fork + 1 :] = [*aside, region]


def _separate(units: list[Unit]) -> tuple[list[Unit], list[Unit]]:
    """Those that serve only the last unit, and those that others need too, such as an attention mask."""
    inside, aside = [units[-1]], []
    within: set[Op] = set(units[-1].ops)
    for unit in reversed(units[:-1]):
        is_private = all(within.issuperset(op.consumers) for op in unit.exits)
        if is_private and unit.role != "input" and any(op.consumers for op in unit.exits):
            inside.append(unit)
            within.update(unit.ops)
        else:
            aside.append(unit)
    return inside[::-1], aside[::-1]


def _leaks(fork: Unit, aside: list[Unit], inside: list[Unit]) -> bool:
    """Whether a path from the fork to the join passes a unit that others use too."""
    downstream = set(fork.exits)
    for unit in aside:
        if not downstream.isdisjoint(unit.sources):
            downstream.update(unit.exits)
    downstream.difference_update(fork.exits)
    return any(not downstream.isdisjoint(unit.sources) for unit in inside)


def _can_come_first(aside: list[Unit], inside: list[Unit]) -> bool:
    later = {op for unit in inside for op in unit.ops}
    feeds_join = not {op for unit in aside for op in unit.exits if op.role != "input"}.isdisjoint(inside[-1].sources)
    return not feeds_join and all(later.isdisjoint(op.waits) for unit in aside for op in unit.ops)
