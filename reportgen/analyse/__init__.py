"""Analyses turn a `Model` into plain results and findings, one subject a file. They know no HTML."""
