"""All that reportgen uses of TensorFlow's private API. That is why pyproject.toml caps its version."""

from functools import cached_property
from importlib import import_module
from typing import Any

from reportgen.core.model import Shape
from reportgen.formats.graphdef.read.runtime import tf

_c_api = import_module("tensorflow.python.client.pywrap_tf_session")
_registry = import_module("tensorflow.python.framework.op_def_registry")


def op_definition(op: str) -> Any:
    """The OpDef, or None for an op that TensorFlow does not define."""
    return _registry.get(op)


class ImportedGraph:
    """What tf.import_graph_def makes underneath. The Python objects that it adds cost six times as much again."""

    def __init__(self, graph_def: Any) -> None:
        """Raises tf.errors.OpError."""
        self._graph = tf.Graph()
        self._outputs: dict[str, Any] = {}
        serialized = _c_api.TF_NewBufferFromString(graph_def.SerializeToString())
        options = _c_api.TF_NewImportGraphDefOptions()
        try:
            with self._graph._c_graph.get() as native:
                results = _c_api.TF_GraphImportGraphDefWithResults(native, serialized, options)
            _c_api.TF_DeleteImportGraphDefResults(results)
        finally:
            _c_api.TF_DeleteImportGraphDefOptions(options)
            _c_api.TF_DeleteBuffer(serialized)

    @cached_property
    def _operations(self) -> dict[str, Any]:
        return {_c_api.TF_OperationName(operation): operation for operation in self._graph.new_operations()}

    def shape(self, node: str, port: int) -> Shape:
        if node not in self._outputs:
            self._outputs[node] = tf.Operation._from_c_op(self._operations[node], self._graph).outputs
        sizes, unknown_rank = self._outputs[node][port]._shape
        return None if unknown_rank else list(sizes)
