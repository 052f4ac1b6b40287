"""The rows of GraphDef, MetaGraph and SavedModel in the table of formats."""

from pathlib import Path
from typing import TYPE_CHECKING

from reportgen import limits
from reportgen.core.source import HEAD_BYTES, Content, ModelSource
from reportgen.errors import MissingLibrary, memory_cap
from reportgen.formats.base import Examined, Format
from reportgen.formats.graphdef.checkpoints import checkpoint_files, checkpoint_prefix
from reportgen.formats.graphdef.recognise import is_binary_metagraph, recognise_graph
from reportgen.settings import ModelSettings

if TYPE_CHECKING:
    from reportgen.formats.converter import Converter
    from reportgen.formats.runner import Runner


class GraphFormat(Format):
    runtime = "TensorFlow"
    extensions = frozenset({".pb", ".pbtxt", ".meta"})
    owns_extensions = False
    refusals = frozenset(
        {
            "dangling-input",
            "duplicate-node",
            "graph-refused",
            "variables-missing",
            "variables-damaged",
            "variables-incomplete",
        }
    )
    takes_stated_ports = True
    is_heavy = True
    fragile_library = "tensorflow"

    def recognise(self, head: bytes) -> Content | None:
        content = recognise_graph(head)
        return content if content and content.kind == self.name else None

    def check_size(self, content: Content, size: int) -> None:
        largest = limits.TEXT_GRAPH_BYTES if content.text_encoding else limits.BINARY_GRAPH_BYTES
        limits.check(size, largest, "bytes of graph")

    def examine(self, source: ModelSource, stated: ModelSettings, cautious: bool = False) -> Examined:
        require_tensorflow(source.source)
        from reportgen.formats.graphdef.analyse.report import analyse_graph
        from reportgen.formats.graphdef.fingerprint import with_fingerprint
        from reportgen.formats.graphdef.read.reader import read_graph

        model = read_graph(source, infer_shapes=not cautious)
        return Examined(with_fingerprint(analyse_graph(model, source, stated), model))

    def runner(self, source: ModelSource, stated: ModelSettings, signature: str | None) -> "Runner":
        report = self.examine(source, stated).report
        from reportgen.formats.graphdef.execute.runner import GraphRunner

        return GraphRunner(source, report, signature)

    def converter(self, source: ModelSource, stated: ModelSettings) -> "Converter":
        require_tensorflow(source.source)
        from reportgen.formats.graphdef.convert.converting import GraphConverter

        return GraphConverter(source, stated)


class MetaGraphFormat(GraphFormat):
    def other_files(self, path: Path) -> list[Path]:
        return checkpoint_files(path.with_suffix("")) if path.suffix else []

    def neighbours(self, file_name: str) -> list[str]:
        prefix = file_name.rpartition(".")[0]
        return [prefix, f"{prefix}.index", f"{prefix}.data-*"] if prefix else []

    def file_for(self, path: Path) -> Path | None:
        """From a checkpoint's prefix, or any of its files."""
        meta = Path(f"{checkpoint_prefix(path)}.meta")
        # Unity keeps a .meta file beside every asset.
        if path.suffix.lower() in self.extensions or not meta.is_file():
            return None
        with meta.open("rb") as file:
            return meta if is_binary_metagraph(file.read(HEAD_BYTES)) else None


class SavedModelFormat(GraphFormat):
    folder_names = ("saved_model.pb", "saved_model.pbtxt")
    loading_details = ("Tags",)

    def folder_files(self, path: Path) -> list[Path] | None:
        if path.name.lower() not in self.folder_names:
            return None
        return sorted(file for file in path.parent.glob("variables/variables.*") if file.is_file())

    def neighbours(self, file_name: str) -> list[str]:
        return ["variables/variables.*", "assets/*", "assets.extra/*", "keras_metadata.pb"]

    def other_files(self, path: Path) -> list[Path]:
        """Not fingerprint.pb, which only sums up the others, under a random id."""
        if self.folder_files(path) is None:
            return []
        found = [*path.parent.glob("assets*/**/*"), path.parent / "keras_metadata.pb"]
        return sorted(file for file in found if file.is_file() and not file.name.startswith("."))


def require_tensorflow(model_name: str) -> None:
    try:
        import reportgen.formats.graphdef.read.private_api  # noqa: F401
    except Exception as error:  # a broken install fails in any way
        if isinstance(error, ModuleNotFoundError) and error.name == "tensorflow":
            raise MissingLibrary(
                f"{model_name} needs TensorFlow, which is not installed. Run 'pip install .' in reportgen's checkout."
            ) from error
        raise MissingLibrary(
            f"{model_name} needs TensorFlow, which fails to import with {type(error).__name__}. "
            f"Run 'python -c \"import tensorflow\"' to see why.{memory_cap()}"
        ) from error
