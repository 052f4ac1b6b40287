"""What `reportgen probe` does in its worker, and the lines that it prints."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.core.text import plural, shape_text
from reportgen.discover.locate import locate_model
from reportgen.errors import UsageError
from reportgen.execute.expose import expose_tensors
from reportgen.execute.statistics import Statistics
from reportgen.execute.values import Probe, probe_model
from reportgen.render.terminal import columns
from reportgen.run.notes import NOTES
from reportgen.site.attachments import Attachment

_MOST_SATURATED = 10


def run_probe(path: Path, output: Path | None, expose: Path | None, **options: Any) -> list[str]:
    lines = []
    file = locate_model(path)
    inputs = [file.path, *file.companions, *file.other_files, Path(options["inputs"])]
    saved = Attachment(output, "set of values", inputs) if output else None
    if saved:
        saved.check()
    if expose:
        if output and output.resolve() == expose.resolve():
            raise UsageError(f"{output} cannot be both the values and the copy. Give each its own name.")
        outputs = expose_tensors(path, expose, options["tensors"], signature=options["signature"])
        lines.append(f"Wrote {expose}. Its outputs are tensors {', '.join(map(str, outputs))}.")
    # Exposing alone runs nothing, since the model may run only on its device.
    if saved or not expose:
        probe = probe_model(path, **options, keep_values=saved is not None, tell=NOTES.tell)
        lines += _lines(probe)
        if saved:
            _save(probe, saved)
            lines.append(f"Saved {plural(len(probe.values), 'tensor')} in {output}, each under its index.")
    return lines


def _save(probe: Probe, attachment: Attachment) -> None:
    with attachment.open_zip() as archive:
        for index, value in sorted(probe.values.items()):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                np.save(member, value)


def _row(tensor: Statistics) -> list[str]:
    numbers = ("" if value is None else f"{value:.6g}" for value in (tensor.min, tensor.max, tensor.mean, tensor.std))
    note = f"{tensor.non_finite:,} NaN or inf" if tensor.non_finite else ""
    return [str(tensor.index), tensor.op, tensor.dtype, shape_text(tensor.shape), *numbers, note, tensor.name]


def _lines(probe: Probe) -> Iterator[str]:
    headings = ["index", "from", "type", "shape", "min", "max", "mean", "std", "note", "name"]
    yield from columns(headings, [_row(tensor) for tensor in probe.statistics], indent="")
    yield ""
    if probe.runs > 1:
        yield f"The figures cover {plural(probe.runs, 'run')}."
    yield from probe.notes
    if first := probe.first_non_finite:
        yield f"The first NaN or infinity is in tensor {first.index} ({first.name}), from {first.op}."
    else:
        yield "All values are finite."
    for tensor in sorted(probe.saturated, key=lambda tensor: -tensor.saturated_share)[:_MOST_SATURATED]:
        share = f"{tensor.saturated_share:.0%}"
        yield f"Saturated: {share} of tensor {tensor.index} ({tensor.name}) is at an end of its range."
    if len(probe.saturated) > _MOST_SATURATED:
        yield f"Saturated: {len(probe.saturated) - _MOST_SATURATED} more tensors."
