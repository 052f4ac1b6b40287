"""What changed between two sets of models. It works from records alone, so an old report serves as well as old models."""
