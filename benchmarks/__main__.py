"""`python -m benchmarks [PART...]` prints a Markdown table."""

import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks import building, commands, containers, growth, pages, verifying
from benchmarks.browsers import Browser
from benchmarks.rows import HEADING
from tests.support import CORPUS, FLOAT, MORE_GRAPHS

# Each part, with the folder of public models that it needs.
PARTS = {
    building.tflite: CORPUS,
    building.more_tflite: None,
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
        outcomes = [run_part(by_name[name], browser, Path(scratch)) for name in names or by_name]
    sys.exit(0 if all(outcomes) else 1)


def run_part(part, browser, scratch):
    """Returns whether it went without a fault. One fault does not cost the other parts' figures."""
    if (needed := PARTS[part]) and not needed.is_dir():
        print(f"Skipped {part.__name__}: there is no {needed.name}. Set REPORTGEN_CORPUS.", file=sys.stderr)
        return True
    start = time.perf_counter()
    try:
        part(browser, scratch)
    except Exception:
        traceback.print_exc()
        return False
    print(f"{part.__name__} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return True


if __name__ == "__main__":
    main(sys.argv[1:])
