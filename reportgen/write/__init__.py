"""Putting a report on disk: as a folder, a zip or one HTML file. Nothing is ever left half written."""
