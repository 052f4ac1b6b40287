"""The tensors of the reference that could be a tensor's partner, by structure alone."""

from collections.abc import Mapping, Set

from reportgen.execute.layers.runs import Run, Sides
from reportgen.execute.layers.structure import Span


class Alike:
    def __init__(self, sides: Sides, run: Run, pairs: Mapping[int, int], taken: Set[int]) -> None:
        """It sees `pairs` and `taken`, their partners, grow."""
        self._model, self._reference, self._run = sides.model, sides.reference, run
        self._pairs, self._taken = pairs, taken

    def twins(self, tensor: int) -> list[int]:
        """The same op on the partners of its operands."""
        model, reference, node = self._model, self._reference, self._model.producer(tensor)
        operands = [self._pairs.get(operand, -1) for operand in model.operands(tensor)]
        if node is None or not operands or -1 in operands:
            return []
        rarest = min(operands, key=lambda one: len(reference.wiring.consumers[one]))
        return [
            partner
            for partner in dict.fromkeys(reference.results_of(rarest))
            if partner not in self._taken
            and (theirs := reference.producer(partner)) is not None
            and (theirs.op, reference.position(partner)) == (node.op, model.position(tensor))
            and sorted(reference.operands(partner)) == sorted(operands)
            and partner in self._run.reference
            and self._run.reference[partner].shape == self._run.model[tensor].shape
            and self.are_both_whole(tensor, partner)
        ]

    def counterparts(self, tensor: int) -> list[int]:
        """The same kind of op at the same distance from the same pairs, with all that the model has fused into it."""
        span = self._model.span(tensor, self._pairs)
        if span is None or not span.starts:
            return []
        for starts in [span.starts, *({start} for start in self._model.folded_into(tensor) if start in self._pairs)]:
            if found := self._following(tensor, span, frozenset(self._pairs[start] for start in starts)):
                return found
        return []

    def _following(self, tensor: int, span: Span, starts: frozenset[int]) -> list[int]:
        model, reference = self._model, self._reference
        last = max(starts, key=reference.place.__getitem__)
        found: dict[int, bool] = {}
        for other in reference.after(last, self._taken):
            if reference.kind(other) == model.kind(tensor) and reference.position(other) == model.position(tensor):
                end, theirs = reference.fused_end(other, model, tensor), reference.span(other, self._taken)
                is_free = self._taken.isdisjoint((other, end)) and self._have_one_size(tensor, end)
                if is_free and theirs and theirs.weighted == span.weighted and self.are_both_whole(tensor, end):
                    found[end] = theirs.starts == starts
        # The other starts may differ where a converter has merged ops that did the same.
        return [end for end, has_same_starts in found.items() if has_same_starts] or list(found)

    def are_both_whole(self, tensor: int, partner: int) -> bool:
        """Neither is only a part of what the other has fused."""
        model, reference = self._model, self._reference
        return (tensor, partner) == (
            model.fused_end(tensor, reference, partner),
            reference.fused_end(partner, model, tensor),
        )

    def _have_one_size(self, tensor: int, partner: int) -> bool:
        return partner in self._run.reference and self._run.reference[partner].size == self._run.model[tensor].size
