"""Write the table of ops that old runtimes get wrong although their versions say otherwise.

Usage: python -m tools.runtime_table PYTHON...    Each PYTHON has another release of tflite-runtime installed.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from reportgen.core.text import version_key
from reportgen.formats.tflite.analyse.runtime import NEVER, TRIED_RUNTIMES, runtime_by_version
from reportgen.formats.tflite.targets import kernels
from reportgen.formats.tflite.targets.native import native_output
from tools.kernel_table import agree, distinct_cases, graph_of, run_in_litert


def sound_cases(cases):
    """Those that today's LiteRT runs."""
    return [(key, case, content) for key, case, content in cases if kernels.outcomes(*key).litert == kernels.RUNS]


def right_answers(pythons, cases):
    """For each runtime's version, whether it gives each case the result that today's LiteRT does."""
    with tempfile.TemporaryDirectory() as folder:
        for number, (_, case, content) in enumerate(cases):
            Path(folder, f"{number}.tflite").write_bytes(content)
            np.savez(Path(folder, f"{number}.npz"), *case.feeds)
        script = Path(__file__).with_name("old_runtime.py")
        runs = [json.loads(subprocess.run([python, script, folder], capture_output=True).stdout) for python in pythons]
    with native_output():
        expected = [run_in_litert(content, case)[1] for _, case, content in cases]

    def is_right(number, results):
        actual = results[str(number)]
        return actual is not None and agree(cases[number][1], expected[number], np.array(actual))

    return {run["version"]: [is_right(number, run["results"]) for number in range(len(cases))] for run in runs}


def main(pythons):
    cases = sound_cases(distinct_cases())
    answers = right_answers(pythons, cases)
    versions = sorted(answers, key=version_key)
    lines = [f"# Written by tools/runtime_table.py with tflite-runtime {', '.join(versions)}", "op\tcase\truntime"]
    for number, (key, _, content) in sorted(enumerate(cases), key=lambda item: item[1][0]):
        graph = graph_of(content)
        claimed = runtime_by_version(graph, graph.nodes[0]).runtime
        wrong = [version for version in versions if not answers[version][number]]
        if wrong and claimed and version_key(claimed) <= version_key(wrong[-1]):
            lines.append("\t".join((*key, [*versions, NEVER][versions.index(wrong[-1]) + 1])))
    TRIED_RUNTIMES.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
