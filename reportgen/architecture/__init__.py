"""Find the blocks of a network in a finished record."""
