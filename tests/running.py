"""Run graphs and TFLite models in their own runtimes, as oracles."""

import re
from contextlib import chdir

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from google.protobuf import text_format
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

v1 = tf.compat.v1


def load_graph(path):
    if path.is_dir():
        graph_def = SavedModel.FromString((path / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    elif path.suffix == ".meta":
        graph_def = v1.MetaGraphDef.FromString(path.read_bytes()).graph_def
    else:
        try:
            graph_def = v1.GraphDef.FromString(path.read_bytes())
        except DecodeError:
            graph_def = text_format.Parse(path.read_text(), v1.GraphDef())
    return graph_def


def tensor_name(name):
    return name if ":" in name else f"{name}:0"


def example_feeds(report):
    generator = np.random.default_rng(0)
    feeds = {}
    for port in report.inputs:
        shape = port.shape if port.suggested_shape is None else port.suggested_shape
        if port.value is not None:
            feeds[port.name] = np.full(shape, port.value, port.dtype)
        elif port.dtype == "string":
            feeds[port.name] = tf.audio.encode_wav(generator.uniform(-1, 1, (16000, 1)).astype("f"), 16000).numpy()
        else:
            # A scalar that the graph compares with the picture's size must be neither tiny nor above one.
            feeds[port.name] = np.asarray(
                generator.uniform(0.5, 0.7, shape) * (200 if port.dtype == "uint8" else 1), port.dtype
            )
    return feeds


def run_graph(path, report, feeds=None):
    """Run the page's own script, with `feeds` put in where it asks for data."""
    given = {tensor_name(name): value for name, value in (feeds or {}).items()}
    script, count = re.subn(r"(?m)^( *})$", r"\1 | given", report.snippets["run"])
    assert count == 1
    scope = {"given": given}
    with chdir(path if path.is_dir() else path.parent):
        exec(script, scope)
    return scope["results"]


def run_tflite(path, arrays):
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), arrays, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]
