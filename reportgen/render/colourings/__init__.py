"""The ways to colour the graph viewer's boxes."""
