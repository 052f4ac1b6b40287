"""All that reportgen uses of TensorFlow's private API. That is why pyproject.toml caps its version.

Reading a graph needs only TensorFlow's native library and its protos, which load in a fifth of the time.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module, util
from pathlib import Path
from typing import Any

from reportgen.core.model import Shape
from reportgen.formats.graphdef.read.quiet import without_native_logs


@contextmanager
def _without_the_package() -> Iterator[None]:
    """Import TensorFlow's modules without running its `__init__`. A later `import tensorflow` still does."""
    if "tensorflow" in sys.modules:
        import_module("tensorflow")
        yield
        return
    if (spec := util.find_spec("tensorflow")) is None:
        raise ModuleNotFoundError(name="tensorflow")
    sys.modules["tensorflow"] = util.module_from_spec(spec)
    try:
        yield
    finally:
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "tensorflow" and hasattr(module, "__path__"):
                del sys.modules[name]


@contextmanager
def _binding_lazily() -> Iterator[None]:
    """Look up a native function when it is first called. Looking up all of them is a third of the import."""
    if sys.platform == "win32":
        yield
        return
    flags = sys.getdlopenflags()
    sys.setdlopenflags(flags & ~os.RTLD_NOW | os.RTLD_LAZY)
    try:
        yield
    finally:
        sys.setdlopenflags(flags)


with without_native_logs(), _binding_lazily(), _without_the_package():
    _c_api = import_module("tensorflow.python.client.pywrap_tf_session")
    _registry = import_module("tensorflow.python.framework.op_def_registry")
    _checkpoints = import_module("tensorflow.python.util._pywrap_checkpoint_reader")
    OpError: type[Exception] = import_module("tensorflow.python.framework.errors_impl").OpError
    DataType = import_module("tensorflow.core.framework.types_pb2").DataType
    GraphDef = import_module("tensorflow.core.framework.graph_pb2").GraphDef
    NodeDef = import_module("tensorflow.core.framework.node_def_pb2").NodeDef
    MetaGraphDef = import_module("tensorflow.core.protobuf.meta_graph_pb2").MetaGraphDef
    SavedModel = import_module("tensorflow.core.protobuf.saved_model_pb2").SavedModel
    _ConfigProto = import_module("tensorflow.core.protobuf.config_pb2").ConfigProto


def op_definition(op: str) -> Any:
    """The OpDef, or None for an op that TensorFlow does not define."""
    return _registry.get(op)


class _Graph(_c_api.PyGraph):  # type: ignore[name-defined, misc]
    pass


class _Operation(_c_api.PyOperation):  # type: ignore[name-defined, misc]
    pass


class _Tensor(_c_api.PyTensor):  # type: ignore[name-defined, misc]
    def __new__(cls, operation: _Operation, port: int, dtype: int) -> Any:
        return _c_api.PyTensor.__new__(cls, operation, port, dtype, 0)


class ImportedGraph:
    """What tf.import_graph_def makes underneath. The Python objects that it adds cost six times as much again."""

    def __init__(self, graph_def: Any) -> None:
        """Raises OpError."""
        self._graph = _Graph()
        serialized = _c_api.TF_NewBufferFromString(graph_def.SerializeToString())
        options = _c_api.TF_NewImportGraphDefOptions()
        try:
            results = _c_api.TF_GraphImportGraphDefWithResults(self._graph, serialized, options)
            _c_api.TF_DeleteImportGraphDefResults(results)
        finally:
            _c_api.TF_DeleteImportGraphDefOptions(options)
            _c_api.TF_DeleteBuffer(serialized)

    @cached_property
    def _operations(self) -> dict[str, Any]:
        return {_c_api.TF_OperationName(operation): operation for operation in self._graph.new_operations()}

    def shape(self, node: str, port: int) -> Shape:
        operation = _Operation(self._operations[node], _Tensor)
        operation.graph = self._graph
        sizes, unknown_rank = _Tensor(operation, port, 0)._shape
        return None if unknown_rank else list(sizes)

    def run(self, feeds: Mapping[str, Any], node: str, ports: Sequence[int]) -> list[Any]:
        """For graphs of reportgen's own. A model's graph runs only through `execute`."""
        options = _c_api.TF_NewSessionOptions(config=_ConfigProto(device_count={"GPU": 0}))
        session = _c_api.TF_NewSession(self._graph, options)
        try:
            given = {self._output(name, 0): value for name, value in feeds.items()}
            wanted = [self._output(node, port) for port in ports]
            return list(_c_api.TF_SessionRun_wrapper(session, None, given, wanted, [], None))
        finally:
            _c_api.TF_DeleteSession(session)
            _c_api.TF_DeleteSessionOptions(options)

    def _output(self, node: str, port: int) -> Any:
        output = _c_api.TF_Output()
        output.oper, output.index = self._operations[node], port
        return output


class Checkpoint:
    """Every method may raise OpError or RuntimeError."""

    def __init__(self, prefix: Path) -> None:
        self._reader = _checkpoints.CheckpointReader(os.fsencode(prefix))

    def __contains__(self, key: bytes) -> bool:
        return bool(self._reader._HasTensor(key))

    def value(self, key: bytes) -> Any:
        """None for a partitioned variable in a single-file checkpoint, which TensorFlow's reader does not give."""
        try:
            return _checkpoints.CheckpointReader.CheckpointReader_GetTensor(self._reader, key)
        except (OpError, RuntimeError) as error:
            if "not supported" in str(error):
                return None
            raise
