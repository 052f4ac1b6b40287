"""Networks written layer by layer as TFLite files, with names that say nothing."""

import numpy as np

from tests.builders.tflite import Builder, options


class Net:
    def __init__(self):
        self.builder = Builder()
        self.inputs = []
        self._weights_made = 0

    def shape(self, x):
        return self.builder.graph.tensors[x].shape

    def tensor(self, shape, **fields):
        return self.builder.tensor(f"t{len(self.builder.graph.tensors)}", shape, **fields)

    def input(self, *shape, **fields):
        self.inputs.append(self.tensor(shape, **fields))
        return self.inputs[-1]

    def weights(self, *shape):
        self._weights_made += 1
        return self.tensor(shape, data=self._weights_made)

    def setting(self, *values):
        return self.tensor([len(values)], dtype="int32", data=np.array(values))

    def op(self, name, *inputs, shape=None, settings=None):
        return self.builder.op(name, list(inputs), [self.tensor(shape or self.shape(inputs[0]))], settings)

    def done(self, *outputs):
        return self.builder.ends(self.inputs, list(outputs))

    def _map(self, x, stride, width=None):
        batch, rows, columns, depth = self.shape(x)
        return [batch, -(-rows // stride), -(-columns // stride), width or depth]

    def conv(self, x, width, size=3, stride=1):
        weights = self.weights(width, size, size, self.shape(x)[-1])
        settings = options("Conv2D", strideW=stride, strideH=stride)
        return self.op("CONV_2D", x, weights, -1, shape=self._map(x, stride, width), settings=settings)

    def depthwise(self, x, size=3, stride=1):
        weights = self.weights(1, size, size, self.shape(x)[-1])
        settings = options("DepthwiseConv2D", strideW=stride, strideH=stride, depthMultiplier=1)
        return self.op("DEPTHWISE_CONV_2D", x, weights, -1, shape=self._map(x, stride), settings=settings)

    def pool(self, x, stride=2):
        settings = options("Pool2D", strideW=stride, strideH=stride, filterWidth=2, filterHeight=2)
        return self.op("MAX_POOL_2D", x, shape=self._map(x, stride), settings=settings)

    def global_pool(self, x):
        return self.op("MEAN", x, self.setting(1, 2), shape=[1, 1, 1, self.shape(x)[-1]])

    def upsample(self, x):
        batch, rows, columns, depth = self.shape(x)
        size = self.setting(2 * rows, 2 * columns)
        return self.op("RESIZE_BILINEAR", x, size, shape=[batch, 2 * rows, 2 * columns, depth])

    def dense(self, x, width, weights=None):
        weights = weights or self.weights(width, self.shape(x)[-1])
        return self.op("FULLY_CONNECTED", x, weights, -1, shape=[*self.shape(x)[:-1], width])

    def concat(self, *inputs, axis=-1):
        shape = list(self.shape(inputs[0]))
        shape[axis] = sum(self.shape(x)[axis] for x in inputs)
        return self.op("CONCATENATION", *inputs, shape=shape, settings=options("Concatenation", axis=axis))

    def reshape(self, x, *shape):
        return self.op("RESHAPE", x, self.setting(*shape), shape=shape)

    def mean(self, x):
        return self.op("MEAN", x, self.setting(-1), shape=[*self.shape(x)[:-1], 1])

    def rms_norm(self, x):
        return self.op("MUL", x, self.op("RSQRT", self.mean(self.op("SQUARE", x))))

    def layer_norm(self, x):
        return self.rms_norm(self.op("SUB", x, self.mean(x)))

    def attention(self, x, memory=None, mask=None):
        width = self.shape(x)[-1]
        memory = x if memory is None else memory
        query, key, value = self.dense(x, width), self.dense(memory, width), self.dense(memory, width)
        shape = [1, self.shape(x)[1], self.shape(memory)[1]]
        scores = self.op("BATCH_MATMUL", query, key, shape=shape, settings=options("BatchMatMul", adjY=True))
        scores = scores if mask is None else self.op("ADD", scores, mask)
        return self.dense(self.op("BATCH_MATMUL", self.op("SOFTMAX", scores), value, shape=self.shape(x)), width)

    def feed_forward(self, x):
        width = self.shape(x)[-1]
        return self.dense(self.op("GELU", self.dense(x, 4 * width)), width)

    def residual(self, x, width, stride=1):
        y = self.conv(self.op("RELU", self.conv(x, width, stride=stride)), width)
        shortcut = x if self.shape(x) == self.shape(y) else self.conv(x, width, 1, stride)
        return self.op("RELU", self.op("ADD", shortcut, y))

    def squeeze_and_excite(self, x):
        gate = self.conv(self.op("RELU", self.conv(self.global_pool(x), 2, 1)), self.shape(x)[-1], 1)
        return self.op("MUL", x, self.op("LOGISTIC", gate))

    def inverted(self, x, width, stride=1, gated=False):
        y = self.depthwise(self.conv(x, 6 * self.shape(x)[-1], 1), stride=stride)
        y = self.conv(self.squeeze_and_excite(y) if gated else y, width, 1)
        return self.op("ADD", x, y) if self.shape(x) == self.shape(y) else y


def stem():
    net = Net()
    return net, net.conv(net.input(1, 32, 32, 3), 8, 5)


def u_net(levels=3):
    net = Net()
    x = net.input(1, 2**levels, 2**levels, 3)
    skips = []
    for level in range(levels):
        skips.append(net.conv(net.conv(x, 4 + level), 4 + level))
        x = net.pool(skips[-1])
    x = net.conv(net.conv(x, 16), 16)
    for skip in reversed(skips):
        x = net.conv(net.conv(net.concat(net.upsample(x), skip), 4), 4)
    return net.done(net.conv(x, 2, 1))


def detector(scales=4):
    net, x = stem()
    taps = []
    for _ in range(scales):
        x = net.conv(net.conv(x, 4, 1), 8, stride=2)
        taps.append(x)

    def predictions(count):
        flat = [net.reshape(net.conv(tap, count), 1, net.shape(tap)[1] ** 2, count) for tap in taps]
        return net.concat(*flat, axis=1)

    return net.done(predictions(4), predictions(3))


def encoder(layers=6, norm_first=False, masked=False):
    net = Net()
    x = net.dense(net.input(1, 6, 4), 8)
    mask = net.op("LOG", net.input(1, 6, 6)) if masked else None
    for _ in range(layers):
        for layer in (lambda y: net.attention(y, mask=mask), net.feed_forward):
            x = net.op("ADD", x, layer(net.rms_norm(x))) if norm_first else net.layer_norm(net.op("ADD", x, layer(x)))
    return net.done(net.dense(x, 2))


def tangle(seed, size):
    """Layers, joins and shape readers wired at random, mostly to recent results."""
    generator = np.random.default_rng(seed)
    net = Net()
    values = [net.input(1, 4, 4, 2) for _ in range(generator.integers(1, 7))]
    locality = generator.choice([0.05, 0.4, 0.7])

    def pick():
        return values[-min(generator.geometric(locality), len(values))]

    same = [1, 4, 4, 2]
    makers = [
        lambda: net.conv(pick(), 2, int(generator.choice([1, 3]))),
        lambda: net.depthwise(pick()),
        lambda: net.dense(pick(), 2),
        lambda: net.residual(pick(), 2),
        lambda: net.layer_norm(pick()),
        lambda: net.op(str(generator.choice(["RELU", "TANH", "SOFTMAX", "mystery"])), pick()),
        lambda: net.op(str(generator.choice(["ADD", "MUL", "SUB", "CONCATENATION"])), pick(), pick(), shape=same),
        lambda: net.op("ADD", pick(), pick()),
        lambda: net.op("RESHAPE", pick(), net.op("SHAPE", pick(), shape=[4])),
    ]
    for _ in range(size):
        values.append(makers[generator.integers(len(makers))]())
    used = {tensor for operator in net.builder.graph.operators for tensor in operator.inputs}
    return net.done(*[value for value in values if value not in used or generator.random() < 0.03])
