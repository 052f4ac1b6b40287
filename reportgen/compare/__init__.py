"""What changed between two sets of models. Records are enough, so an old report serves as well as old models."""
