"""Hand a prepared graph to TensorFlow's converter, and save what it gives."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from reportgen.formats.graphdef.convert.steps.editing import by_name, full_name, keep_called_functions, keep_needed


@contextmanager
def frozen_converter(graph: GraphDef, inputs: list[str], outputs: list[str]) -> Iterator[Any]:
    keep_needed(graph, [*inputs, *outputs])
    nodes = by_name(graph)
    declared = {name: tf.TensorShape(nodes[name].attr["shape"].shape) for name in inputs}
    shapes = {name: None if shape.rank is None else shape.as_list() for name, shape in declared.items()}
    with tempfile.TemporaryDirectory() as folder:
        path = tf.io.write_graph(graph, folder, "graph.pb", as_text=False)
        yield tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(path, inputs, outputs, shapes)


@contextmanager
def signed_converter(
    graph: GraphDef, inputs: dict[str, str], outputs: dict[str, str], key: str, tables: list[str]
) -> Iterator[Any]:
    """Only through a SavedModel does the converter keep a signature and fill tables."""
    meta = MetaGraphDef(graph_def=graph)
    keep_needed(meta.graph_def, [*inputs.values(), *outputs.values(), *(f"{name}/fill" for name in tables)])
    fill_at_start(meta, tables)
    with tempfile.TemporaryDirectory() as folder:
        yield stage(meta, inputs, outputs, key, folder)


def fill_at_start(meta: MetaGraphDef, tables: list[str]) -> None:
    if tables:
        start = meta.graph_def.node.add(name="fill_tables", op="NoOp", input=[f"^{name}/fill" for name in tables])
        meta.collection_def["saved_model_main_op"].node_list.value.append(start.name)


@contextmanager
def saved_model_converter(
    meta: MetaGraphDef, inputs: dict[str, str], outputs: dict[str, str], key: str, tables: list[str]
) -> Iterator[Any]:
    """The converter freezes a TensorFlow 2 model itself, and keeps the variables that it updates."""
    # Without its Python objects, a model that was saved with a Keras 2 optimizer loads too.
    for part in ("object_graph_def", "collection_def", "asset_file_def"):
        meta.ClearField(part)
    fill_at_start(meta, tables)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "variables").mkdir()
        for file in Path("variables").glob("variables.*"):
            shutil.copyfile(file, folder / file)
        yield stage(meta, inputs, outputs, key, folder)


def stage(meta: MetaGraphDef, inputs: dict[str, str], outputs: dict[str, str], key: str, folder: str) -> Any:
    keep_called_functions(meta.graph_def)
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(meta.graph_def, name="")

    def described(names: dict[str, str]) -> dict[str, Any]:
        describe = tf.compat.v1.saved_model.build_tensor_info
        return {key: describe(imported.get_tensor_by_name(full_name(name))) for key, name in names.items()}

    meta.ClearField("signature_def")
    with imported.as_default():
        signature = tf.compat.v1.saved_model.build_signature_def(described(inputs), described(outputs))
    meta.signature_def[key].CopyFrom(signature)
    meta.meta_info_def.tags[:] = ["serve"]
    saved = SavedModel(saved_model_schema_version=1, meta_graphs=[meta])
    Path(folder, "saved_model.pb").write_bytes(saved.SerializeToString())
    return tf.lite.TFLiteConverter.from_saved_model(folder, [key])


def run_converter(converter: Any, allow_custom_ops: bool = False) -> bytes:
    """Select TF ops are used only where no builtin fits, and the converter then names them."""
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    converter.allow_custom_ops = allow_custom_ops
    try:
        return bytes(converter.convert())
    except Exception as error:  # the converter's own error class is not public
        if "TensorList" not in str(error):
            raise
    converter._experimental_lower_tensor_list_ops = False  # it cannot lower these lists, so they go to Flex
    return bytes(converter.convert())


def run_converter_for_one_sample(converter: Any, allow_custom_ops: bool = False) -> bytes:
    """A recurrent layer's list becomes builtins if its open batch is taken to be 1. A trial run shows if it is."""
    converter._experimental_default_to_single_batch_in_tensor_list_ops = True
    try:
        model = run_converter(converter, allow_custom_ops)
        trial = tf.lite.Interpreter(model_content=model)
        trial.allocate_tensors()
        for details in trial.get_input_details():
            trial.set_tensor(details["index"], np.zeros(details["shape"], details["dtype"]))
        trial.invoke()
    except RuntimeError:
        converter._experimental_default_to_single_batch_in_tensor_list_ops = False
        return run_converter(converter, allow_custom_ops)
    return model


def save_new(content: bytes, path: str) -> None:
    try:
        with open(path, "xb") as file:
            file.write(content)
    except FileExistsError:
        raise SystemExit(f"{path} exists, and was left as it is. Move it, or choose another name.") from None
    print(f"Wrote {path}")
