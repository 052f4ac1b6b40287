"""Blocks that are no fork and join: runs of layers, unrolled cells, and what a block's neighbours tell of it."""

from reportgen.architecture.ops import Op
from reportgen.architecture.recognise import as_cell, is_inverted, is_pointwise, steps_of
from reportgen.architecture.roles import MINOR, cell_type
from reportgen.architecture.units import Level, Unit, combine, regroup, unit_of

_FEWEST_STEPS = 3
_LARGEST_CELL = 40
_CELL_PIECES = ("convolution", "pooling", "join", "branches", "activation", "other")
_GATE_ROLES = MINOR | {"add", "multiply", "concat"}


def first_units(ops: list[Op]) -> list[Unit]:
    """One for each op, but one for all the steps of a recurrent cell that is unrolled."""
    units: list[Unit] = []
    done = 0
    for start, stop, steps in _unrolled(ops):
        units += map(unit_of, ops[done:start])
        cell = combine([unit_of(op) for op in ops[start:stop]], "block")
        title = cell_type([op.plain for op in cell.ops]) or "Recurrent cell"
        cell.parts, cell.layers = [], max(cell.layers // steps, 1)
        units.append(cell.named("recurrent", title, f"unrolled, {steps} steps"))
        done = stop
    return units + [unit_of(op) for op in ops[done:]]


def _unrolled(ops: list[Op]) -> list[tuple[int, int, int]]:
    """Start, stop and steps of each stretch that applies one matrix again and again, with a tanh each time."""
    uses: list[list[int]] = []
    latest: dict[int, list[int]] = {}
    for index, op in enumerate(ops):
        if op.role != "dense" or not op.weights:
            continue
        # Weights are counted at their first use.
        if op.weights not in latest or op.placed.node.parameters >= op.weights:
            latest[op.weights] = []
            uses.append(latest[op.weights])
        latest[op.weights].append(index)
    stretches: list[tuple[int, int, int]] = []
    for indices in uses:
        if len(indices) < _FEWEST_STEPS:
            continue
        start, stop, steps = indices[0], indices[-1] + 1, len(indices)
        if stretches and start < stretches[-1][1]:
            start, earlier_stop, earlier_steps = stretches.pop()
            stop, steps = max(stop, earlier_stop), max(steps, earlier_steps)
        stretches.append((start, stop, steps))
    cells: list[tuple[int, int, int]] = []
    for number, (start, stop, steps) in enumerate(stretches):
        names = [op.plain for op in ops[start:stop]]
        if names.count("tanh") >= steps - 1 and "softmax" not in names:
            limit = stretches[number + 1][0] if number + 1 < len(stretches) else len(ops)
            while stop < limit and ops[stop].role in _GATE_ROLES:
                stop += 1
            cells.append((start, stop, steps))
    return cells


def merge_chains(units: list[Unit]) -> list[Unit]:
    """Separable convolutions, and the inverted residual blocks that have no shortcut because their shape changes."""
    if not any(unit.role == "depthwise" for unit in units):
        return units
    level = Level(units)
    merged: list[Unit] = []
    index = 0
    while index < len(units):
        chain = [units[index]]
        while len(chain) < 4 and level.leads_to_next(index + len(chain) - 1):
            chain.append(units[index + len(chain)])
        block = _inverted(chain) or _separable(chain)
        merged.append(block or units[index])
        index += len(block.parts) if block else 1
    return merged


def _depthwise_to_pointwise(chain: list[Unit]) -> list[Unit]:
    """The start of the chain, if it is those two, with or without a gate between."""
    length = 3 if len(chain) > 1 and chain[1].kind == "squeeze-and-excite" else 2
    if len(chain) < length or chain[0].role != "depthwise" or chain[length - 1].role != "conv":
        return []
    return chain[:length] if is_pointwise(chain[length - 1].core) else []


def _inverted(chain: list[Unit]) -> Unit | None:
    rest = _depthwise_to_pointwise(chain[1:])
    if not rest or chain[0].role != "conv" or not is_inverted([chain[0].core, rest[0].core, rest[-1].core]):
        return None
    return _block([chain[0], *rest]).named("inverted residual", "Inverted residual", "no shortcut")


def _separable(chain: list[Unit]) -> Unit | None:
    parts = _depthwise_to_pointwise(chain)
    return _block(parts).named("convolution", "Separable conv") if parts else None


def _block(parts: list[Unit]) -> Unit:
    block = combine(parts, "block")
    block.steps = steps_of(parts)
    return block


def name_dense_runs(units: list[Unit]) -> None:
    """One layer that is joined to its own input is no dense block. Several in a row are."""
    if not any(unit.shortcut == "concat" for unit in units):
        return
    level = Level(units)
    for index in range(len(units) - 1):
        pair = units[index : index + 2]
        if all(unit.shortcut == "concat" for unit in pair) and level.leads_to_next(index):
            for unit in pair:
                unit.named("dense", "Densely connected")


def absorb_projections(units: list[Unit]) -> list[Unit]:
    """A block with two inputs gets the layers that serve only it, which the search for one fork stops short of."""
    if not any(unit.kind in ("cell", "attention") for unit in units):
        return units
    level = Level(units)
    group_of = list(range(len(units)))
    for index in reversed(range(len(units))):
        unit = units[index]
        hosts = {group_of[consumer] for consumer in level.consumers[index]}
        if len(hosts) != 1 or not level.sources[index] or unit.gives_output:
            continue
        block = units[host := hosts.pop()]
        is_piece = block.kind == "cell" and unit.kind in _CELL_PIECES and host - index < _LARGEST_CELL
        is_projection = block.kind == "attention" and unit.role == "dense" and unit.sources[0] in block.sources
        if is_piece or is_projection:
            group_of[index] = host
    return [_extended(group) for group in regroup(units, group_of)]


def _extended(group: list[Unit]) -> Unit:
    if len(group) == 1:
        return group[0]
    block = group[-1].covering(combine(group, "block"))
    return as_cell(block) if block.kind == "cell" else block
