"""What stands in the way of converting a graph, and the code that does it."""
