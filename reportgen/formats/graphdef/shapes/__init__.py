"""Which shapes an open input accepts, and one to suggest."""
