"""Code to paste that feeds a TFLite model and reads its results."""
