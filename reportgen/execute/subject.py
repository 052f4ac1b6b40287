"""The model under the probe, and the tensors that the user means."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from reportgen.core.extent import Extent
from reportgen.core.model import Graph, Signature
from reportgen.core.source import ModelSource
from reportgen.core.text import some_of
from reportgen.discover.locate import locate_model
from reportgen.errors import ModelError, UsageError, nearest
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.read.reader import read_tflite


@dataclass(frozen=True)
class Subject:
    path: Path
    extent: Extent
    model: TfliteModel
    signature: Signature | None

    @property
    def graph_index(self) -> int:
        return self.signature.graph if self.signature else 0

    @property
    def graph(self) -> Graph:
        return self.model.graphs[self.graph_index]

    def tensor_indices(self, wanted: Iterable[int | str]) -> list[int]:
        """Each is an index, a name or a signature key."""
        tensors = self.graph.tensors
        names = {tensor.name: tensor.index for tensor in reversed(tensors)}
        for signature in [self.signature] if self.signature else self.model.signatures:
            if signature.graph == self.graph_index:
                names = signature.outputs | signature.inputs | names
        indices = []
        for one in map(str, wanted):
            if one.isdecimal() and int(one) < len(tensors):
                indices.append(int(one))
            elif one in names:
                indices.append(names[one])
            elif one.isdecimal():
                raise UsageError(f"{self.path} has no tensor {one}. Its indices run from 0 to {len(tensors) - 1}.")
            else:
                raise UsageError(f"{self.path} has no tensor '{one}'.{nearest(one, names)}")
        return list(dict.fromkeys(indices))


@contextmanager
def open_subject(path: Path, signature_key: str | None) -> Iterator[Subject]:
    located = locate_model(path)
    file = located.file
    if file.is_heavy:
        raise UsageError(
            f"{path} is a TensorFlow graph, and probe runs TFLite models. Its page says how to run or convert it."
        )
    with closing(file.models()) as sources:
        try:
            extent = _member(sources, located.member or file.source, path).extent
            model = read_tflite(extent, file.path.parent)
        except ModelError as error:
            raise ModelError(f"{path}: {error}") from error
        signatures = {signature.key: signature for signature in model.signatures}
        if signature_key is not None and signature_key not in signatures:
            raise UsageError(f"{path} has no signature '{signature_key}'.{nearest(signature_key, signatures)}")
        yield Subject(path, extent, model, None if signature_key is None else signatures[signature_key])


def _member(sources: Iterator[ModelSource], wanted: str, path: Path) -> ModelSource:
    others = []
    for source in sources:
        if source.source == wanted:
            return source
        others.append(source.source.partition("/")[2])
    raise UsageError(f"{path}: name one of the bundle's models after it, with a slash: {some_of(others, 10)}.")
