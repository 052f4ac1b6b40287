"""The part of a graph that some tensors need, checked by the guard and loaded into a TensorFlow session."""

import os
from collections.abc import Collection, Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any

from reportgen.core.model import is_float
from reportgen.core.source import ModelSource
from reportgen.core.text import shorten
from reportgen.core.topology import Wiring, reach
from reportgen.errors import ModelError
from reportgen.formats.graphdef.execute.guard import check_graph
from reportgen.formats.graphdef.execute.inline import Inlined
from reportgen.formats.graphdef.execute.startup import Step, initializing, restoring, restoring_by_name
from reportgen.formats.graphdef.read.kinds import VARIABLE_OPS
from reportgen.formats.graphdef.read.runtime import GraphDef, tf
from reportgen.formats.runner import Array

_WRITES_STATE = ("Assign", "ResourceScatter", "ResourceStridedSliceAssign", "LookupTableInsert", "Rng", "StatefulU")
_OF_A_CHOICE = ("bool", "int32", "int64")
_WRITES_REFERENCE = ("ScatterUpdate", "ScatterAdd", "ScatterSub", "ScatterNdUpdate", "CountUpTo")


class Session:
    def __init__(
        self, inlined: Inlined, meta_graph: Any, source: ModelSource, fed: Collection[int], wanted: Collection[int]
    ) -> None:
        """Raises ModelError for what must not or cannot be loaded, and TensorFlow's own errors."""
        self._inlined, self._wiring = inlined, Wiring(inlined.graph)
        self._folder = source.path.absolute().parent if source.path else Path.cwd()
        self._fed = {tensor: inlined.unused_name(f"fed_{tensor}") for tensor in fed}
        self._cut_off = set(self._wiring.producers_of(fed))
        needed = reach(self._wiring.producers_of(set(wanted).difference(fed)), self._requirements)
        ops = {inlined.graph.nodes[index].op for index in needed}
        ops.update(node.op for function in meta_graph.graph_def.library.function for node in function.node_def)
        self._startup = self._startup_steps(meta_graph, source, needed, ops)
        self._taps = {tensor: inlined.unused_name(f"tap_{tensor}") for tensor in self._replaceable(needed, wanted)}

        graph_def = self._graph_def(needed | self._startup_nodes(), meta_graph.graph_def)
        graph_def.node.extend(node for step in self._startup for node in step.nodes)
        _mend(graph_def)
        called = check_graph(graph_def, map(self._name, wanted))
        self._has_state = _writes_state(graph_def, {inlined.graph.nodes[index].name for index in needed}, called)
        for step in self._startup:
            called |= check_graph(graph_def, [f"^{name}" for name in step.targets], own_files=step.own_files)
        self._session = _load(graph_def, called)
        self._is_fresh = False

    def run(self, feeds: Mapping[int, Array], wanted: Collection[int], replaced: Mapping[int, Array]) -> list[Any]:
        if not self._is_fresh:
            for step in self._startup:
                self._start(step)
        self._is_fresh = not self._has_state
        given = {self._name(tensor): array for tensor, array in feeds.items()}
        given |= {f"{self._taps[tensor]}:0": array for tensor, array in replaced.items() if tensor in self._taps}
        return list(self._session.run([self._name(tensor) for tensor in wanted], given))

    def close(self) -> None:
        self._session.close()

    def _start(self, step: Step) -> None:
        # TensorFlow takes a checkpoint's path as a pattern, so the names of the folders above must stay out of it.
        paths = {
            tensor: os.path.join(".", os.path.relpath(path, self._folder)) for tensor, path in step.own_files.items()
        }
        with chdir(self._folder):
            self._session.run(step.targets, paths)

    def _requirements(self, index: int) -> list[int]:
        node = self._wiring.nodes[index]
        return self._wiring.producers_of(t for t in node.inputs if t not in self._fed) + self._waits_for(index)

    def _waits_for(self, index: int) -> list[int]:
        return [other for other in self._wiring.nodes[index].control_inputs if other not in self._cut_off]

    def _startup_steps(self, meta_graph: Any, source: ModelSource, needed: set[int], ops: set[str]) -> list[Step]:
        nodes = self._wiring.nodes
        variables = [index for index in sorted(needed) if nodes[index].op in VARIABLE_OPS]
        steps = []
        if meta_graph.saver_def.restore_op_name:
            steps += [restoring(meta_graph, source)] if variables or any("Mutable" in op for op in ops) else []
        elif variables:
            definitions = (self._inlined.definitions[index] for index in variables)
            steps.append(restoring_by_name(definitions, source, self._inlined.unused_name("restoring_by_name")))
        if any("Table" in op for op in ops) or (variables and source.content.kind == "saved_model"):
            steps.append(initializing(meta_graph, source))
        return [step for step in steps if step.targets]

    def _startup_nodes(self) -> set[int]:
        names = {name.partition(":")[0] for step in self._startup for name in (*step.targets, *step.own_files)}
        return reach((at for at, node in enumerate(self._wiring.nodes) if node.name in names), self._requirements)

    def _replaceable(self, needed: set[int], wanted: Collection[int]) -> list[int]:
        """Each gets an Identity for its readers. Feeding that leaves the tensor itself to be computed and fetched."""
        wiring = self._wiring
        readers = (index for tensor in self._fed for index in wiring.consumers[tensor])
        nodes = [wiring.nodes[index] for index in reach(readers, wiring.children.__getitem__) & needed]
        computed = {tensor for node in nodes if not node.op.startswith(("Ref", "Assign")) for tensor in node.outputs}
        return [
            tensor
            for tensor in sorted(computed.intersection(wanted).union(self._fed))
            if (is_float(wiring.tensors[tensor].dtype) or wiring.tensors[tensor].dtype in _OF_A_CHOICE)
            and wiring.consumers[tensor]
        ]

    def _name(self, tensor: int) -> str:
        if tensor in self._fed:
            return f"{self._fed[tensor]}:0"
        producer = self._wiring.producer[tensor]
        if producer is None:
            raise ModelError(f"No node produces '{shorten(self._wiring.tensors[tensor].name, 80)}'.")
        node = self._wiring.nodes[producer]
        return f"{node.name}:{node.outputs.index(tensor)}"

    def _graph_def(self, nodes: set[int], original: Any) -> Any:
        graph_def = GraphDef(versions={"producer": original.versions.producer}, library=original.library)
        for tensor, name in self._fed.items():
            attributes = {"dtype": self._type(tensor), "shape": {"shape": {"unknown_rank": True}}}
            graph_def.node.add(name=name, op="Placeholder", attr=attributes)
        for tensor, name in self._taps.items():
            graph_def.node.add(name=name, op="Identity", input=[self._name(tensor)], attr={"T": self._type(tensor)})
        for index in sorted(nodes):
            node, copy = self._wiring.nodes[index], graph_def.node.add()
            copy.CopyFrom(self._inlined.definitions[index])
            copy.name = node.name
            copy.input[:] = [self._taps.get(tensor) or self._name(tensor) for tensor in node.inputs]
            copy.input.extend(f"^{self._wiring.nodes[other].name}" for other in self._waits_for(index))
            # Stored shapes may be stale, and the nodes to share a device with may be left out.
            for attribute in ("_output_shapes", "_class"):
                copy.attr.pop(attribute, None)
            copy.device = ""
        return graph_def

    def _type(self, tensor: int) -> dict[str, int]:
        return {"type": tf.as_dtype(self._wiring.tensors[tensor].dtype).as_datatype_enum}


def _mend(graph_def: Any) -> None:
    # These import TensorFlow, which by now has been imported quietly.
    from reportgen.formats.graphdef.convert.steps import effects, weights

    weights.mend_empty_ranges(graph_def)
    if not any(node.op in VARIABLE_OPS or node.op == "TemporaryVariable" for node in graph_def.node):
        effects.mend_references(graph_def)


def _writes_state(graph_def: Any, needed: set[str], called: set[str]) -> bool:
    functions = [function for function in graph_def.library.function if function.signature.name in called]
    ops = {node.op for node in graph_def.node if node.name in needed}
    ops.update(node.op for function in functions for node in function.node_def)
    return any(op.startswith(_WRITES_STATE) or op in _WRITES_REFERENCE for op in ops)


def _load(graph_def: Any, called: set[str]) -> Any:
    """Functions that the guard did not look at are left out."""
    library = graph_def.library
    for position in reversed(range(len(library.function))):
        if library.function[position].signature.name not in called:
            del library.function[position]
    library.ClearField("gradient")
    library.ClearField("registered_gradients")
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
    # Optimizing takes longer than the runs, and would be done again for each set of tensors.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    return tf.compat.v1.Session(graph=graph, config=config)
