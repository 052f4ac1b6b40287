"""Generated models, kept under build/ between runs. `python -m benchmarks.inputs NAME` makes one set."""

import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.packing import make_inputs
from tests.builders.tflite import Builder, convolutions, transformer, with_outside_weights
from tests.support import PROJECT

FOLDER = PROJECT / "build/benchmark"


def generated(name):
    """In a process of its own, which keeps TensorFlow out of the one that measures."""
    if not (FOLDER / f"{name}.done").exists():
        print(f"Generating {name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "benchmarks.inputs", name], check=True, capture_output=True)
    return FOLDER / name


def networks(folder):
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    keras.utils.set_random_seed(0)
    for name in ("NASNetMobile", "DenseNet201", "InceptionResNetV2"):
        model = getattr(keras.applications, name)(weights=None)
        shape = (1, *model.input_shape[1:])
        function = tf.function(lambda image, model=model: model(image)).get_concrete_function(tf.TensorSpec(shape))
        frozen = convert_variables_to_constants_v2(function)
        (folder / f"{name}.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda shape=shape: [[np.random.default_rng(0).random(shape, np.float32)]]
        converter.inference_input_type = converter.inference_output_type = tf.int8
        (folder / f"{name}.tflite").write_bytes(converter.convert())


def assorted(folder):
    """About as many as the corpus has: Keras's mobile networks and the tests' own, in several forms."""
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    from tests.execute.networks import NETWORKS, write

    keras.utils.set_random_seed(0)
    names = ("MobileNet", "MobileNetV2", "MobileNetV3Small", "MobileNetV3Large", "EfficientNetB0", "EfficientNetV2B0")
    for name in names:
        model, shape = getattr(keras.applications, name)(weights=None, input_shape=(160, 160, 3)), (1, 160, 160, 3)
        function = tf.function(lambda image, model=model: model(image)).get_concrete_function(tf.TensorSpec(shape))
        frozen = convert_variables_to_constants_v2(function)
        for form in ("float16", "dynamic", "int8"):
            converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            if form == "float16":
                converter.target_spec.supported_types = [tf.float16]
            if form == "int8":
                converter.representative_dataset = lambda shape=shape: [
                    [np.random.default_rng(0).random(shape, np.float32)]
                ]
            (folder / f"{name}_{form}.tflite").write_bytes(converter.convert())
    with tempfile.TemporaryDirectory() as scratch:
        for network in NETWORKS:
            write(network, Path(scratch))
        for path in Path(scratch).glob("*.tflite"):
            shutil.copy(path, folder)


def heavy(folder):
    import tensorflow as tf

    generator = np.random.default_rng(0)
    chunk = generator.bytes(1 << 20)
    with_outside_weights(folder / "2.5GB.tflite", 600, 2048, chunk)
    with_outside_weights(folder / "25MB.tflite", 6, 2048, chunk)
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 4096], "x")
        for _ in range(15):
            x = tf.nn.relu(x @ tf.constant(generator.random((4096, 4096), np.float32)))
    (folder / "1GB.pb").write_bytes(graph.as_graph_def().SerializeToString())


def scaling(folder):
    for ops in (5_000, 20_000, 50_000):
        transformer(ops).save(folder / f"{ops}.tflite")
    for count in (100, 1000):
        for seed in range(count):
            convolutions(20, seed).save(folder / f"{count} models/{seed}.tflite")


def tangle(folder):
    """Random ops that each read one or two of the last few results, so that no layer and no layout comes again."""
    chance, builder = random.Random(0), Builder()
    results = [builder.tensor("x", [1, 8])]
    operands = {"ADD": 2, "SUB": 2, "MUL": 2, "MAXIMUM": 2, "RELU": 1, "TANH": 1, "LOGISTIC": 1}
    for number in range(200_000):
        op = chance.choice(list(operands))
        inputs = [results[-1], *chance.choices(results[-10:], k=operands[op] - 1)]
        results.append(builder.op(op, inputs, [builder.tensor(f"net/op_{number}/{op}", [1, 8])]))
    builder.ends(results[:1], results[-1:]).save(folder / "200000.tflite")


SETS = {
    "networks": networks,
    "assorted": assorted,
    "heavy": heavy,
    "scaling": scaling,
    "tangle": tangle,
    "containers": make_inputs,
}

if __name__ == "__main__":
    name = sys.argv[1]
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    SETS[name](FOLDER / name)
    (FOLDER / f"{name}.done").touch()
