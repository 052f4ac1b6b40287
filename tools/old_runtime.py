"""Run models in an old tflite-runtime. This runs in that runtime's own Python, which has nothing of reportgen.

Usage: python old_runtime.py FOLDER    Runs each NAME.tflite on NAME.npz, and prints the first outputs as JSON.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import tflite_runtime
from tflite_runtime.interpreter import Interpreter


def first_output(path):
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    feeds = np.load(path.with_suffix(".npz"))
    for position, port in enumerate(interpreter.get_input_details()):
        interpreter.set_tensor(port["index"], feeds[f"arr_{position}"])
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).astype(float).ravel().tolist()


def run_until_a_crash(paths, log):
    """A line for each model is begun before it runs, so that a crash shows which it was."""
    for path in paths:
        log.write(f"\n{path.stem}\t")
        log.flush()
        try:
            log.write(json.dumps(first_output(path)))
        except (RuntimeError, ValueError):
            continue
    log.flush()


def main(folder):
    paths, results, log = sorted(folder.glob("*.tflite")), {}, folder / "log"
    while len(results) < len(paths):
        if not os.fork():
            try:
                run_until_a_crash(paths[len(results) :], log.open("w"))
            finally:
                os._exit(0)
        os.wait()
        for name, _, values in (line.partition("\t") for line in log.read_text().splitlines()[1:]):
            results[name] = json.loads(values or "null")
    json.dump({"version": tflite_runtime.__version__, "results": results}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
