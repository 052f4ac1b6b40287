"""Build a graph, and read it back as a user would."""

from reportgen import ModelSettings, Settings, read_model
from tests.builders.graphs import new_graph, v1


def written(build, folder):
    """The MetaGraph's path, and what `build` returned."""
    path = folder / "model.meta"
    with new_graph():
        result = build()
        v1.train.export_meta_graph(str(path))
    return path, result


def report_of(build, folder, **stated):
    return read_stating(written(build, folder)[0], **stated)


def read_stating(path, **stated):
    return read_model(path, Settings(models={path.name: ModelSettings(**stated)}))


def names(items):
    return [item.name.removesuffix(":0") for item in items]


def ends_of(report):
    return names(report.inputs), names(report.outputs)
