"""The digest and statistics of each variable, from the graph's checkpoint."""

from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reportgen import limits
from reportgen.core.digest import digest_of
from reportgen.core.extent import CHUNK_BYTES
from reportgen.core.model import Finding, Model, RestoredTable, Tensor, Weights
from reportgen.core.text import decode_name, plural, some_of
from reportgen.core.topology import Wiring, reach
from reportgen.core.weights import joined_texts, summarize
from reportgen.formats.graphdef.read.graphs import Body
from reportgen.formats.graphdef.read.private_api import Checkpoint, OpError

UNREAD = "the values of its variables"
_RESTORES = ("RestoreV2", "RestoreSlice", "Restore")
_ASSIGNS = ("Assign", "AssignVariableOp")
# These hold the names of Python objects, which decide no result.
_NAMES_ONLY = (b"_CHECKPOINTABLE_OBJECT_GRAPH", b"OBJECT_CONFIG_JSON")


class _Entry(NamedTuple):
    key: bytes
    part: bytes
    """Which slice of it, as in "10 4 0,5:-". Empty for the whole."""


def attach_variables(model: Model, bodies: Sequence[Body], prefix: Path) -> int:
    """Gives variables their `weights`, and returns how many bytes those are."""
    variables = {tensor.storage: tensor for tensor in bodies[0].graph.tensors if tensor.kind == "variable"}
    restored = {(graph, at): found for graph, body in enumerate(bodies) for at, found in _restored(body)}
    entries = {storage: entry for entry, storage in reversed(restored.values()) if storage in variables}
    # Such as the contents of a mutable table.
    others = {entry for entry, _ in restored.values() if not entry.key.endswith(_NAMES_ONLY)}.difference(
        entries.values()
    )
    try:
        with chdir(prefix.parent):  # TensorFlow takes the path as a pattern, so a folder such as run[1] must stay out
            checkpoint = Checkpoint(Path(prefix.name))
            by_name = (
                {}
                if restored
                else {storage: _Entry(tensor.name.encode(), b"") for storage, tensor in variables.items()}
            )
            weights = {
                storage: _read(checkpoint, entry)
                for storage, entry in (by_name | entries).items()
                if entry.key in checkpoint
            }
            others = {entry for entry in others if entry.key in checkpoint}
            tables = {entry: _table(checkpoint, entry.key) for entry in others if entry.key.endswith(b"-keys")}
            extras = [_read(checkpoint, entry) for entry in others if not entry.key.endswith((b"-keys", b"-values"))]
    except (OpError, RuntimeError, ValueError, IndexError):
        message = "TensorFlow cannot read the checkpoint with the variables' values. It may be cut short."
        model.findings.append(Finding("variables-damaged", "warning", message))
        model.unread.append(UNREAD)
        return 0
    weights = {
        storage: found for storage, found in weights.items() if found is None or _fits(found, variables[storage])
    }
    model.restored_tables = {place: tables[entry] for place, (entry, _) in restored.items() if entry in tables}
    model.other_values += (found.digest for found in extras if found and found.digest)
    for graph in model.graphs:
        for tensor in graph.tensors:
            if tensor.storage in weights:
                tensor.weights = weights[tensor.storage]
    if absent := [decode_name(entry.key) for storage, entry in entries.items() if storage not in weights]:
        named = f"{plural(len(absent), 'variable')}: {some_of(sorted(absent), 3)}"
        message = f"The checkpoint gives no value of the right size for {named}."
        model.findings.append(Finding("variables-incomplete", "info", message))
    if absent or None in weights.values():  # TensorFlow restores more than its reader gives
        model.unread.append(UNREAD)
    return sum(found.stored_bytes for found in weights.values() if found)


def _fits(weights: Weights, variable: Tensor) -> bool:
    """The checkpoint of a wider or narrower network has the same keys."""
    return variable.bytes in (None, weights.stored_bytes)


def _restored(body: Body) -> Iterator[tuple[int, tuple[_Entry, int | None]]]:
    """Each tensor that a saver reads: its entry, and the `storage` of its variable. Names need not match."""
    restores = [node for node in body.graph.nodes if node.op in _RESTORES and len(node.inputs) > 1]
    wiring = Wiring(body.graph) if restores else None
    for node in restores:
        assert wiring
        keys, parts = [*(_texts(body, tensor) for tensor in node.inputs[1:3]), ()][:2]
        for output, key, part in zip(node.outputs, keys, parts or [b""], strict=False):
            target = _assigned_to(wiring, output)
            yield output, (_Entry(key, part), target.storage if target else None)


def _texts(body: Body, tensor: int) -> Sequence[bytes]:
    source = body.sources[tensor]
    if source is None:
        return ()
    texts, shape = body.kinds[source[0]].texts, body.graph.tensors[tensor].shape
    # A list may leave out the repeats of its last value.
    count = min(shape[0] or 0, limits.OPERANDS) if shape else 1
    return [*texts, *[texts[-1] if texts else b""] * (count - len(texts))]


def _assigned_to(wiring: Wiring, tensor: int) -> Tensor | None:
    def copies(source: int) -> Iterator[int]:
        for node in (wiring.nodes[index] for index in wiring.consumers[source]):
            yield from node.outputs if node.op == "Identity" else ()

    for copy in reach([tensor], copies):
        for node in (wiring.nodes[index] for index in wiring.consumers[copy]):
            if node.op in _ASSIGNS:
                return wiring.tensors[node.inputs[0]]
    return None


def _table(checkpoint: Checkpoint, key: bytes) -> RestoredTable:
    """A mutable table is saved in no fixed order."""
    keys, values = checkpoint.value(key), checkpoint.value(key.removesuffix(b"keys") + b"values")
    whole = digest_of(sorted(zip(keys.tolist(), values.tolist(), strict=True)))
    return RestoredTable(whole, digest_of(sorted(keys.tolist())) if values.dtype.kind == "f" else whole)


def _read(checkpoint: Checkpoint, entry: _Entry) -> Weights | None:
    if (value := checkpoint.value(entry.key)) is None:
        return None
    if entry.part:
        spans = (span.split(b",") for span in entry.part.split()[-1].split(b":"))
        value = value[
            tuple(slice(int(span[0]), sum(map(int, span))) if len(span) == 2 else slice(None) for span in spans)
        ]
    if isinstance(value, bytes) or value.dtype == object:
        return summarize([joined_texts([value] if isinstance(value, bytes) else value.ravel())], "string")
    raw = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    chunks = (raw[start : start + CHUNK_BYTES].tobytes() for start in range(0, len(raw), CHUNK_BYTES))
    return summarize(chunks, value.dtype.name)
