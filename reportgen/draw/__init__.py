"""Drawing: fold and group a graph into views (pure), lay each out with Graphviz, and write its SVG."""
