"""The first half of the flow for one file: read it and analyse each model in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from reportgen.core.extent import whole_file
from reportgen.core.model import Model
from reportgen.core.record.omission import Omission
from reportgen.core.record.report import Report
from reportgen.core.source import Content, ModelSource
from reportgen.core.topology import call_order
from reportgen.discover.walk import ModelFile
from reportgen.errors import ModelError
from reportgen.formats.graphdef.model import GraphModel
from reportgen.formats.tflite.model import TfliteModel
from reportgen.settings import ModelSettings


@dataclass
class Reading:
    sha256: str = ""
    reports: list[Report] = field(default_factory=list)
    failed: list[Omission] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)
    weight_files: list[str] = field(default_factory=list)


def read_file(file: ModelFile, sha256: str | None, stated: ModelSettings, infer_shapes: bool = True) -> Reading:
    if file.needs_tensorflow:
        _require_tensorflow(file)
    reading = Reading()
    try:
        reading.sha256 = sha256 or file.sha256()
        for origin, read in _models(file, reading.sha256, infer_shapes):
            try:
                model = read()
                reading.weight_files += model.weight_files if isinstance(model, TfliteModel) else []
                reading.reports.append(_analyse(model, origin, stated))
            except ModelError as error:
                reading.failed.append(Omission(origin.source, str(error)))
    except ModelError as error:
        reading.failed.append(Omission(file.source, str(error)))
    except OSError as error:
        reading.sha256 = ""
        reading.failed.append(Omission(file.source, f"Cannot read the file: {error.strerror}."))
    if not reading.reports and not reading.failed:
        reading.skipped.append(Omission(file.source, "A zip archive with no TFLite model in it."))
    return reading


def _analyse(model: Model, source: ModelSource, stated: ModelSettings) -> Report:
    call_order(model.graphs)  # refuses calls nested past the limit before anything follows them
    if isinstance(model, TfliteModel):
        from reportgen.formats.tflite.analyse.report import analyse_tflite

        return analyse_tflite(model, source)
    from reportgen.formats.graphdef.analyse.report import analyse_graph

    assert isinstance(model, GraphModel)
    return analyse_graph(model, source, stated)


def _require_tensorflow(file: ModelFile) -> None:
    """Raised rather than listed with the file's own faults, so that it is not cached."""
    try:
        import reportgen.formats.graphdef.read.runtime  # noqa: F401
    except Exception as error:  # a broken install fails in any way
        raise ModelError(
            f"{file.source} needs TensorFlow, which fails to import with {type(error).__name__}. "
            "Run 'python -c \"import tensorflow\"' to see why."
        ) from error


def _models(file: ModelFile, sha256: str, infer_shapes: bool) -> Iterator[tuple[ModelSource, Callable[[], Model]]]:
    with file.path.open("rb") as opened:
        origin = ModelSource(file.source, file.content, whole_file(opened), sha256, file.bytes, file.path.name)
    if file.needs_tensorflow:
        from reportgen.formats.graphdef.read.reader import read_graph

        yield origin, partial(read_graph, file, infer_shapes)
        return
    from reportgen.formats.tflite.read.reader import read_tflite

    with file.path.open("rb") as opened:
        extent = whole_file(opened)
        if file.content.kind == "tflite":
            yield origin, partial(read_tflite, extent, file.path.parent)
            return
        from reportgen.containers.bundle import members

        for name, member in members(extent):
            origin = ModelSource(
                f"{file.source}/{name}",
                Content("tflite"),
                member,
                member.sha256(),
                member.size,
                name.rpartition("/")[2],
            )
            yield origin, partial(read_tflite, member, None)
