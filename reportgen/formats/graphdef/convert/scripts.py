"""Code to paste that runs, freezes or converts a graph. Names enter it only through repr and shell quoting."""

import shlex
from pathlib import PurePath

from reportgen.core.model import DTYPE_BITS, Node, is_open
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Conversion, Obstacle
from reportgen.core.record.ports import Port
from reportgen.formats.graphdef.convert.examples import example_for
from reportgen.formats.graphdef.convert.obstacles import find_obstacles, has_quantized_weights
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.answer import Answer
from reportgen.formats.graphdef.model import GraphModel

# Below this, one step of a 32-bit type is a subnormal float32, which TensorFlow flushes to zero and then divides by.
_NARROWEST_RANGE = 2.0**-126 * 2**32
_DROP_STORED_SHAPES = """for node in graph_def.node:
    node.attr.pop("_output_shapes", None)  # stored shapes may be stale
"""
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


def _feeds(answer: Answer) -> str:
    """Leaves a value for each input in `feeds`, or stops and names those that the reader must fill in."""
    examples = [example_for(answer.flow, port) for port in answer.inputs]
    lines = ["feeds = {  # put your data here"]
    for port, example in zip(answer.inputs, examples, strict=True):
        line = f"    {_tensor_name(port)!r}: {example.code},"
        lines.append(f"{line}  # {example.note}" if example.note else line)
    lines.append("}")
    if any(example.code is None for example in examples):
        lines.append("if missing := [name for name, value in feeds.items() if value is None]:")
        lines.append('    raise ValueError(f"The graph does not say what to feed {missing}. Fill that in above.")')
    return "\n".join(lines)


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
    if is_meta:
        lines += "graph_def = meta_graph.graph_def\n"
    return lines + _DROP_STORED_SHAPES


def _mend_empty_ranges(flow: Flow) -> str:
    def is_empty(node: Node) -> bool:
        ends = [end for tensor in node.inputs[1:] if (end := flow.scalar(tensor)) is not None]
        return node.options.get("mode") == "MIN_FIRST" and len(ends) == 2 and abs(ends[1] - ends[0]) < _NARROWEST_RANGE

    names = [flow.nodes[index].name for index in flow.matching("Dequantize") if is_empty(flow.nodes[index])]
    if not names:
        return ""
    return f"""
# These weights have a range too narrow for MIN_FIRST, which can give NaN. MIN_COMBINED gives their value.
empty_ranges = {names!r}
for node in graph_def.node:
    if node.name in empty_ranges:
        node.attr["mode"].s = b"MIN_COMBINED"

"""


def _run_script(model: GraphModel, answer: Answer, file_name: str) -> str:
    return f"""from pathlib import Path

import numpy as np
import tensorflow as tf
{_load(model, file_name)}{_mend_empty_ranges(answer.flow)}{_feeds(answer)}
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    tf.import_graph_def(graph_def, name="")
    results = session.run({[_tensor_name(port) for port in answer.outputs]!r}, feeds)
print([result.shape for result in results])
"""


def _run_saved_model(model: GraphModel, answer: Answer) -> str:
    tags = [tag for tag in model.details["Tags"].split(", ") if tag]
    fetches = {port.key or port.name: _tensor_name(port) for port in answer.outputs}
    return f"""import numpy as np
import tensorflow as tf

{_feeds(answer)}
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    # Unlike tf.saved_model.load, this also opens models that were saved with a Keras 2 optimizer.
    tf.compat.v1.saved_model.load(session, {tags!r}, ".")  # the SavedModel's folder
    results = session.run({fetches!r}, feeds)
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
{_load(model, file_name)}{_mend_empty_ranges(answer.flow)}inputs = {{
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
    has_custom_ops = any(obstacle.kind == "custom-ops" for obstacle in obstacles)
    custom = "    converter.allow_custom_ops = True\n" if has_custom_ops else ""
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
    ]
    if "select-ops" in kinds:
        flags.append("--target_ops=TFLITE_BUILTINS,SELECT_TF_OPS")
    if "custom-ops" in kinds:
        flags.append("--allow_custom_ops")
    return "tflite_convert --enable_v1_converter " + shlex.join(flags)
