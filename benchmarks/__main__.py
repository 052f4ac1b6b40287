"""`python -m benchmarks [PART...]` prints a Markdown table."""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import building, commands, containers, growth, pages, verifying
from benchmarks.browsers import Browser
from benchmarks.rows import HEADING
from tests.support import CORPUS, FLOAT, MORE_GRAPHS

# Each part, with the folder of public models that it needs.
PARTS = {
    building.tflite: CORPUS,
    building.one_model: None,
    building.graphs: CORPUS,
    building.more_graphs: MORE_GRAPHS,
    growth.tangle: None,
    growth.size: CORPUS,
    building.rebuild: CORPUS,
    growth.memory: None,
    growth.scaling: None,
    verifying.verify: None,
    commands.convert: None,
    commands.targets: None,
    containers.containers: None,
    commands.outputs: CORPUS,
    commands.others: None,
    pages.pages: CORPUS,
    pages.large_pages: None,
}


def main(names):
    by_name = {part.__name__: part for part in PARTS}
    if unknown := [name for name in names if name not in by_name]:
        sys.exit(f"There is no part {unknown[0]}. There are {', '.join(by_name)}.")
    print(f"{os.cpu_count()} cores\n\n{HEADING}")
    with Browser() as browser, tempfile.TemporaryDirectory() as scratch:
        browser.netron(FLOAT)  # warms it up
        for name in names or by_name:
            if (needed := PARTS[by_name[name]]) and not needed.is_dir():
                print(f"Skipped {name}: there is no {needed.name}. Set REPORTGEN_CORPUS.", file=sys.stderr)
                continue
            start = time.perf_counter()
            by_name[name](browser, Path(scratch))
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


main(sys.argv[1:])
