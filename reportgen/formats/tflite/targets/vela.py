"""What Arm's Vela compiler puts on an Ethos-U, what it leaves to the CPU, and what the result costs."""

import csv
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportgen.core.answers import Answer
from reportgen.core.extent import whole_file
from reportgen.core.model import OMITTED, Graph, Node, NodeAddress
from reportgen.core.record.device import Fallback, LayerCycles
from reportgen.core.text import decode_name, plural, some_of
from reportgen.errors import LibraryError
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import ETHOS_U_OP, PRECOMPILED
from reportgen.formats.tflite.read.reader import read_tflite
from reportgen.formats.tflite.targets.arena import activation_space, allowance
from reportgen.formats.tflite.targets.fixed_size import ask_at_fixed_size
from reportgen.formats.tflite.targets.micro_rules import VARYING_SHAPES, certain_refusal, has_varying_shapes
from reportgen.formats.tflite.targets.native import STOPPED, publishable, require_package, version_of
from reportgen.formats.tflite.targets.question import Question
from reportgen.formats.tflite.targets.rewriting import packed, unpacked

_WARNING = re.compile(r"operator: \S+, ofm: '(.*)'\r?\nReason: (.+(?:\r?\n.+)?)")
_REFUSAL = re.compile(r"(?:^|^RuntimeError: Compilation failed: )Error: (.*(?:\r?\n .*)*)", re.MULTILINE)
_TABLE = r'<table name="{}">\s*<!\[CDATA\[\s*(.*?)\s*\]\]>'
_WEIGHT_MEMORIES = ("dram", "on_chip_flash", "off_chip_flash")
_NO_REASON = "Vela leaves it to the CPU."


def require() -> None:
    require_package("ethosu", "vela", "ethos-u-vela")


def ask(question: Question) -> Answer:
    if any(node.op in PRECOMPILED for _, _, node in question.model.all_nodes()):
        return question.not_tried("The file is already compiled.")
    return ask_at_fixed_size(question, _ask, f"Vela {version_of('ethos-u-vela')}")


def _ask(question: Question, path: Path) -> Answer:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        names = _copy_with_distinct_names(question.model, path, folder / "model.tflite")
        code, log = _compile(question, folder)
        if code == 0:
            return _Compiled(question, names, folder / "output", log).answer()
    if code < 0 or not (refusal := _REFUSAL.search(log)):
        raise LibraryError(f"Vela crashed (exit code {code}).")
    return question.answer("no", message=publishable(f"Vela refuses it. {refusal[1]}", path))


def _copy_with_distinct_names(model: TfliteModel, path: Path, copy: Path) -> list[list[str]]:
    """Vela speaks of an op by its tensors' names. Returns those of the copy, by graph and tensor."""
    names = [[tensor.name for tensor in graph.tensors] for graph in model.graphs]
    uses = Counter(name for each in names for name in each)
    content = path.read_bytes()
    if "" in uses or max(uses.values(), default=1) > 1:
        objects = unpacked(content)
        for at, subgraph in enumerate(objects.subgraphs):
            for index, tensor in enumerate(subgraph.tensors or ()):
                if not names[at][index] or uses[names[at][index]] > 1:
                    tensor.name = names[at][index] = f"tensor {index} of subgraph {at}"
        content = packed(objects)
    copy.write_bytes(content)
    return names


def _compile(question: Question, folder: Path) -> tuple[int, str]:
    """In a process of its own, since Vela keeps state in its modules."""
    command = [sys.executable, "-P", "-m", "ethosu.vela", "model.tflite", "--output-dir", "output", "--enable-debug-db"]
    # The larger NPUs would otherwise keep most activations in DRAM, and report only the cache as SRAM.
    command += ["--accelerator-config", question.name, "--memory-mode", "Shared_Sram"]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=question.timeout)
    except subprocess.TimeoutExpired:
        raise LibraryError(STOPPED) from None
    return done.returncode, decode_name(done.stdout + done.stderr)


class _Compiled:
    def __init__(self, question: Question, names: list[list[str]], folder: Path, log: str) -> None:
        self._question, self._model, self._names, self._folder = question, question.model, names, folder
        self._reasons = {name: publishable(reason, folder) for name, reason in _WARNING.findall(log)}
        with (folder / "model_vela.tflite").open("rb") as file:
            extent = whole_file(file)
            self._bytes, self._result = extent.size, read_tflite(extent, None)

    def answer(self) -> Answer:
        kept = [(graph, node) for _, graph, node in self._result.all_nodes() if node.op != ETHOS_U_OP]
        if len(kept) == sum(len(graph.nodes) for graph in self._result.graphs):
            fallback = [self._fallback(address) for address, _, _ in self._model.all_nodes()]
            message = " ".join(["No op goes to the NPU.", *(op.reason for op in fallback[:1])])
            return self._question.answer("no", message=message, accelerator="NPU", fallback=fallback)
        left = sorted(self._originals(kept))
        fields = {"accelerator": "NPU", "fallback": [self._fallback(address) for address in left], **self._costs(kept)}
        if len(left) < len(kept):
            fields["notes"].append(f"The CPU also runs {plural(len(kept) - len(left), 'op')} that Vela added.")
        if lacking := some_of(dict.fromkeys(node.op for graph, node in kept if certain_refusal(graph, node))):
            fields["message"] = f"TFLite Micro, which runs the rest, is predicted to lack a kernel for {lacking}."
        elif kept and has_varying_shapes(self._model):
            fields["message"] = f"The ops on the CPU may give wrong results. {VARYING_SHAPES}"
        else:
            fields["whole_ram_bytes"] = max(fields["ram_bytes"], activation_space(self._result)) + allowance(
                self._result
            )
        return self._question.answer("partly" if kept else "runs", **fields)

    def _originals(self, kept: list[tuple[Graph, Node]]) -> set[NodeAddress]:
        known = {
            (node.op, self._names[at][tensor]): (at, index)
            for (at, index), _, node in self._model.all_nodes()
            for tensor in _known_by(node)
        }
        nameless = {node.op for _, node in kept if not _known_by(node)}
        keys = ((node.op, graph.tensors[tensor].name) for graph, node in kept for tensor in _known_by(node))
        found = {known[key] for key in keys if key in known}
        return found | {address for address, _, node in self._model.all_nodes() if node.op in nameless}

    def _fallback(self, address: NodeAddress) -> Fallback:
        at, index = address
        names = [self._names[at][tensor] for tensor in self._model.graphs[at].nodes[index].outputs]
        # Vela parts a fused activation from its op, whose result it then renames.
        reasons = (self._reasons.get(name + ending) for name in names for ending in ("", "_act"))
        return Fallback(at, index, next(filter(None, reasons), _NO_REASON))

    def _costs(self, kept: list[tuple[Graph, Node]]) -> dict[str, Any]:
        with next(self._folder.glob("*_summary_*.csv")).open(encoding="utf-8", newline="") as file:
            summary = next(csv.DictReader(file))
        notes = [
            f"Vela's estimates for {summary['system_config']}, with all activations in SRAM. It does not check that "
            "they fit a device. Its flash is for weights and NPU commands.",
            "In all, a device stores the whole compiled file. Its RAM in all is reportgen's generous estimate, with "
            "TFLite Micro's bookkeeping and the state and scratch of reference kernels on the CPU.",
        ]
        if kept:
            notes.append("Ops on the CPU add nothing to the cycles, though they may well take the most time.")
        if not (layers := self._layers()):
            notes.append("Vela gives no cycles by layer for this model's main subgraph.")
        in_flash = sum(float(summary[f"{memory}_memory_used"]) for memory in _WEIGHT_MEMORIES)
        return {
            "ram_bytes": round(1024 * float(summary["sram_memory_used"])),
            "ram_basis": "of SRAM for activations",
            "flash_bytes": round(1024 * in_flash) + _constant_bytes(kept),
            "whole_flash_bytes": self._bytes,
            "cycles": round(float(summary["cycles_total"])),
            "layers": layers,
            "notes": notes,
        }

    def _layers(self) -> list[LayerCycles]:
        """Vela lists the model's ops in order, and the ops that it made of them for its last subgraph alone."""
        text = (self._folder / "model_debug.xml").read_text("utf-8", "replace")
        addresses = (address for address, _, _ in self._model.all_nodes())
        pairs = zip(_rows(text, "source"), addresses, strict=False)
        sources = {row["id"]: address for row, address in pairs if row["ext_key"] == str(address[1])}
        layers: dict[NodeAddress, LayerCycles] = {}
        for row in _rows(text, "perf"):
            if (address := sources.get(row["source_id"])) and row["operator"] != "Passthrough":
                layer = layers.setdefault(address, LayerCycles(*address, 0, 0))
                layer.cycles += int(row["op_cycles"])
                layer.ram_bytes = max(layer.ram_bytes, int(row["staging_usage"]))
        return [layers[address] for address in sorted(layers)] if any(at == 0 for at, _ in layers) else []


def _known_by(node: Node) -> list[int]:
    """Its results or, if it has none, the variable that it writes."""
    return node.outputs or [index for index in node.inputs[:1] if index != OMITTED]


def _constant_bytes(nodes: list[tuple[Graph, Node]]) -> int:
    """Vela's own figure leaves out those of the CPU's ops."""
    operands = (graph.tensors[index] for graph, node in nodes for index in node.inputs if index != OMITTED)
    return sum({tensor.storage: tensor.weights.stored_bytes for tensor in operands if tensor.weights}.values())


def _rows(text: str, table: str) -> Iterator[dict[str, str]]:
    match = re.search(_TABLE.format(table), text, re.DOTALL)
    return csv.DictReader(match[1].splitlines() if match else ())
