"""A record's facts in words, one subject a file, including which of them are guesses.

HTML, Markdown, CSV and the terminal only lay these out. Nothing here knows markup, or imports numpy or jinja2.
"""
