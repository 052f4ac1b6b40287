"""Find the models and cards under the paths that the user gave, without loading a model library."""
