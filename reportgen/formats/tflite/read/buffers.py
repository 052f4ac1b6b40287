"""Where a model's constant bytes are: in the flatbuffer, behind it, or in a file beside it."""

from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from reportgen.core.extent import Extent, whole_file
from reportgen.core.files import inside
from reportgen.core.flat import Table
from reportgen.core.model import SMALL_ELEMENTS, Finding, Graph, Tensor, Weights, elements
from reportgen.core.weights import decode_values, summarize
from reportgen.errors import damaged
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.read.schema import BufferField, ExternalField, ModelField, PairField

_MOST_BLOCK_SCALE_BYTES = 1 << 18


class _Scanned(NamedTuple):
    storage: int
    weights: Weights
    extent: Extent | None


class Buffers:
    def __init__(self, root: Table, extent: Extent, model: TfliteModel, folder: Path | None, files: ExitStack) -> None:
        self._root = root
        self._extent = extent
        self._model = model
        self._folder = folder
        self._files = files
        self._count = root.count(ModelField.BUFFERS)
        self._external = {entry.scalar(ExternalField.ID, "I"): entry for entry in root.tables(ModelField.EXTERNAL)}
        self._weight_files: dict[str, Extent | None] = {}
        self._scanned: dict[tuple[str, int, int], _Scanned] = {}
        self.external_bytes = 0

    def locate(self, index: int, owner: str) -> Extent | None:
        """None for an empty buffer: activations have those too, not only buffer 0."""
        if index >= self._count:
            if index == 0:
                return None
            raise damaged(f"{owner} refers to buffer {index} of {self._count}")
        buffer = self._root.table_at(ModelField.BUFFERS, index)
        start, size = buffer.span(BufferField.DATA)
        if not size:
            # The converter leaves an offset of 1 as a placeholder.
            start = buffer.scalar(BufferField.OFFSET, "Q")
            size = buffer.scalar(BufferField.SIZE, "Q") if start > 1 else 0
        return self._extent.part(start, size, f"the data of {owner}") if size else None

    def attach(self, tensor: Tensor, buffer: int, external_id: int) -> None:
        """Give the tensor its `storage` and `weights`, if it has bytes."""
        owner = f"tensor {tensor.index}"
        if external_id:
            key, extent = self._locate_external(external_id, owner)
        elif extent := self.locate(buffer, owner):
            key = "", extent.start, extent.size
        else:
            return
        if key not in self._scanned:
            storage = len(self._scanned)
            if external_id:
                self.external_bytes += key[2]
            else:
                self._root.buffer.spend(key[2])
            weights = self._scan(extent, tensor, storage) if extent else Weights(None, key[2])
            self._scanned[key] = _Scanned(storage, weights, extent)
        tensor.storage, tensor.weights, _ = self._scanned[key]

    def fill_block_scales(self, graphs: list[Graph]) -> None:
        """Blockwise scales lie in other tensors. In a large model there are too many to repeat in the record."""
        wanted = [
            (target, kind, graph.tensors[index])
            for graph in graphs
            for tensor in graph.tensors
            if (block := tensor.quantization)
            for target, kind, index in (
                (block.scale, float, block.scale_tensor),
                (block.zero_point, int, block.zero_point_tensor),
            )
            if index is not None and 0 <= index < len(graph.tensors)
        ]
        if sum(holder.weights.stored_bytes for _, _, holder in wanted if holder.weights) <= _MOST_BLOCK_SCALE_BYTES:
            by_storage = list(self._scanned.values())
            for target, kind, holder in wanted:
                extent = None if holder.storage is None else by_storage[holder.storage].extent
                values = decode_values(extent.read(), holder.dtype) if extent else None
                if values is not None and holder.weights and not holder.weights.non_finite:
                    target.extend(values.astype(kind).tolist())

    def _scan(self, extent: Extent, tensor: Tensor, storage: int) -> Weights:
        if extent.size <= 8 * SMALL_ELEMENTS and (count := elements(tensor.shape) or 1) <= SMALL_ELEMENTS:
            values = decode_values(extent.read(), tensor.dtype)
            if values is not None:
                self._model.small_constants[storage] = values[:count].tolist()
        return summarize(extent.chunks(), tensor.dtype)

    def _locate_external(self, external_id: int, owner: str) -> tuple[tuple[str, int, int], Extent | None]:
        entry = self._external.get(external_id)
        if entry is None or (group := entry.scalar(ExternalField.GROUP, "I")) >= self._root.count(ModelField.GROUPS):
            raise damaged(f"{owner} refers to external buffer {external_id}, which the file does not describe")
        name = self._root.table_at(ModelField.GROUPS, group).text(PairField.NAME)
        offset, size = entry.scalar(ExternalField.OFFSET, "Q"), entry.scalar(ExternalField.LENGTH, "Q")
        if name not in self._weight_files:
            self._weight_files[name] = self._open_weight_file(name)
        file = self._weight_files[name]
        return (f"/{name}", offset, size), file and file.part(offset, size, f"the external data of {owner}")

    def _open_weight_file(self, name: str) -> Extent | None:
        if self._folder and not (PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts):
            self._model.weight_files.append(name)
            if inside(self._folder, self._folder / name):
                return whole_file(self._files.enter_context((self._folder / name).open("rb")))
        shown = name.replace("\\", "/").rpartition("/")[2]
        message = f"Weights are stored in '{shown}', which is not in the model's folder. They are counted but not read."
        self._model.findings.append(Finding("weights-file-missing", "warning", message))
        self._model.unread.append(f"the weights in '{shown}'")
        return None
