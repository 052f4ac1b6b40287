"""Graphs that are only their wiring and their names."""

from reportgen.core.model import Graph, Node, Tensor


def wired(sources, names=None, ops=None):
    """Node N reads the given tensors and makes tensor N + 1. Tensor 0 is the input, and the last one the output."""
    count = len(sources)
    tensors = [
        Tensor(f"t{at}", at, "float32", [at + 1], 4 * (at + 1), None, "intermediate" if at else "input")
        for at in range(count + 1)
    ]
    nodes = [
        Node(names[at] if names else f"n{at}", ops[at] if ops else "ADD", list(inputs), [at + 1])
        for at, inputs in enumerate(sources)
    ]
    return Graph("main", nodes, tensors, [0], [count])


def chain(names, ops):
    return wired([[at] for at in range(len(names))], names, ops)
