"""Convert in the test's own process, which has TensorFlow loaded already."""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from reportgen import ModelSettings, read_model
from reportgen.discover.locate import locate_model
from reportgen.run import convert_tasks


def convert_here(path, folder, quantize=None, **stated):
    """The result, and the record of the model, which is written to `folder`."""
    output = folder / "converted.tflite"
    with tempfile.TemporaryDirectory() as scratch:
        job = convert_tasks.Job(locate_model(path), path, output, ModelSettings(**stated), quantize, Path(scratch))
        draft = convert_tasks.convert(job)
        shutil.copyfile(draft.path, output)
        if draft.converted.flex_ops:
            draft.converted.cut = draft.cut
            return draft.converted, read_model(output)
        return convert_tasks.check(job, draft), read_model(output)


def converts_equal(path, folder, quantize=None, **stated):
    converted, report = convert_here(path, folder, quantize, **stated)
    assert converted.verdict == "equal", (converted.reason, converted.verification)
    return converted, report


def run_script(script, path):
    """In the model's folder. Gives the files that it wrote."""
    folder = path if path.is_dir() else path.parent
    before = set(folder.iterdir())
    with chdir(folder):
        exec(script, {})
    return sorted(set(folder.iterdir()) - before)
