"""What to feed a TensorFlow graph, what to fetch, and how to convert it. These modules do not import TensorFlow."""
