"""What `reportgen probe` does in its worker, and the lines that it prints."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.core.text import plural, shape_text
from reportgen.execute.expose import expose_tensors
from reportgen.execute.values import Probe, Statistics, probe_model
from reportgen.render.terminal import columns
from reportgen.site.attachments import MARK, check_replaceable, replacing

_MOST_SATURATED = 10


def run_probe(path: Path, output: Path | None, expose: Path | None, **options: Any) -> list[str]:
    lines = []
    if output:
        check_replaceable(output)
    if expose:
        outputs = expose_tensors(path, expose, options["tensors"], signature=options["signature"])
        lines.append(f"Wrote {expose}. Its outputs are tensors {', '.join(map(str, outputs))}.")
    # Exposing alone runs nothing, since the model may run only on its device.
    if output or not expose:
        probe = probe_model(path, **options)
        lines += _lines(probe)
        if output:
            _save(probe, output)
            lines.append(f"Saved {plural(len(probe.values), 'tensor')} in {output}, each under its index.")
    return lines


def _save(probe: Probe, output: Path) -> None:
    with replacing(output) as file, zipfile.ZipFile(file, "w") as archive:
        archive.comment = MARK.encode()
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
    if first := probe.first_non_finite:
        yield f"The first NaN or infinity is in tensor {first.index} ({first.name}), from {first.op}."
    else:
        yield "All values are finite."
    for tensor in sorted(probe.saturated, key=lambda tensor: -tensor.saturated_share)[:_MOST_SATURATED]:
        share = f"{tensor.saturated_share:.0%}"
        yield f"Saturated: {share} of tensor {tensor.index} ({tensor.name}) is at an end of its range."
    if len(probe.saturated) > _MOST_SATURATED:
        yield f"Saturated: {len(probe.saturated) - _MOST_SATURATED} more tensors."
