"""The right class of each sample, from a .npy file or from lines of text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from reportgen.core.text import decode_document, plural
from reportgen.errors import UsageError
from reportgen.execute.arrays import Rows, open_arrays
from reportgen.execute.samples import Samples

_USUAL_NAMES = ("labels", "label", "y")
_NAMED_LINE = re.compile(r"(.+?\.\w{3,4})[\s,;]+(.+)")


@contextmanager
def open_labels(path: Path | None, samples: Samples, class_names: Sequence[str]) -> Iterator[Rows | None]:
    if path is None:
        yield None
    elif samples.kind == "random":
        raise UsageError(f"The labels in {path} need their samples. Give those too.")
    elif not path.is_file():
        raise UsageError(f"{path}: no such file.")
    elif path.suffix.lower() in (".npy", ".npz"):
        with open_arrays(path) as arrays:
            names = [name for name in arrays if len(arrays) == 1 or name in _USUAL_NAMES]
            if not names or arrays[names[0]].dtype.kind not in "biuf":
                raise UsageError(f"{path} needs one array of class numbers, or one named 'labels'.")
            yield _counted(arrays[names[0]], path, samples)
    else:
        yield _counted(np.array(_from_text(path, samples, class_names), np.int64), path, samples)


def _counted(labels: Rows, path: Path, samples: Samples) -> Rows:
    if (count := labels.shape[0] if labels.shape else 0) != samples.count:
        raise UsageError(f"{path} holds {plural(count, 'label')} for {plural(samples.count, 'sample')}.")
    return labels


def _from_text(path: Path, samples: Samples, class_names: Sequence[str]) -> list[int]:
    try:
        lines = [line.strip() for line in decode_document(path.read_bytes()).splitlines() if line.strip()]
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from error
    named = {match[1].replace("\\", "/"): match[2] for line in lines if (match := _NAMED_LINE.fullmatch(line))}
    if samples.files and named:
        lines = [_label_of(file, named, path, samples) for file in samples.files]
    classes = {name.strip(): number for number, name in reversed(list(enumerate(class_names)))}
    labels = []
    for position, line in enumerate(lines, 1):
        if _is_class_number(line):
            labels.append(int(float(line)))
        elif line in classes:
            labels.append(classes[line])
        else:
            raise UsageError(f"Label {position} of {path} is neither a class number nor one of the model's labels.")
    return labels


def _is_class_number(text: str) -> bool:
    """numpy.savetxt writes 3 as 3.000e+00."""
    return bool(re.fullmatch(r"\d{1,9}(\.\d*)?(e\+0\d)?", text)) and float(text).is_integer()


def _label_of(file: Path, named: dict[str, str], path: Path, samples: Samples) -> str:
    label = named.get(file.relative_to(samples.origin).as_posix()) or named.get(file.name)
    if label is None:
        raise UsageError(f"{path} has no line for {file}.")
    return label
