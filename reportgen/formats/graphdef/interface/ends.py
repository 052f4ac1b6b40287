"""The nodes that someone might fetch from a graph, each with what it takes to compute it."""

import re
from dataclasses import dataclass
from functools import cached_property

from reportgen.core.ops import family
from reportgen.formats.graphdef.flow import SHAPE_OPS, Flow, bits
from reportgen.formats.graphdef.interface.heads import COPIES, through_copies
from reportgen.formats.graphdef.interface.names import is_in_cell, is_in_one_direction, named_by_hand
from reportgen.formats.graphdef.interface.predictions import PROBABILITY_OPS, find_codes, find_predictions, regroups
from reportgen.formats.graphdef.interface.training import Training

MOST_ENDS = 256
DECODERS = r"CTC\w+Decoder|(Stateless)?Multinomial|GatherTree"
DECISIONS = r"ArgM(ax|in)|TopK(V2)?"
CONTROL_CALLS = ("While", "StatelessWhile", "If", "StatelessIf")
_NEVER_RESULTS = re.compile(r"QuantizeV2|TensorArray(?!Gather|Concat)\w*|CheckNumerics|StopGradient|NoOp")
_OWN_COLLECTIONS = re.compile(r"\w*(_ops?|summaries|losses|variables|step|initializer|filepaths|iterators)|.*/.*")
_RESTACKING = frozenset({"Transpose", "ReverseSequence", "ReverseV2"})
_MOST_SPARE_CONSTANTS = 8


@dataclass(frozen=True)
class End:
    node: int
    inputs: frozenset[int]
    """Tensors."""
    layers: frozenset[int]
    weights: frozenset[int]
    after: frozenset[int]
    """The other ends that it is computed from."""


class Landmarks:
    """Sets of nodes that stand out, outside the loss and outside loops and branches."""

    def __init__(self, flow: Flow, training: Training) -> None:
        self._flow = flow
        self._training = training
        computed = flow.dynamic - flow.sources or set(range(len(flow.nodes)))
        self.fetchable = {
            index
            for index in computed - training.loss - flow.in_control_flow
            if index not in flow.machinery and flow.nodes[index].outputs
        }
        self.results = self.fetchable & flow.learned or self.fetchable
        self.tail = self.results - training.before_layers
        self.predictions = find_predictions(flow, training)
        self.codes = find_codes(flow, training) & self.results
        self.named = named_by_hand(flow, self.fetchable)

    @cached_property
    def unread(self) -> set[int]:
        flow = self._flow
        leaves = {index for index in self.fetchable if not flow.children[index]}
        leaves -= flow.waiters.keys() - flow.learned
        return {index for index in leaves if not self._is_loose_end(index)} | self._spare_constants(leaves)

    @cached_property
    def collected(self) -> set[int]:
        """Libraries keep collections too, of their own nodes or of every layer."""
        collections = self._flow.model.annotations.collections
        chosen = [names for key, names in collections.items() if not _OWN_COLLECTIONS.fullmatch(key)]
        by_name = {self._flow.nodes[index].name: index for index in self.results} if chosen else {}
        groups = [{by_name[node] for name in names if (node := name.partition(":")[0]) in by_name} for names in chosen]
        return {index for group in groups if len(group - self.tail) <= 1 for index in group}

    @cached_property
    def probabilities(self) -> set[int]:
        """A recurrent cell's gates are none."""
        flow = self._flow
        by_hand = (
            index for index in self.in_tail("(Real)?Div") if list(map(flow.op, flow.parents[index])) == ["Exp", "Sum"]
        )
        return {index for index in (*self.in_tail("|".join(PROBABILITY_OPS)), *by_hand) if not is_in_cell(flow, index)}

    def in_tail(self, pattern: str) -> set[int]:
        return self.tail.intersection(self._flow.matching(pattern))

    def candidates(self) -> list[int]:
        """The likeliest kinds first, in case there are too many."""
        flow = self._flow
        readouts = self.in_tail(f"{DECODERS}|{DECISIONS}|LogSoftmax") | self.probabilities
        wrappers = readouts | {index for index in self.unread if flow.op(index) == "Transpose"}
        wrappers.update(index for index in self.predictions.ends | self.scored if flow.op(index) == "Mul")
        wrappers.update(index for index in self.predictions.ends if flow.op(index) in ("Reshape", "Squeeze"))
        earlier = {parent for index in wrappers for parent in flow.parents[index]} & self.results
        clipped = self.in_tail("ClipByValue|Maximum") - self._training.taught
        plain = set(map(self._in_final_form, readouts)) | earlier | clipped | self.codes | self.scored | self._watched()
        plain -= self._training.errors
        plain -= self.predictions.pieces - readouts
        predicted = self.predictions.ends | self.predictions.reassembled
        kinds = (self.collected, self.unread, predicted & self.results, self.named & self.results, plain)
        found = sorted(dict.fromkeys(index for kind in kinds for index in sorted(kind)), key=self._is_early)
        return [index for index in found if index in self.unread or not self._is_plumbing(index)][:MOST_ENDS]

    @property
    def are_too_many(self) -> bool:
        """Whether `candidates` has to leave out likely ones."""
        return len((self.unread | self.predictions.ends) & self.tail) > MOST_ENDS

    def _is_early(self, index: int) -> bool:
        return index in self._training.before_layers

    def _is_plumbing(self, index: int) -> bool:
        op = self._flow.op(index)
        is_spare_step = (
            is_in_cell(self._flow, index) and not self._flow.is_frozen and index not in self._training.taught
        )
        return is_spare_step or op in CONTROL_CALLS or bool(_NEVER_RESULTS.fullmatch(op))

    def _in_final_form(self, index: int) -> int:
        """A softmax is often taken over rows, which then get their shape back."""
        following = self.results.intersection(self._flow.value_children(index)) - self._training.errors
        shaped = [child for child in following if self._flow.op(child) in ("Squeeze", "Reshape", "ExpandDims")]
        return shaped[0] if len(shaped) == 1 and not regroups(self._flow, index, shaped[0]) else index

    @cached_property
    def scored(self) -> set[int]:
        """What a metric or a distance takes up."""
        flow = self._flow
        comparing = (index for index in self._training.comparisons if flow.op(index) in ("Equal", "Sub"))
        return {parent for index in comparing for parent in flow.parents[index]} & self.results

    def _watched(self) -> set[int]:
        """What looks like a prediction, though only summaries read it."""
        flow = self._flow
        leaves = (index for index in self.tail if flow.children[index] and not flow.forward_children(index))
        return {index for index in leaves if flow.op(index) in COPIES or family(flow.op(index)) == "activation"}

    def _is_loose_end(self, leaf: int) -> bool:
        flow = self._flow
        is_condition = flow.tensors[flow.nodes[leaf].outputs[0]].dtype == "bool"
        steers = leaf not in self.results and (is_condition or leaf not in self._from_values)
        is_check = is_condition and flow.op(leaf) == "Merge"
        if (
            steers
            or is_check
            or self._is_spare_sequence(leaf)
            or flow.op(leaf) in SHAPE_OPS
            or _NEVER_RESULTS.fullmatch(flow.op(leaf))
        ):
            return leaf not in self.named
        # TensorFlow gives each variable of a loop a way out. They are results only if none is used.
        loop = self._loop_left_by(leaf)
        return loop is not None and (loop in self._used_loops or leaf not in self.results)

    def _is_spare_sequence(self, leaf: int) -> bool:
        """A recurrent layer stacks the results of all its steps, even if only its last state is trained on."""
        flow = self._flow
        if flow.op(leaf) == "ConcatV2" and not flow.is_frozen:  # of an unrolled step's two directions
            return sum(is_in_one_direction(flow, parent) for parent in flow.parents[leaf]) > 1
        stacks = (index for index in through_copies(flow, leaf, _RESTACKING) if "TensorArrayGather" in flow.op(index))
        return any(
            self._loop_left_by(way_out) in self._taught_loops for index in stacks for way_out in flow.parents[index]
        )

    @cached_property
    def _taught_loops(self) -> set[int | None]:
        return {self._loop_left_by(index) for index in self._training.taught.intersection(self._flow.matching("Exit"))}

    @cached_property
    def _from_values(self) -> set[int]:
        return self._flow.until_network(self._flow.sources)

    def _loop_left_by(self, index: int) -> int | None:
        flow = self._flow
        parent = next(iter(flow.parents[index]), index)
        if flow.op(index).endswith("Exit"):
            return next((other for other in flow.parents[parent] if flow.op(other) == "LoopCond"), parent)
        is_copy = flow.op(index) == "Identity" and index not in self.named
        return parent if is_copy and flow.op(parent) in CONTROL_CALLS else None

    @cached_property
    def _used_loops(self) -> set[int | None]:
        flow = self._flow
        functional = flow.matching("|".join(CONTROL_CALLS))
        ways_out = [*flow.matching("(Ref)?Exit"), *(child for index in functional for child in flow.children[index])]
        return {self._loop_left_by(index) for index in ways_out if flow.forward_children(index)}

    def _spare_constants(self, leaves: set[int]) -> set[int]:
        """Freezing drops all that is unread, so a constant that is left was asked for, unless a tool left many."""
        flow = self._flow
        if not flow.is_frozen or not leaves:
            return set()
        spare = [index for index in flow.matching("Const") if not flow.children[index] and index not in flow.waiters]
        return named_by_hand(flow, spare) if len(spare) <= _MOST_SPARE_CONSTANTS else set()


def describe_ends(flow: Flow, training: Training, nodes: list[int], points: set[int]) -> list[End]:
    served = flow.served_by(nodes, points)
    inputs = _by_end(len(nodes), {tensor: readers_mask(flow, tensor, served) for tensor in points})
    layers = _by_end(len(nodes), {layer: served.get(layer, 0) for layer in training.layers})
    after = _by_end(len(nodes), {node: served[node] for node in nodes})
    return [
        End(
            node,
            inputs[at] | points.intersection(flow.nodes[node].outputs),
            layers[at],
            training.weights.used_by(layers[at]),
            after[at] - {node},
        )
        for at, node in enumerate(nodes)
    ]


def readers_mask(flow: Flow, tensor: int, served: dict[int, int]) -> int:
    mask = 0
    for index in flow.consumers[tensor]:
        mask |= served.get(index, 0)
    return mask


def _by_end(count: int, masks: dict[int, int]) -> list[frozenset[int]]:
    groups: dict[int, list[int]] = {}
    for item, mask in masks.items():
        groups.setdefault(mask, []).append(item)
    members: list[list[int]] = [[] for _ in range(count)]
    for mask, items in groups.items():
        for bit in bits(mask):
            members[bit] += items
    return [frozenset(items) for items in members]


def results_of(flow: Flow, index: int) -> list[int]:
    """A node's outputs, without the statistics that some ops add."""
    node = flow.nodes[index]
    if node.op.startswith("CTC") and node.op.endswith("Decoder"):
        return node.outputs[:-1]
    has_statistics = family(node.op) in ("normalization", "quantization") or node.op.endswith("Merge")
    return node.outputs[:1] if has_statistics else node.outputs
