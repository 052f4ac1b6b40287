"""`verify` beside AI Edge Quantizer's `compare_model`. `python -m benchmarks.verifying` makes the inputs."""

import subprocess
import sys
import venv

import numpy as np

from benchmarks.inputs import FOLDER
from benchmarks.measure import python, reportgen, seconds, usage
from benchmarks.rows import both_ways, faster, larger
from tests import support

INPUTS = FOLDER / "verifying"
FLOAT, INT8 = INPUTS / "float.tflite", INPUTS / "int8.tflite"
# It pins another LiteRT, so it gets an environment of its own.
PEER = FOLDER / "quantizer"
VERIFY = "import sys, reportgen; reportgen.verify(*sys.argv[1:3], data=sys.argv[3] if sys.argv[3:] else None)"
COMPARE = """
import pathlib, sys, numpy
from ai_edge_quantizer import model_validator
reference, model = (pathlib.Path(path).read_bytes() for path in sys.argv[1:3])
samples = [{"image": sample[None]} for sample in numpy.load(sys.argv[3])]
model_validator.compare_model(reference, model, {"serving_default": samples}, num_threads=1)
"""


def pictures(count, seed):
    """Blocks of colour with noise on them, from -1 to 1."""
    generator = np.random.default_rng(seed)
    blocks = generator.uniform(-0.8, 0.8, (count, 7, 7, 3)).astype("f").repeat(32, 1).repeat(32, 2)
    return blocks + (generator.random(blocks.shape, "f") - 0.5) * 0.4


def make_inputs():
    import keras
    import tensorflow as tf

    keras.utils.set_random_seed(0)
    model = keras.applications.MobileNetV2(weights=None, classifier_activation=None)
    # With the statistics that it starts with, every activation would be all but zero.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(layer.beta + 1.5)
    model(pictures(4, 0), training=True)
    saved = str(INPUTS / "saved")
    model.export(saved, verbose=False, input_signature=[tf.TensorSpec((1, 224, 224, 3), name="image")])
    converter = tf.lite.TFLiteConverter.from_saved_model(saved, ["serving_default"])
    FLOAT.write_bytes(converter.convert())
    converter = tf.lite.TFLiteConverter.from_saved_model(saved, ["serving_default"])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([picture[None]] for picture in pictures(16, 0))
    for count in (50, 500):
        np.save(INPUTS / f"{count}.npy", pictures(count, 1))
    INT8.write_bytes(converter.convert())


def prepare():
    if not INT8.exists():
        subprocess.run([sys.executable, "-m", "benchmarks.verifying"], check=True, capture_output=True)


def install_peer():
    if not (PEER / "installed").exists():
        venv.create(PEER, with_pip=True)
        subprocess.run([PEER / "bin/pip", "install", "--quiet", "ai-edge-quantizer"], check=True)
        (PEER / "installed").touch()


def verify(browser, scratch):
    prepare()
    install_peer()
    small = (support.FLOAT, support.INT8)
    both_ways("`verify`, a small model on random inputs", reportgen("verify", *small), python(VERIFY, *small))
    few, many = INPUTS / "50.npy", INPUTS / "500.npy"
    ours = reportgen("verify", FLOAT, INT8, "--data", few)
    both_ways("`verify`, MobileNetV2 with 50 samples", ours, python(VERIFY, FLOAT, INT8, few))
    faster("The same", ours, "`compare_model`", seconds([PEER / "bin/python", "-c", COMPARE, FLOAT, INT8, few]), "2×")
    large, less = (usage(support.command("verify", FLOAT, INT8, "--data", data)).megabytes for data in (many, few))
    larger("Its memory with 500 samples", large, "50 samples", less, "1×")


if __name__ == "__main__":
    INPUTS.mkdir(parents=True, exist_ok=True)
    make_inputs()
