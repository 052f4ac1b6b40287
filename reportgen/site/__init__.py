"""A report on disk: the folder, its one-file forms, the cache, and reading one back. Nothing is left half written."""
