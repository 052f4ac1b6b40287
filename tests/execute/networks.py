"""Three tiny networks, converted by TensorFlow."""

import numpy as np

NETWORKS = ("convolutional", "residual", "attention")
SHAPES = {"convolutional": (12, 12, 3), "residual": (12, 12, 3), "attention": (8, 16)}


def samples(network, count, seed):
    generator = np.random.default_rng(seed)
    shape = SHAPES[network]
    tint = generator.uniform(-0.5, 0.5, (count, *[1] * (len(shape) - 1), shape[-1]))
    return (tint + generator.uniform(-0.5, 0.5, (count, *shape))).astype(np.float32)


def _convolutional(layers, x):
    x = layers.Conv2D(16, 3, padding="same", activation="relu")(x)
    x = layers.ReLU(6.0)(layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(x)))
    x = layers.MaxPool2D()(layers.Conv2D(16, 1, activation="relu")(x))
    x = layers.Concatenate()([layers.Conv2D(12, size, padding="same", activation="relu")(x) for size in (1, 3)])
    x = layers.Flatten()(layers.Conv2D(16, 3, 2, activation="relu")(x))
    return layers.Dense(10)(layers.Dense(32, activation="relu")(x))


def _residual(layers, x):
    x = layers.Conv2D(16, 3, padding="same", activation="relu")(x)
    for stride in (1, 2, 1):
        y = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(16, 3, stride, "same")(x)))
        y = layers.BatchNormalization()(layers.Conv2D(16, 3, padding="same")(y))
        x = layers.ReLU()(layers.Add()([x if stride == 1 else layers.Conv2D(16, 1, stride)(x), y]))
    return layers.Dense(10)(layers.GlobalAveragePooling2D()(x))


def _attention(layers, x):
    x = layers.Dense(32)(x)
    for _ in range(2):
        y = layers.LayerNormalization()(x)
        x = layers.Add()([x, layers.MultiHeadAttention(4, 8)(y, y)])
        y = layers.Dense(48, activation="relu")(layers.LayerNormalization()(x))
        x = layers.Add()([x, layers.Dense(32)(y)])
    return layers.Dense(10)(layers.Flatten()(x))


def _model(network):
    import keras

    keras.utils.set_random_seed(1)
    x = keras.Input(SHAPES[network], batch_size=1, name="x")
    build = {"convolutional": _convolutional, "residual": _residual, "attention": _attention}[network]
    model = keras.Model(x, build(keras.layers, x))
    generator = np.random.default_rng(1)
    for weight in model.weights:  # as after training, nothing is at its neutral value
        is_kernel = len(weight.shape) > 1 and "bias" not in weight.name
        weight.assign(weight * 1.4 if is_kernel else weight + generator.uniform(-0.2, 0.2, weight.shape).astype("f"))
    return model


def write(network, folder):
    import tensorflow as tf

    model = _model(network)
    signature = [tf.TensorSpec((1, *SHAPES[network]), name="x")]
    model.export(str(folder / network), verbose=False, input_signature=signature)
    for form in ("float", "float16", "dynamic", "int8"):
        converter = tf.lite.TFLiteConverter.from_saved_model(str(folder / network), ["serving_default"])
        converter.optimizations = [] if form == "float" else [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_types = [tf.float16] if form == "float16" else []
        if form == "int8":
            converter.representative_dataset = lambda: ([sample[None]] for sample in samples(network, 100, 0))
        (folder / f"{network}_{form}.tflite").write_bytes(converter.convert())
    np.save(folder / f"{network}.npy", samples(network, 12, 1))
