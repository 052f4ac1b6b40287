"""Asks the converter what it does with each op."""
