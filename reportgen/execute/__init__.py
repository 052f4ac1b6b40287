"""Feeding and running models. Nothing else runs one."""
