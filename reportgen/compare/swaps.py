"""Outputs that now give what another gave."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from reportgen.compare.sides import Side, port_name
from reportgen.core.model import OutputPrint
from reportgen.core.record.changes import Change
from reportgen.core.record.report import Report
from reportgen.core.text import some_of


class _Output(NamedTuple):
    name: str
    was: OutputPrint
    now: OutputPrint


def swapped_outputs(side: Side, old: Report, new: Report) -> Iterator[Change]:
    """Told by their weights. After retraining, by their layers, or else by what those are called."""
    changed = [output for output in _outputs(side, old, new) if output.was.values != output.now.values]
    subject = f"{side.title}s traded places"
    if moved := _moved(changed, lambda one: one.values) or _moved(changed, lambda one: one.structure):
        yield Change("outputs-swapped", True, f"{subject}: {some_of(moved)}.")
        return
    successors = _by_names(changed)
    moved = [f"{now} gives what {was} gave" for was, now in successors.items() if now != was and now in successors]
    if moved:
        yield Change("outputs-swapped", True, f"{subject}, going by the names of their layers: {some_of(moved)}.")
    elif unsure := _look_alikes([output for output in changed if output.name not in successors]):
        message = f"{side.title}s {some_of(unsure)} have the same layers and new weights, so a swap would not show."
        yield Change("outputs-alike", False, message)


def _outputs(side: Side, old: Report, new: Report) -> Iterator[_Output]:
    if old.fingerprint and new.fingerprint:
        for at, other in side.pairs.items():
            was = old.fingerprint.outputs.get(f"{side.graphs[0]}:{side.old[at].index}")
            now = new.fingerprint.outputs.get(f"{side.graphs[1]}:{side.new[other].index}")
            if was and now:
                yield _Output(port_name(side.old[at]), was, now)


def _moved(outputs: Sequence[_Output], mark: Callable[[OutputPrint], Hashable]) -> list[str]:
    changed = [(name, mark(was), mark(now)) for name, was, now in outputs if mark(was) != mark(now)]
    gave = {was: name for name, was, _ in changed}
    return [f"{name} gives what {gave[now]} gave" for name, _, now in changed if now in gave]


def _by_names(outputs: Sequence[_Output]) -> dict[str, str]:
    """For each output whose words all went to one output, that one."""
    holders: dict[str, set[str]] = {}
    for output in outputs:
        for word in output.now.words:
            holders.setdefault(word, set()).add(output.name)
    found = {name: {holder for word in was.words for holder in holders.get(word, ())} for name, was, _ in outputs}
    return {name: names.pop() for name, names in found.items() if len(names) == 1}


def _look_alikes(outputs: Sequence[_Output]) -> list[str]:
    groups: dict[str, dict[str, str]] = {}
    for name, _, now in outputs:
        groups.setdefault(now.structure, {})[now.values] = name
    return [name for group in groups.values() if len(group) > 1 for name in group.values()]
