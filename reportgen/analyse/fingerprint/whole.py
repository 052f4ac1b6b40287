"""The fingerprint of a model, and of each graph that it runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reportgen import limits
from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.outputs import OutputDigests, OutputWords
from reportgen.analyse.fingerprint.vocabularies import Ends, find_vocabularies
from reportgen.analyse.fingerprint.walk import GraphPrint, Walk
from reportgen.core.digest import digest_of
from reportgen.core.model import Fingerprint, Graph, Model, OutputPrint, Signature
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
    shared_count = 0
    for index in postorder(entries, lambda at: callees(model.graphs[at]) if at else main_callees):
        wirings[index] = wiring = Wiring(model.graphs[index]) if index else main
        walk = Walk(wiring, labels, prints)
        ends = [wiring.graph.inputs, wiring.graph.outputs, *_signed_ends(entries.get(index, ()))]
        prints[index] = walk.run(ends, range(len(wiring.nodes)) if index else main_nodes)
        shared_count += len(prints[index].shared)
        limits.check(shared_count, limits.SHARED_USES, "or more uses of variables and tables by its functions")

    shared: dict[int, int] = {}
    links = [[shared.setdefault(name, len(shared)) for name in prints[index].shared] for index in entries]
    places = {graph: place for place, graph in enumerate(entries)}
    keys = [(one.key, places[one.graph], sorted(one.inputs), sorted(one.outputs)) for one in signatures]
    named = [_ends(model.graphs[index], index, signed) for index, signed in entries.items()]
    other_values = [*model.other_values, *_restored_tables(model, labels, named)]
    vocabularies = {place: table.vocabulary for place, table in model.restored_tables.items()}
    whole = Fingerprint(
        structure=digest_of(([prints[at].structure for at in entries], links, keys, sorted(model.other_settings))),
        values=digest_of(([prints[at].values for at in entries], sorted(other_values))),
        outputs=dict(_outputs(wirings, entries, OutputDigests(wirings, labels, prints))),
        vocabulary_uses=find_vocabularies(model.graphs, vocabularies, labels, named),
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


def _ends(graph: Graph, index: int, signatures: Sequence[Signature]) -> Ends:
    if not signatures:
        inputs, outputs = (
            {f"{kind} {graph.tensors[at].name or position}": at for position, at in enumerate(tensors)}
            for kind, tensors in (("input", graph.inputs), ("output", graph.outputs))
        )
        return Ends(index, inputs, outputs)
    return Ends(
        index,
        {f"input {key} of {one.key}": one.inputs[key] for one in signatures for key in sorted(one.inputs)},
        {f"output {key} of {one.key}": one.outputs[key] for one in signatures for key in sorted(one.outputs)},
    )


def _restored_tables(model: Model, labels: Labels, named: Sequence[Ends]) -> Iterator[str]:
    """They belong to no tensor, so only their uses tell which is which."""
    if digests := {place: table.whole for place, table in model.restored_tables.items()}:
        yield from digests.values()
        yield digest_of(list(find_vocabularies(model.graphs, digests, labels, named).values()))


def _outputs(
    wirings: Mapping[int, Wiring], entries: Mapping[int, list[Signature]], digests: OutputDigests
) -> Iterator[tuple[str, OutputPrint]]:
    naming = OutputWords(wirings)
    for index, signatures in entries.items():
        graph, signed = wirings[index].graph, _signed_ends(signatures)
        inputs = dict.fromkeys([*(tensor for side in signed[::2] for tensor in side), *graph.inputs])
        outputs = list(dict.fromkeys([*graph.outputs, *(tensor for side in signed[1::2] for tensor in side)]))
        if len(outputs) < 2:
            continue
        given = {tensor: (f"input {position}",) * 2 for position, tensor in enumerate(inputs)}
        found = dict(zip(outputs, digests.of(index, given, outputs), strict=True))
        words = naming.own_words(index, found)
        yield from ((f"{index}:{at}", OutputPrint(*found[at], words.get(at, []))) for at in outputs)
