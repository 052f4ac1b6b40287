"""Tab-separated tables that lie beside the modules which read them."""

from pathlib import Path


def read_table(path: Path) -> list[list[str]]:
    """Without the first two lines, which give the source and the headings."""
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()[2:]]
