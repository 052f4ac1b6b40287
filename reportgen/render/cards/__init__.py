"""Model cards: their Markdown as GitHub reads it, their front matter and their images."""
