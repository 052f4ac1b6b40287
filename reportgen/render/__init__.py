"""Records as pages, terminal text and Markdown. Nothing here works out a fact about a model."""
