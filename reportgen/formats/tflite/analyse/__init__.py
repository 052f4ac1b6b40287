"""What an engineer needs to put a TFLite model on a device."""
