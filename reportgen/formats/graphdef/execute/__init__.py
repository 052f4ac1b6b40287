"""Running a graph in TensorFlow."""
