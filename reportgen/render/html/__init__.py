"""Pages, and the data that their scripts load."""
