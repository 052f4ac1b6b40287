"""Each kind of container, and what a build pays for files that hold no model."""

from benchmarks.commands import READ
from benchmarks.inputs import generated
from benchmarks.measure import build_megabytes, clean_build, python, reportgen
from benchmarks.rows import larger, longer, row
from tests.support import INT8


def containers(browser, scratch):
    folder = generated("containers")
    for size, label in (("small", "small model"), ("large", "25 MB model")):
        for path in sorted((folder / size).iterdir()):
            read = f"`read_model` {python(READ, path):.2f} s"
            row(f"`build`, `{path.name}`, {label}", f"{clean_build(path):.2f} s", read)
    clean, again = _build_twice(INT8, scratch / "alone")
    for crowd in sorted(folder.glob("*,000 *")):
        first, second = _build_twice(crowd, scratch / crowd.name)
        longer(f"{crowd.name} beside a model", first, "model alone", clean)
        longer("The same, nothing changed", second, "model alone", again)
    large, small = (build_megabytes(folder / name) for name in ("1GB.litertlm", "25MB.litertlm"))
    larger("Memory, 1 GB `.litertlm`", large, "25 MB one", small)


def _build_twice(path, site):
    return [reportgen("build", path, "-o", site) for _ in range(2)]
