"""Digests of all that decides a model's results. Names and storage order stay out."""
