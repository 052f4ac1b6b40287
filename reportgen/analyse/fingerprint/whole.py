"""The fingerprint of a model, and of each graph that it runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reportgen import limits
from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.outputs import OutputDigests
from reportgen.analyse.fingerprint.walk import GraphPrint, Walk
from reportgen.core.digest import digest_of
from reportgen.core.model import OMITTED, Fingerprint, Graph, Model, Signature, Tensor, elements, is_float
from reportgen.core.topology import Wiring, callees, postorder, reach


class Prints(NamedTuple):
    model: Fingerprint
    graphs: dict[int, str]

    def marked(self, graphs: Sequence[Graph]) -> list[Graph]:
        return [replace(graph, fingerprint=self.graphs.get(index)) for index, graph in enumerate(graphs)]


def take_prints(model: Model, labels: Labels, main_nodes: Iterable[int] | None = None) -> Prints:
    """Of the main graph, only what its ends and `main_nodes` need counts, if those are given.

    A graph's inputs and outputs must be in the order in which callers know them.
    """
    signatures = sorted(model.signatures, key=lambda signature: signature.key)
    entries: dict[int, list[Signature]] = {0: []}
    for signature in signatures:
        entries.setdefault(signature.graph, []).append(signature)
    main = Wiring(model.graphs[0])
    main_nodes = range(len(main.nodes)) if main_nodes is None else _with_needs(main, entries[0], main_nodes)
    main_callees = [call.graph for index in main_nodes for call in main.nodes[index].calls]

    wirings: dict[int, Wiring] = {}
    prints: dict[int, GraphPrint] = {}
    vocabularies = set(model.vocabularies)
    shared_count = 0
    for index in postorder(entries, lambda at: callees(model.graphs[at]) if at else main_callees):
        wirings[index] = wiring = Wiring(model.graphs[index]) if index else main
        walk = Walk(wiring, labels, prints)
        ends = [wiring.graph.inputs, wiring.graph.outputs, *_signed_ends(entries.get(index, ()))]
        prints[index] = walk.run(ends, range(len(wiring.nodes)) if index else main_nodes)
        vocabularies.update(_vocabularies(wiring, walk.numbers))
        shared_count += len(prints[index].shared)
        limits.check(shared_count, limits.SHARED_USES, "or more uses of variables and tables by its functions")

    shared: dict[int, int] = {}
    links = [[shared.setdefault(name, len(shared)) for name in prints[index].shared] for index in entries]
    places = {graph: place for place, graph in enumerate(entries)}
    keys = [(one.key, places[one.graph], sorted(one.inputs), sorted(one.outputs)) for one in signatures]
    whole = Fingerprint(
        structure=digest_of(([prints[at].structure for at in entries], links, keys, sorted(model.other_settings))),
        values=digest_of(([prints[at].values for at in entries], sorted(model.other_values))),
        outputs=dict(_outputs(wirings, entries, OutputDigests(wirings, labels, prints))),
        vocabularies=sorted(vocabularies),
        unread=model.unread,
    )
    return Prints(whole, {index: digest_of(found[:2]) for index, found in prints.items()})


def _signed_ends(signatures: Iterable[Signature]) -> list[list[int]]:
    """Each one's inputs, then its outputs."""
    sides = (side for one in signatures for side in (one.inputs, one.outputs))
    return [[side[key] for key in sorted(side)] for side in sides]


def _with_needs(main: Wiring, signatures: Sequence[Signature], nodes: Iterable[int]) -> list[int]:
    ends = [*main.graph.outputs, *(tensor for side in _signed_ends(signatures) for tensor in side)]
    return sorted(
        reach([*nodes, *main.producers_of(ends)], lambda at: main.parents[at] + main.nodes[at].control_inputs)
    )


def _outputs(
    wirings: Mapping[int, Wiring], entries: Mapping[int, list[Signature]], digests: OutputDigests
) -> Iterator[tuple[str, tuple[str, str]]]:
    for index, signatures in entries.items():
        graph, signed = wirings[index].graph, _signed_ends(signatures)
        inputs = dict.fromkeys([*(tensor for side in signed[::2] for tensor in side), *graph.inputs])
        outputs = list(dict.fromkeys([*graph.outputs, *(tensor for side in signed[1::2] for tensor in side)]))
        if len(outputs) > 1:
            given = {tensor: (f"input {position}",) * 2 for position, tensor in enumerate(inputs)}
            yield from zip((f"{index}:{at}" for at in outputs), digests.of(index, given, outputs), strict=True)


def _vocabularies(wiring: Wiring, nodes: Iterable[int]) -> Iterator[str]:
    """A list of words, with the list of as many ids that goes into the same table."""
    if not any(tensor.dtype == "string" and tensor.weights for tensor in wiring.tensors):
        return
    # The names of a tf.Example's features are compared as those.
    for node in (wiring.nodes[index] for index in nodes if "Example" not in wiring.nodes[index].op):
        operands = (wiring.origin(index) for index in node.inputs if index != OMITTED)
        lists: dict[int | None, list[Tensor]] = {}
        for tensor in filter(_may_be_words_or_ids, operands):
            lists.setdefault(elements(tensor.shape), []).append(tensor)
        for alike in lists.values():
            if any(tensor.dtype == "string" for tensor in alike):
                yield digest_of([tensor.weights.digest for tensor in alike if tensor.weights])


def _may_be_words_or_ids(tensor: Tensor) -> bool:
    """Floats that go into the same call are weights."""
    return tensor.kind == "constant" and not is_float(tensor.dtype) and (elements(tensor.shape) or 0) > 1
