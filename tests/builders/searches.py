"""A model whose results may be empty."""

from tests.builders.tflite import Builder


def two_searches():
    """The signatures `few` and `many` find the values above 5, among 4 and among 7."""
    builder = Builder()
    for key, size in (("few", 4), ("many", 7)):
        if key == "many":
            builder.subgraph(key)
        x, limit = builder.tensor("x", [size]), builder.tensor("limit", [], data=5)
        above = builder.op("GREATER", [x, limit], [builder.tensor("above", [size], "bool")])
        found = builder.op("WHERE", [above], [builder.tensor("found", [1, 1], "int64", shapeSignature=[-1, 1])])
        builder.ends([x], [found, above]).signature(key, {"x": x}, {"found": found, "above": above})
    return builder
