"""The lookup tables that given nodes read, in the main graph or in functions, and the nodes that fill them."""

import re
from collections.abc import Iterable

from reportgen.core.model import Node
from reportgen.formats.graphdef.flow import Flow

FILLING_OPS = r"InitializeTable\w*|LookupTableImport(V2)?"
_TABLE_OPS = ("HashTable", "HashTableV2")


def tables_to_fill(flow: Flow, needed: set[int]) -> tuple[list[str], list[str]]:
    """The names of the tables, and of the nodes to run once."""
    tables = [node for node in _run_by(flow, needed) if node.op in _TABLE_OPS]
    if not tables:
        return [], []
    candidates = (index for index, node in enumerate(flow.nodes) if node.calls or re.fullmatch(FILLING_OPS, node.op))
    filling = {index for index in candidates if _fills(flow, index, tables)}
    if filling and filling <= needed:  # each call fills them by itself
        return [], []
    names = dict.fromkeys(table.name for table in tables)
    return list(names), [flow.nodes[index].name for index in _grouped(flow, filling - needed)]


def _run_by(flow: Flow, nodes: Iterable[int]) -> list[Node]:
    own = sorted(nodes)
    return [
        *(flow.nodes[index] for index in own),
        *(node for graph in flow.functions_run_by(own) for node in graph.nodes),
    ]


def _fills(flow: Flow, index: int, tables: list[Node]) -> bool:
    """It is handed a table, or opens it again by its shared name."""
    if not any(re.fullmatch(FILLING_OPS, node.op) for node in _run_by(flow, [index])):
        return False
    opened = [node for node in _run_by(flow, [index, *flow.parents[index]]) if node.op in _TABLE_OPS]
    return any(
        node is table or (node.shares is not None and node.shares == table.shares)
        for node in opened
        for table in tables
    )


def _grouped(flow: Flow, filling: set[int]) -> list[int]:
    """The one node that waits for them all, if there is one."""
    groups = {waiter for index in filling for waiter in flow.waiters.get(index, ()) if flow.op(waiter) == "NoOp"}
    whole = [group for group in sorted(groups) if filling.issubset(flow.nodes[group].control_inputs)]
    return whole[:1] or sorted(filling)
