"""Whether a TFLite model runs on each kind of device. A target is one module here and one row in `table.py`."""
