"""The one-screen picture of an architecture."""
