"""`reportgen convert`, from top to bottom. All that touches a model happens in one worker, under a time limit."""

import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar, get_args

from msgspec.structs import replace

from reportgen.core.record.conversion import Cut, Quantize
from reportgen.core.record.converted import Converted
from reportgen.discover.file import ModelFile
from reportgen.discover.locate import locate_model
from reportgen.errors import LibraryError, ModelError, UsageError
from reportgen.run import convert_tasks
from reportgen.run.convert_tasks import Job
from reportgen.run.pool import Pool, Task
from reportgen.run.progress import Progress
from reportgen.run.records import time_limit
from reportgen.settings import ModelSettings, Settings
from reportgen.site.attachments import refuse_inputs, replacing

Result = TypeVar("Result")


def run_convert(
    graph: Path, output: Path | None, settings: Settings, quantize: Quantize | None, force: bool, progress: Progress
) -> Converted:
    """Raises ModelError if there is nothing to write."""
    file = _graph_file(graph)
    stated = settings.for_model(file.location)
    output = output or Path(f"{file.location.name if file.location.is_dir() else file.location.stem}.tflite")
    _check_quantize(quantize, stated)
    _check_output(output, file, stated, force)
    size = file.bytes + sum(path.stat().st_size for path in file.other_files)
    timeout = time_limit(settings, size, bool(file.content.text_encoding))
    with Pool(1) as pool, tempfile.TemporaryDirectory() as scratch:
        job = Job(file, graph, output, stated, quantize, Path(scratch))

        def in_worker(call: Callable[[], Result]) -> Result:
            return pool.call(Task(call, timeout, say=progress.say))

        def avoids_flex(cut: Cut) -> bool:
            try:
                return in_worker(partial(convert_tasks.avoids_flex, job, cut))
            except ModelError:
                return False

        try:
            draft = in_worker(partial(convert_tasks.convert, job))
        except ModelError as error:
            error.args = (f"{graph}: {error}",)
            raise
        _check_output(output, file, stated, force)  # again, since converting can take minutes
        with draft.path.open("rb") as drafted, replacing(output) as written:
            shutil.copyfileobj(drafted, written)
        if draft.converted.flex_ops:
            return replace(draft.converted, cut=draft.cut if draft.cut and avoids_flex(draft.cut) else None)
        try:
            return in_worker(partial(convert_tasks.check, job, draft))
        except LibraryError as error:
            return replace(draft.converted, reason=f"The comparison did not finish. {error}")


def _graph_file(graph: Path) -> ModelFile:
    file = locate_model(graph)
    if not file.takes_stated_ports:
        raise UsageError(f"{graph} is no frozen graph, SavedModel or checkpoint, so there is nothing to convert.")
    return file


def _check_quantize(quantize: str | None, stated: ModelSettings) -> None:
    if quantize not in (None, *get_args(Quantize)):
        raise UsageError(f"quantize must be one of {', '.join(get_args(Quantize))}, not {quantize!r}.")
    if quantize == "int8" and stated.data is None:
        raise UsageError("--quantize int8 finds its ranges from real samples. Give some with --data.")


def _check_output(output: Path, file: ModelFile, stated: ModelSettings, force: bool) -> None:
    given = [path for path in (stated.data, stated.labels) if path]
    refuse_inputs(output, [file.path, *file.companions, *file.other_files, *given])
    if any(folder.is_dir() and folder.resolve() in output.resolve().parents and output.exists() for folder in given):
        raise UsageError(f"{output} is one of the inputs. Choose another name.")
    if output.is_dir():
        raise UsageError(f"{output} is a folder. Name the file to write, as in {output / 'model.tflite'}.")
    if output.exists() and not output.is_file():
        raise UsageError(f"{output} is no ordinary file. Choose another name.")
    if os.path.lexists(output) and not force:
        raise UsageError(f"{output} exists. Choose another name with -o, or replace it with --force.")
