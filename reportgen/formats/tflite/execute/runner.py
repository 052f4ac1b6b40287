"""Run a TFLite model in the LiteRT Interpreter."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from reportgen.core.model import NodeAddress, Tensor
from reportgen.core.ports import make_ports
from reportgen.core.source import ModelSource
from reportgen.formats.refusal import Refusal
from reportgen.formats.runner import NOTHING, Array, Runner
from reportgen.formats.tflite.execute.copies import replacement_key, with_replaceable, write_with_outputs
from reportgen.formats.tflite.read.reader import read_tflite

_WITHOUT_VALUES = ("resource", "variant", "int2", "int4", "uint4")
_KEPT_INTERPRETERS = 2

_Form = tuple[bool, tuple[int, ...]]
"""Whether every tensor keeps its value, and the tensors that can be replaced."""


class TfliteRunner(Runner):
    def __init__(self, source: ModelSource, signature_key: str | None) -> None:
        self._source = source
        self._model = model = read_tflite(source.extent, source.path.parent if source.path else None)
        chosen = next((one for one in model.signatures if one.key == signature_key), None)
        signature = chosen or next((one for one in model.signatures if one.graph == 0), None)
        self._number = signature.graph if signature else 0
        graph = model.graphs[self._number]
        inputs = make_ports(graph, graph.inputs, "data", signature.inputs if signature else None)
        outputs = make_ports(graph, graph.outputs, "output", signature.outputs if signature else None)
        super().__init__(source.source, graph, inputs, outputs, signature, model.signatures)
        self.graphs = model.graphs
        self.steps = list(range(len(graph.nodes)))
        computed = {tensor for node in graph.nodes for tensor in node.outputs}
        self.observable = [tensor.index for tensor in graph.tensors if _has_value(tensor, computed)]
        if model.metadata and self._number == 0:
            self.metadata.update(zip(graph.inputs, model.metadata.inputs, strict=False))
            self.metadata.update(zip(graph.outputs, model.metadata.outputs, strict=False))
        self.class_names = next((file.labels for file in model.packed_files if file.labels), [])
        tensors = [tensor for one in model.graphs for tensor in one.tensors]
        self._is_quantized = any(tensor.quantization for tensor in tensors)
        self._has_state = any(tensor.kind == "variable" or tensor.dtype == "resource" for tensor in tensors)
        self._interpreters: dict[_Form, _Loaded] = {}

    def address(self, node: int) -> NodeAddress:
        return self._number, node

    def run(
        self, feeds: Mapping[int, Array], wanted: Collection[int], replaced: Mapping[int, Array] = NOTHING
    ) -> dict[int, Array]:
        keeps_all = bool(replaced) or not set(wanted).issubset(self.graph.outputs)
        cut = tuple(sorted(replaced))
        try:
            loaded = self._loaded((keeps_all, cut))
            if self._number and self.signature:
                named = {key: feeds[index] for key, index in self.signature.inputs.items()}
                named |= {replacement_key(tensor): replaced[tensor] for tensor in cut}
                loaded.call(self.signature.key, named)
            else:
                added = {index: replaced[tensor] for index, tensor in enumerate(cut, len(self.graph.tensors))}
                loaded.invoke({**feeds, **added})
        except (ValueError, RuntimeError, KeyError) as error:
            raise Refusal(self.name, "the LiteRT Interpreter refuses to run it", str(error)) from error
        values = {index: loaded.value(index, self._number) for index in wanted}
        return {index: value for index, value in values.items() if value is not None}

    def close(self) -> None:
        self._interpreters.clear()

    def write_with_outputs(self, outputs: Sequence[int], file: BinaryIO, mark: bytes) -> None:
        write_with_outputs(self._source, self._model, self._number, outputs, file, mark)

    def _loaded(self, form: _Form) -> "_Loaded":
        loaded = self._interpreters.pop(form, None)
        if len(self._interpreters) == _KEPT_INTERPRETERS:
            del self._interpreters[next(iter(self._interpreters))]
        keeps_all, cut = form
        if loaded is None:
            loaded = _Loaded(self._arguments(keeps_all, cut))
        elif self._has_state:  # LiteRT cannot reset resource variables, nor the state of other subgraphs
            loaded = _Loaded(loaded.arguments)
        self._interpreters[form] = loaded
        return loaded

    def _arguments(self, keeps_all: bool, cut: Sequence[int]) -> dict[str, Any]:
        # XNNPACK is five times as fast and gives the same floats. But its integers drift from the plain kernels',
        # and it stays on even where tensors are preserved.
        is_plain = keeps_all or self._is_quantized
        resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if is_plain else OpResolverType.AUTO
        options = {"experimental_preserve_all_tensors": keeps_all, "experimental_op_resolver_type": resolver}
        return self._origin(cut) | options

    def _origin(self, cut: Sequence[int]) -> dict[str, Any]:
        source = self._source
        if cut:
            return {"model_content": with_replaceable(source.extent.read(), self._number, cut)}
        is_whole_file = source.path and source.path.stat().st_size == source.extent.size
        return {"model_path": str(source.path)} if is_whole_file else {"model_content": source.extent.read()}


class _Loaded:
    def __init__(self, arguments: dict[str, Any]) -> None:
        self.arguments = arguments
        self.interpreter = Interpreter(**arguments)
        self._allocated_for: dict[int, tuple[int, ...]] | None = None

    def invoke(self, feeds: Mapping[int, Array]) -> None:
        shapes = {index: array.shape for index, array in feeds.items()}
        if shapes != self._allocated_for:
            for index, shape in shapes.items():
                self.interpreter.resize_tensor_input(index, shape)
            self.interpreter.allocate_tensors()
            self._allocated_for = shapes
        for index, array in feeds.items():
            self.interpreter.set_tensor(index, array)
        self.interpreter.invoke()

    def call(self, key: str, named: Mapping[str, Array]) -> None:
        runner = self.interpreter.get_signature_runner(key)
        try:
            runner(**named)
        except ValueError:  # also after a good run, if a result is empty
            if all(0 not in output["shape"] for output in runner.get_output_details().values()):
                raise

    def value(self, index: int, subgraph: int) -> Array | None:
        try:
            value = np.asarray(self.interpreter.get_tensor(index, subgraph))
        except ValueError:
            return None
        return value.astype(bytes) if value.dtype.kind == "O" else value


def _has_value(tensor: Tensor, computed: Collection[int]) -> bool:
    is_unused = tensor.kind == "intermediate" and tensor.index not in computed
    return not (is_unused or tensor.dtype in _WITHOUT_VALUES or (tensor.weights and tensor.weights.sparse))
