"""What must hold of any architecture and of its picture."""

import re
from graphlib import TopologicalSorter
from itertools import combinations, pairwise
from xml.etree import ElementTree

from reportgen.core.topology import Wiring

SVG = "{http://www.w3.org/2000/svg}"


def members(instance):
    return {(graph, node) for graph, first, last in instance.nodes for node in range(first, last + 1)}


def every_block(blocks):
    for block in blocks:
        yield block
        for instance in block.instances:
            yield from every_block(instance.blocks)


def outline(architecture):
    return [(block.label, block.repeats) for block in architecture.blocks]


def check_blocks(report, architecture):
    ids = [block.id for block in every_block(architecture.blocks)]
    assert len(ids) == len(set(ids))
    known = {end.id for end in architecture.inputs}
    for block in architecture.blocks:
        assert known.issuperset(block.sources)
        known.add(block.id)
    wirings = [Wiring(graph) for graph in report.graphs]
    _check_level(wirings, architecture.blocks, None)


def _check_level(wirings, blocks, outer):
    owner = {}
    for block in blocks:
        assert block.label
        assert block.repeats == len(block.instances)
        for number, instance in enumerate(block.instances):
            own = members(instance)
            assert own.isdisjoint(owner)
            assert outer is None or own <= outer
            owner |= dict.fromkeys(own, (block.id, number))
            if instance.blocks:
                _check_level(wirings, instance.blocks, own)
    for graph in {graph for graph, _ in owner}:
        _check_collapses(wirings[graph], graph, owner, outer)


def _check_collapses(wiring, graph, owner, outer):
    """With each instance as one node, sorting fails if there is a cycle."""
    running = {index for index, node in enumerate(wiring.nodes) if node.part == "model" and node.op != "NextIteration"}
    if outer is not None:
        running = {index for index in running if (graph, index) in outer}
    sorter = TopologicalSorter()
    for index in running:
        own = owner.get((graph, index), index)
        parents = {owner.get((graph, parent), parent) for parent in wiring.parents[index] if parent in running}
        sorter.add(own, *(parents - {own}))
    sorter.prepare()


def boxes(svg):
    """Left, top, right and bottom, by id."""
    found = {}
    for group in ElementTree.fromstring(svg).iter(f"{SVG}g"):
        if name := group.get("data-block") or group.get("data-end"):
            left, top = map(int, re.findall(r"-?\d+", group.get("transform")))
            frame = group.find(f"{SVG}rect")
            found[name] = (left, top, left + int(frame.get("width")), top + int(frame.get("height")))
    return found


def _overlap(one, other):
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def check_picture(architecture, svg):
    root = ElementTree.fromstring(svg)
    width, height = int(root.get("width")), int(root.get("height"))
    assert width <= 1200
    assert height <= 700
    assert min(int(size) for size in re.findall(r'font-size="(\d+)"', svg)) >= 12
    placed = boxes(svg)
    items = [*architecture.inputs, *architecture.blocks, *architecture.outputs]
    assert set(placed) == {item.id for item in items}
    assert all(box[0] >= 0 and box[1] >= 0 and box[2] <= width and box[3] <= height for box in placed.values())
    assert not any(_overlap(one, other) for one, other in combinations(placed.values(), 2))
    edges = {(g.get("data-from"), g.get("data-to")): g[0].get("d") for g in root.iter(f"{SVG}g") if g.get("data-to")}
    assert set(edges) == {(source, item.id) for item in items for source in item.sources}
    for path in edges.values():
        points = [(int(x), int(y)) for x, y in re.findall(r"(-?\d+) (-?\d+)", path)]
        for (x0, y0), (x1, y1) in pairwise(points):
            stretch = (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
            assert not any(_overlap(stretch, box) for box in placed.values())
