"""Train and convert the sample models: `python tests/samples/make.py`. They learn seeded pictures of four shapes."""

import tempfile
import zipfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import yaml
from ai_edge_litert.interpreter import Interpreter
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

MODELS = Path(__file__).with_name("models")
WORDS, SENTENCE_LENGTH = 32, 16
LABELS = ["disc", "square", "diamond", "cross"]


def pictures(count, size, generator):
    y, x = np.mgrid[:size, :size] / size
    images = generator.uniform(0, 0.25, (count, size, size, 3)).astype(np.float32)
    classes = generator.integers(0, len(LABELS), count)
    boxes = np.column_stack([generator.uniform(0.35, 0.65, (count, 2)), generator.uniform(0.2, 0.33, count)])
    for image, label, (row, column, radius) in zip(images, classes, boxes, strict=True):
        dy, dx = abs(y - row), abs(x - column)
        square = np.maximum(dy, dx) < radius
        masks = [np.hypot(dy, dx) < radius, square, dy + dx < radius, square & (np.minimum(dy, dx) < radius / 4)]
        image[masks[label]] = generator.uniform(0.5, 1, 3)
    return images, classes, boxes.astype(np.float32)


def backbone(image):
    layers = keras.layers
    x = layers.Conv2D(16, 3, 2, "same", activation="relu", name="stem")(image)
    for number, (channels, stride) in enumerate([(24, 2), (24, 1), (48, 2)], start=1):
        y = layers.DepthwiseConv2D(3, stride, "same", activation="relu", name=f"block{number}_depthwise")(x)
        y = layers.Conv2D(channels, 1, use_bias=False, name=f"block{number}_project")(y)
        y = layers.BatchNormalization(momentum=0.9, name=f"block{number}_norm")(y)
        x = layers.Add(name=f"block{number}_add")([x, y]) if stride == 1 else y
    return layers.Conv2D(64, 1, activation="relu", name="features")(x)


def classifier_network(size):
    image = keras.Input((size, size, 3), name="image")
    pooled = keras.layers.GlobalAveragePooling2D(name="pool")(backbone(image))
    return keras.Model(
        image, keras.layers.Dense(len(LABELS), activation="softmax", name="scores")(pooled), name="shapes"
    )


def classifier(generator):
    model = classifier_network(32)
    images, classes, _ = pictures(3000, 32, generator)
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(images, classes, epochs=6, verbose=0)
    return model, images


def detector(generator):
    image = keras.Input((64, 64, 3), name="image")
    grid = keras.layers.Conv2D(16, 3, 2, activation="relu", name="neck")(backbone(image))
    flat = keras.layers.Flatten(name="flatten")(grid)
    heads = {"box": (3, "sigmoid"), "classes": (len(LABELS), "softmax"), "score": (1, "sigmoid")}
    outputs = {
        name: keras.layers.Dense(units, activation=kind, name=name)(flat) for name, (units, kind) in heads.items()
    }
    model = keras.Model(image, outputs, name="finder")
    images, classes, boxes = pictures(1500, 64, generator)
    present = generator.random(len(images)) < 0.8
    images[~present] = generator.uniform(0, 0.25, images[~present].shape)
    model.compile("adam", {"box": "mse", "classes": "sparse_categorical_crossentropy", "score": "binary_crossentropy"})
    model.fit(images, {"box": boxes, "classes": classes, "score": present.astype(np.float32)}, epochs=4, verbose=0)
    return model, images


def sentences(count, generator):
    """The first four words name the shapes, and each sentence has one of them."""
    words = generator.integers(len(LABELS), WORDS, (count, SENTENCE_LENGTH), np.int32)
    classes = generator.integers(0, len(LABELS), count)
    words[np.arange(count), generator.integers(0, SENTENCE_LENGTH, count)] = classes
    return words, classes


def reader(generator):
    layers = keras.layers
    words = keras.Input((SENTENCE_LENGTH,), dtype="int32", name="words")
    x = layers.Embedding(WORDS, 32, name="embedding")(words)
    for block in ("block1", "block2", "block3"):
        y = layers.LayerNormalization(name=f"{block}_attention_norm")(x)
        x = x + layers.MultiHeadAttention(2, 16, name=f"{block}_attention")(y, y)
        y = layers.LayerNormalization(name=f"{block}_mlp_norm")(x)
        y = layers.Dense(64, activation="gelu", name=f"{block}_up")(y)
        x = x + layers.Dense(32, name=f"{block}_down")(y)
    pooled = layers.GlobalAveragePooling1D(name="pool")(x)
    model = keras.Model(words, layers.Dense(len(LABELS), activation="softmax", name="scores")(pooled), name="reader")
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(*sentences(2000, generator), epochs=2, verbose=0)
    return model


def accuracy(path, images, classes):
    interpreter = Interpreter(str(path))
    run = interpreter.get_signature_runner()
    [port] = run.get_input_details().values()
    scale, zero_point = port["quantization"]
    fed = np.clip(np.round(images / scale) + zero_point, -128, 127) if scale else images
    answers = [next(iter(run(image=image[None].astype(port["dtype"])).values())).argmax() for image in fed]
    return float(np.mean(answers == classes))


def assess(generator):
    """Writes each classifier's accuracy into their card, and pictures for reportgen to verify them on."""
    images, classes, _ = pictures(2000, 32, generator)
    np.savez_compressed(MODELS.with_name("pictures.npz"), image=images[:32].astype(np.float16).astype(np.float32))
    images = np.clip(images + generator.normal(0, 0.12, images.shape), 0, 1)
    card = MODELS / "classifier/README.md"
    _, front, text = card.read_text().split("---\n", 2)
    index = [
        {
            "name": path.stem,
            "results": [
                {
                    "task": {"type": "image-classification"},
                    "dataset": {"name": "noisy"},
                    "metrics": [{"type": "accuracy", "value": accuracy(path, images, classes)}],
                }
            ],
        }
        for path in sorted(card.parent.glob("*.tflite"))
    ]
    card.write_text(f"---\n{yaml.dump(yaml.safe_load(front) | {'model-index': index}, sort_keys=False)}---\n{text}")


def convert(model, images=None, optimize=True, input_type=tf.int8, output_type=tf.int8):
    with tempfile.TemporaryDirectory() as folder:
        [fed] = model.inputs
        model.export(folder, verbose=False, input_signature=[tf.TensorSpec((1, *fed.shape[1:]), fed.dtype, fed.name)])
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serving_default"])
        converter.optimizations = [tf.lite.Optimize.DEFAULT] if optimize else []
        if images is not None:
            converter.representative_dataset = lambda: ([image[None]] for image in images[:200])
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type, converter.inference_output_type = input_type, output_type
        return converter.convert()


def save_with_labels(path, content):
    path.write_bytes(content)
    with zipfile.ZipFile(path, "a") as packed:
        packed.writestr(zipfile.ZipInfo("labels.txt"), "\n".join(LABELS) + "\n")


def freeze(model):
    signature = tf.TensorSpec((None, None, None, 3), name="image")
    resizable = classifier_network(None)
    resizable.set_weights(model.get_weights())
    function = tf.function(lambda image: resizable(image)).get_concrete_function(signature)
    return convert_variables_to_constants_v2(function).graph.as_graph_def().SerializeToString(deterministic=True)


def main():
    keras.utils.set_random_seed(7)
    tf.config.experimental.enable_op_determinism()
    generator = np.random.default_rng(7)
    model, images = classifier(generator)
    save_with_labels(MODELS / "classifier/shapes_float.tflite", convert(model, optimize=False))
    save_with_labels(MODELS / "classifier/shapes_dynamic.tflite", convert(model))
    save_with_labels(MODELS / "classifier/shapes_int8.tflite", convert(model, images))
    (MODELS / "classifier/shapes_frozen.pb").write_bytes(freeze(model))
    model, images = detector(generator)
    save_with_labels(MODELS / "detector/finder_int8.tflite", convert(model, images, True, tf.uint8, tf.float32))
    save_with_labels(MODELS / "text/reader_dynamic.tflite", convert(reader(generator)))
    assess(generator)


if __name__ == "__main__":
    main()
