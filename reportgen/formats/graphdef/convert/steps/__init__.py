"""The steps from a graph's file to a TFLite model. `convert` calls them, and pages print their source.

So they import nothing but each other, the standard library, numpy, protobuf and TensorFlow, and no two of their
top-level names are alike. A first parameter named `graph`, `meta` or `converter` is the script's variable of that name.
"""
