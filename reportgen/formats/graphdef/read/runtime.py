"""TensorFlow's public API, imported quietly."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """TensorFlow's C++ code greets on file descriptor 2 before any setting can stop it."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.stderr.flush()
    original = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


with _without_native_logs():
    import tensorflow as tf
    from tensorflow.core.framework.graph_pb2 import GraphDef
    from tensorflow.core.framework.node_def_pb2 import NodeDef
    from tensorflow.core.framework.types_pb2 import DataType
    from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

__all__ = ["DataType", "GraphDef", "MetaGraphDef", "NodeDef", "SavedModel", "tf"]
