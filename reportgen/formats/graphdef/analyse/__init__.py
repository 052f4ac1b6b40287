"""What is worked out for a TensorFlow graph once its inputs and outputs are known."""
