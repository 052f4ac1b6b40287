"""The functions behind the commands, for Python programs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.core.record.changes import Diff
from reportgen.core.record.report import Report
from reportgen.core.record.verification import Verification
from reportgen.discover.file import ModelFile
from reportgen.discover.locate import locate_model, locate_models, refuse_failure
from reportgen.settings import Settings

if TYPE_CHECKING:
    from reportgen.core.record.conversion import Quantize
    from reportgen.core.record.converted import Converted
    from reportgen.run.build import BuildResult

AnyPath = str | os.PathLike[str]


def read_models(path: AnyPath, settings: Settings | None = None) -> list[Report]:
    """The record of a model, or of each model in a container. Only targets' tools run outside this process."""
    return [_read(Path(path), file, settings) for file in locate_models(Path(path))]


def read_model(path: AnyPath, settings: Settings | None = None) -> Report:
    """The record of one model. In a container of several, name the member: `bundle.task/member.tflite`."""
    return _read(Path(path), locate_model(Path(path)), settings)


def _read(path: Path, file: ModelFile, settings: Settings | None) -> Report:
    from reportgen.core.serial import unshared
    from reportgen.run.records import read_here

    reading = read_here(file, settings or Settings())
    refuse_failure(path, reading.failed)
    return unshared(reading.reports[0])


def model_bytes(path: AnyPath) -> bytes:
    """The bytes of one model's file, such as those of an array in C source: `model.cc/g_model`."""
    [content] = [source.extent.read() for source in locate_model(Path(path)).models()]
    return content


def build(
    paths: AnyPath | Sequence[AnyPath],
    output: AnyPath = "site",
    settings: Settings | None = None,
    *,
    jobs: int | None = None,
    baseline: AnyPath | None = None,
    hold_on_breaking: bool = False,
) -> "BuildResult":
    """Write a site, or one file if `output` ends in .html, .zip or .md. Models that fail are in `index.failed`."""
    from reportgen.run.ahead import pool_for_build

    with pool_for_build(Path(output), jobs) as pool:
        from reportgen.run.build import run_build
        from reportgen.run.gate import Gate
        from reportgen.run.progress import Progress

        listed = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
        gate = Gate(Path(baseline), Path(output), hold_on_breaking) if baseline else None
        return run_build(listed, Path(output), settings or Settings(), pool, gate, Progress())


def diff(old: AnyPath, new: AnyPath, settings: Settings | None = None, *, jobs: int | None = None) -> Diff:
    """Each side is a model, a folder of models, or a report that was built earlier."""
    from reportgen.run.pool import Pool
    from reportgen.run.releases import compare_paths

    with Pool(jobs) as pool:
        return compare_paths(Path(old), Path(new), settings or Settings(), pool)


def verify(
    reference: AnyPath,
    model: AnyPath,
    settings: Settings | None = None,
    *,
    data: AnyPath | None = None,
    labels: AnyPath | None = None,
    signature: str | None = None,
    min_sqnr: float | None = None,
    min_agreement: float | None = None,
    mean: float | list[float] | None = None,
    std: float | list[float] | None = None,
) -> Verification:
    """Whether the model gives the reference's answers, and if not, why. The keywords win over its settings."""
    from reportgen.execute.stated import stated_for, with_stated
    from reportgen.run.pool import Pool
    from reportgen.run.verify import plan_check, run_check

    keys = {"data": data, "labels": labels, "signature": signature, "mean": mean, "std": std}
    limits = {"min_sqnr": min_sqnr, "min_agreement": min_agreement}
    settings = settings or Settings()
    stated = stated_for(Path(model), with_stated(settings, Path(model), keys | limits))
    with Pool(1) as pool:
        return run_check(pool, plan_check(Path(reference), Path(model), stated, settings), settings)


def convert(
    graph: AnyPath,
    output: AnyPath | None = None,
    settings: Settings | None = None,
    *,
    quantize: "Quantize | None" = None,
    data: AnyPath | None = None,
    force: bool = False,
) -> "Converted":
    """Write a graph as a TFLite model and check it: see its `verdict`. Raises ModelError if nothing was written."""
    from reportgen.execute.stated import with_stated
    from reportgen.run.convert import run_convert
    from reportgen.run.progress import Progress

    settings = with_stated(settings or Settings(), Path(graph), {"data": data})
    return run_convert(Path(graph), None if output is None else Path(output), settings, quantize, force, Progress())
