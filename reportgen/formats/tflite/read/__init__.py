"""TFLite files, read through a memory map."""
