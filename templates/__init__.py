"""The jinja2 templates, CSS and JavaScript of the site."""
