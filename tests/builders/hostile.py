"""A model whose every name tries to be something other than text."""

from tests.builders.tflite import Builder

NAMES = [
    "</script><img src=x onerror=alert(1)></noscript></main>",
    "quote\"' back\\slash\\",
    '"]; a -> b [label=<<b>x</b>>] {{7*7}} {% raw %}',
    "=cmd|' /C calc'!A0",
    "\x1b[2J\x07 \x9b \u202e\x00\nexit() */ ??/",
    "卷积层 `code` | [link](https://example.com) @someone",
]


def hostile_model():
    builder = Builder()
    builder.graph.name = builder.model.description = NAMES[0]
    tensors = [builder.tensor(name, [1, 2], "int8", scale=0.5) for name in (*NAMES, b"bad \xff\xfe bytes")]
    for name, tensor in zip(NAMES, tensors, strict=False):
        builder.op(name, [tensor], [tensor + 1])
    return builder.ends([0], tensors[1:]).signature(NAMES[2], {NAMES[0]: 0}, {NAMES[4]: 1})
