"""Code to paste that runs, freezes or converts a graph. Names enter it only through repr and shell quoting."""

import shlex
from pathlib import PurePath

from reportgen.core.model import DTYPE_BITS, is_open
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Conversion, Obstacle
from reportgen.core.record.ports import Port
from reportgen.formats.graphdef.convert.obstacles import find_obstacles, has_quantized_weights
from reportgen.formats.graphdef.interface.answer import Answer
from reportgen.formats.graphdef.model import GraphModel

_DEQUANTIZE_WEIGHTS = """
# Dequantize the weights now. Left in the graph, that would take Select TF ops.
constants = {node.name for node in needed.node if node.op == "Const"}
packed = [node for node in needed.node if node.op == "Dequantize" and constants.issuperset(node.input)]
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    tf.import_graph_def(needed, name="")
    for node, value in zip(packed, session.run([node.name + ":0" for node in packed])):
        attr = {"dtype": {"type": tf.float32.as_datatype_enum}, "value": {"tensor": tf.make_tensor_proto(value)}}
        node.CopyFrom(tf.compat.v1.NodeDef(name=node.name, op="Const", attr=attr))
"""


def conversion(model: GraphModel, answer: Answer, file_name: str) -> Conversion | None:
    if not answer.interface.frozen or model.format == "saved_model" or not answer.outputs:
        return None
    obstacles = list(find_obstacles(answer.flow, answer.inputs, answer.outputs))
    return Conversion(
        _convert_script(model, answer, file_name, obstacles), _command(model, answer, file_name, obstacles), obstacles
    )


def snippets(model: GraphModel, answer: Answer, file_name: str) -> dict[str, str]:
    if not answer.outputs:
        return {}
    if model.format == "saved_model":
        return {"run": _run_saved_model(model, answer)} if model.signatures else {}
    if answer.interface.frozen:
        return {"run": _run_script(model, answer, file_name)}
    return {"freeze": _freeze_script(model, answer, file_name)} if model.format == "metagraph" else {}


def _tensor_name(port: Port) -> str:
    return port.name if ":" in port.name else f"{port.name}:0"


def _tf_dtype(port: Port) -> str:
    return f"tf.{port.dtype}" if port.dtype in (*DTYPE_BITS, "string") else "tf.float32"


def _example(port: Port) -> str:
    shape = feed_shape(port)
    if port.value is not None:
        return repr(port.value) if shape == [] else f"np.full({shape}, {port.value!r})"
    sizes = [1 if size is None else size for size in shape or []]
    if port.dtype == "string":
        return f'np.full({sizes}, b"", object)'
    return f"np.zeros({sizes}, {port.dtype.removeprefix('q')!r})"


def _load(model: GraphModel, file_name: str) -> str:
    """Leaves the file's message in `graph_def`, and a MetaGraph also in `meta_graph`."""
    is_meta = model.format == "metagraph"
    name, kind = ("meta_graph", "MetaGraphDef") if is_meta else ("graph_def", "GraphDef")
    if model.text_encoding:
        lines = (
            "from google.protobuf import text_format\n\n"
            f"text = Path({file_name!r}).read_text({model.text_encoding!r})\n"
            f"{name} = text_format.Parse(text, tf.compat.v1.{kind}())\n"
        )
    else:
        lines = f"\n{name} = tf.compat.v1.{kind}.FromString(Path({file_name!r}).read_bytes())\n"
    return lines + "graph_def = meta_graph.graph_def\n" * is_meta


def _run_script(model: GraphModel, answer: Answer, file_name: str) -> str:
    feeds = "".join(f"    {_tensor_name(port)!r}: {_example(port)},\n" for port in answer.inputs)
    return f"""from pathlib import Path

import numpy as np
import tensorflow as tf
{_load(model, file_name)}feeds = {{  # put your data here
{feeds}}}
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    tf.import_graph_def(graph_def, name="")
    results = session.run({[_tensor_name(port) for port in answer.outputs]!r}, feeds)
print([result.shape for result in results])
"""


def _run_saved_model(model: GraphModel, answer: Answer) -> str:
    feeds = "".join(f"    {port.key!r}: tf.constant({_example(port)}),\n" for port in answer.inputs if port.key)
    return f"""import numpy as np
import tensorflow as tf

model = tf.saved_model.load(".")  # the SavedModel's folder
feeds = {{  # put your data here
{feeds}}}
results = model.signatures[{model.signatures[0].key!r}](**feeds)
print({{key: result.shape for key, result in results.items()}})
"""


def _freeze_script(model: GraphModel, answer: Answer, file_name: str) -> str:
    stem = PurePath(file_name).stem
    return f"""from pathlib import Path

import tensorflow as tf
{_load(model, file_name)}with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    saver = tf.compat.v1.train.import_meta_graph(meta_graph, clear_devices=True)
    saver.restore(session, {f"./{stem}"!r})  # the checkpoint's prefix
    frozen = tf.compat.v1.graph_util.convert_variables_to_constants(
        session, session.graph_def, {answer.interface.freeze_outputs!r}
    )
Path({f"{stem}_frozen.pb"!r}).write_bytes(frozen.SerializeToString())
"""


def _convert_script(model: GraphModel, answer: Answer, file_name: str, obstacles: list[Obstacle]) -> str:
    def node_name(port: Port) -> str:
        return port.name.replace(":", "_")

    inputs = "".join(
        f"    {node_name(port)!r}: ({_tf_dtype(port)}, {feed_shape(port)}),\n"
        for port in answer.inputs
        if port.value is None
    )
    pinned = "".join(
        f"    {node_name(port)!r}: tf.make_tensor_proto({port.value!r}, {_tf_dtype(port)}, {feed_shape(port)}),\n"
        for port in answer.inputs
        if port.value is not None
    )
    script = f"""import tempfile
from pathlib import Path

import tensorflow as tf
{_load(model, file_name)}inputs = {{
{inputs}}}
outputs = {[port.name for port in answer.outputs]!r}

# Make each input a plain placeholder, which cuts off whatever fed it.
nodes = {{node.name: node for node in graph_def.node}}
"""
    if renamed := {port.name: node_name(port) for port in answer.inputs if ":" in port.name}:
        script += f"""renamed = {renamed!r}  # a placeholder can only be a node's first output
for node in graph_def.node:
    node.input[:] = [renamed.get(name, name) for name in node.input]
nodes |= {{name: graph_def.node.add() for name in renamed.values()}}
"""
    script += """for name, (dtype, shape) in inputs.items():
    attr = {"dtype": {"type": dtype.as_datatype_enum}, "shape": {"shape": tf.TensorShape(shape).as_proto()}}
    nodes[name].CopyFrom(tf.compat.v1.NodeDef(name=name, op="Placeholder", attr=attr))
"""
    if pinned:
        script += f"""
# Pin these to their values for inference.
pinned = {{
{pinned}}}
for name, value in pinned.items():
    attr = {{"dtype": {{"type": value.dtype}}, "value": {{"tensor": value}}}}
    nodes[name].CopyFrom(tf.compat.v1.NodeDef(name=name, op="Const", attr=attr))
"""
    script += """
needed = tf.compat.v1.graph_util.extract_sub_graph(graph_def, [name.split(":")[0] for name in outputs])
"""
    if has_quantized_weights(answer.flow, answer.inputs):
        script += _DEQUANTIZE_WEIGHTS
    custom = "    converter.allow_custom_ops = True\n" * any(obstacle.kind == "custom-ops" for obstacle in obstacles)
    return f"""{script}
with tempfile.TemporaryDirectory() as folder:
    path = tf.io.write_graph(needed, folder, "graph.pb", as_text=False)
    shapes = {{name: shape for name, (_, shape) in inputs.items()}}
    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(path, list(inputs), outputs, shapes)
    # Select TF ops are used only where no builtin fits, and the converter then names them.
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
{custom}    model = converter.convert()
Path({_output_name(file_name)!r}).write_bytes(model)
"""


def _output_name(file_name: str) -> str:
    name = f"{PurePath(file_name).stem}.tflite"
    return f"converted_{name}" if name.lower() == file_name.lower() else name


def _command(model: GraphModel, answer: Answer, file_name: str, obstacles: list[Obstacle]) -> str | None:
    """None where the command line cannot pin a value, cut the graph or spell a name."""
    flow, ports = answer.flow, [*answer.inputs, *answer.outputs]
    if (
        model.format != "graphdef"
        or model.text_encoding not in (None, "utf-8")
        or not answer.inputs
        or has_quantized_weights(flow, answer.inputs)
        or any(obstacle.stops_converter for obstacle in obstacles)
        or any(port.value is not None or is_open(feed_shape(port)) for port in answer.inputs)
        or any(
            flow.nodes[index].op != "Placeholder" for index in flow.producers_of(port.index for port in answer.inputs)
        )
        or any("," in port.name or ":" in port.name or not port.name.isprintable() for port in ports)
        or not file_name.isprintable()
    ):
        return None
    kinds = {obstacle.kind for obstacle in obstacles}
    flags = [
        f"--graph_def_file={file_name}",
        f"--output_file={_output_name(file_name)}",
        "--input_arrays=" + ",".join(port.name for port in answer.inputs),
        "--input_shapes=" + ":".join(",".join(map(str, feed_shape(port) or [])) for port in answer.inputs),
        "--output_arrays=" + ",".join(port.name for port in answer.outputs),
        *["--target_ops=TFLITE_BUILTINS,SELECT_TF_OPS"] * ("select-ops" in kinds),
        *["--allow_custom_ops"] * ("custom-ops" in kinds),
    ]
    return "tflite_convert --enable_v1_converter " + shlex.join(flags)
