"""What the tools themselves said of the corpus."""

import csv

from tests.support import CORPUS, needs_folder

needs_truth = needs_folder(CORPUS.parent / "targets")


def truth_of(path):
    with (CORPUS.parent / "targets/truth.tsv").open() as file:
        return next(row for row in csv.DictReader(file, delimiter="\t") if row["file"] == path.name)


def indices(target, every_graph=False):
    """As that table writes them."""
    ops = (op for op in target.fallback if every_graph or op.graph == 0)
    return ",".join(f"{op.graph}:{op.node}" if op.graph else str(op.node) for op in ops)
