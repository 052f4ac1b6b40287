"""Drawing: group a graph's nodes, lay out each group's inside once, and compose what is open as SVG."""
