"""A graph is code. This refuses one that would call Python, or touch a file other than its checkpoint and assets."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from reportgen.core.text import shorten
from reportgen.errors import ModelError
from reportgen.formats.graphdef.execute.harmless import only_computes
from reportgen.formats.graphdef.read.kinds import CALL_OPS
from reportgen.formats.graphdef.read.private_api import op_definition
from reportgen.formats.graphdef.read.runtime import DataType

# The position of the operand that holds the path.
_FILE_READERS = {
    "Restore": 0,
    "RestoreV2": 0,
    "RestoreSlice": 0,
    "ReadFile": 0,
    "InitializeTableFromTextFile": 1,
    "InitializeTableFromTextFileV2": 1,
}
_CONSOLES = (b"", b"stdout", b"stderr", b"log(info)", b"log(warning)", b"log(error)")
_RESOURCE = DataType.Value("DT_RESOURCE")
_LONGEST_COPY_CHAIN = 16

_Library = dict[str, Any]
_Call = tuple[str, frozenset[str]]
"""A function, and those of its arguments that hold the path of one of the model's own files."""


class Unsafe(ModelError):
    """Running the graph would do more than compute."""


def check_graph(
    graph_def: Any, fetches: Iterable[str], fed: Collection[str] = (), own_files: Collection[str] = ()
) -> set[str]:
    """Raises Unsafe unless all that `fetches` need only computes. Returns the functions that it may call.

    `own_files` are tensors that the caller feeds with the paths of the model's checkpoint and assets.
    """
    library, main = _by_name(graph_def.library), _Body(graph_def.node, own_files)
    main.trust_variables(library)
    needed = main.needed_for(fetches, {*map(_tensor, fed), *main.own_files})
    return _check_calls(library, main.check(needed, library))


def _check_calls(library: _Library, calls: Iterable[_Call]) -> set[str]:
    pending, checked = list(calls), set()
    while pending:
        if (call := pending.pop()) in checked:
            continue
        checked.add(call)
        name, own_files = call
        if name not in library or op_definition(name):
            raise Unsafe(
                f"It calls '{shorten(name, 80)}', which is no function of its own, so reportgen does not run it."
            )
        nodes = library[name].node_def
        pending += _Body(nodes, own_files).check(nodes, library)
        pending += [(other, frozenset()) for other in _stand_ins(library, name)]
    return {name for name, _ in checked}


def _by_name(library: Any) -> _Library:
    functions = {function.signature.name: function for function in library.function}
    if any(function != functions[function.signature.name] for function in library.function):
        raise Unsafe("Several of its functions share a name, so it is not clear what would run.")
    return functions


def _stand_ins(library: _Library, name: str) -> list[str]:
    """TensorFlow's optimizer may swap a function for another that claims to do the same."""
    claim = library[name].attr.get("api_implements")
    if claim is None:
        return []
    return [other for other in library if other != name and library[other].attr.get("api_implements") == claim]


def _tensor(reference: str) -> str:
    return reference.removesuffix(":0")


def _node_name(reference: str) -> str:
    return reference.removeprefix("^").partition(":")[0]


class _Body:
    """The nodes of a graph or of a function."""

    def __init__(self, nodes: Collection[Any], own_files: Iterable[str]) -> None:
        self.nodes = {node.name: node for node in nodes}
        self.own_files = set(map(_tensor, own_files))
        self._own_variables: set[str] = set()
        if len(self.nodes) < len(nodes):
            raise Unsafe("Several of its nodes share a name, so it is not clear what would run.")

    def needed_for(self, fetches: Iterable[str], fed: Collection[str]) -> list[Any]:
        pending, needed = list(fetches), {}
        while pending:
            reference = pending.pop()
            name = _node_name(reference)
            if _tensor(reference) not in fed and name not in needed and name in self.nodes:
                needed[name] = self.nodes[name]
                pending += needed[name].input
        return list(needed.values())

    def trust_variables(self, library: _Library) -> None:
        """TensorFlow 2 keeps an asset's path in a variable. It counts if nothing else can be written there."""
        if not self.own_files:
            return
        everywhere = [*self.nodes.values(), *(node for function in library.values() for node in function.node_def)]
        handles = Counter(_variable(node) for node in everywhere if node.op == "VarHandleOp")
        assigned: set[str] = set()
        exposed: set[str] = set()
        for node in self.nodes.values():
            if node.op == "AssignVariableOp" and self._is_own_file(node, 1):
                assigned.add(_node_name(node.input[0]))
            elif node.op not in ("ReadVariableOp", "VarIsInitializedOp"):
                exposed.update(_node_name(name) for name in node.input if not name.startswith("^"))
        for name in (assigned - exposed).intersection(self.nodes):
            if self.nodes[name].op == "VarHandleOp" and handles[_variable(self.nodes[name])] == 1:
                self._own_variables.add(name)

    def check(self, nodes: Iterable[Any], library: _Library) -> list[_Call]:
        """Returns the calls that these nodes make."""
        calls: list[_Call] = []
        for node in nodes:
            if node.op in library:
                calls.append((node.op, self._own_arguments(node, library[node.op])))
            elif offence := self._offence(node):
                culprit = f"'{shorten(node.name, 80)}' ({shorten(node.op, 60)})"
                raise Unsafe(f"Its node {culprit} {offence}, so reportgen does not run it.")
            for name in _functions_named_in(node.attr):
                passes_operands = node.op in CALL_OPS and name in library
                calls.append((name, self._own_arguments(node, library[name]) if passes_operands else frozenset()))
        return calls

    def _offence(self, node: Any) -> str | None:
        if node.op in _FILE_READERS:
            is_own = self._is_own_file(node, _FILE_READERS[node.op])
            return None if is_own else "reads a file that is not the model's own checkpoint or asset"
        if "PyFunc" in node.op:
            return "calls Python"
        if node.op == "PrintV2":
            is_console = "output_stream" not in node.attr or node.attr["output_stream"].s in _CONSOLES
            return None if is_console else "writes a file"
        if node.op in ("Const", "HostConst", "ParseTensor") and any(a.type == _RESOURCE for a in node.attr.values()):
            return "makes up a handle"
        if op_definition(node.op) is None:
            return "is an op that TensorFlow does not define"
        return None if only_computes(node.op) else "may touch files or do more than compute"

    def _own_arguments(self, call: Any, function: Any) -> frozenset[str]:
        arguments = function.signature.input_arg
        if len(arguments) != sum(not reference.startswith("^") for reference in call.input):
            return frozenset()
        return frozenset(argument.name for at, argument in enumerate(arguments) if self._is_own_file(call, at))

    def _is_own_file(self, reader: Any, position: int) -> bool:
        for _ in range(_LONGEST_COPY_CHAIN):
            if position >= len(reader.input):
                return False
            reference = reader.input[position]
            if _tensor(reference) in self.own_files:
                return True
            reader, position = self.nodes.get(_node_name(reference)), 0
            if reader is None or reader.op not in ("Identity", "ReadVariableOp"):
                return False
            if reader.op == "ReadVariableOp":
                return not self._own_variables.isdisjoint(map(_tensor, reader.input[:1]))
        return False


def _variable(handle: Any) -> bytes:
    shared_name: bytes = handle.attr["shared_name"].s if "shared_name" in handle.attr else b""
    return shared_name or handle.name.encode()


def _functions_named_in(attributes: Any) -> Iterator[str]:
    for attribute in attributes.values():
        for function in [attribute.func] if attribute.HasField("func") else attribute.list.func:
            yield function.name
            yield from _functions_named_in(function.attr)
