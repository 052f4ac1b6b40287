"""Running a TFLite model in the LiteRT Interpreter."""
