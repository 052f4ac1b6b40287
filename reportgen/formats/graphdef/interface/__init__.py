"""What to feed a TensorFlow graph and what to fetch from it."""
