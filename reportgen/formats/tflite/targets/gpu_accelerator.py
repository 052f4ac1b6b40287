"""Compile models with LiteRT's GPU accelerator, on a real Vulkan driver or on a browser's software one."""

import ctypes
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ai_edge_litert.compiled_model import CompiledModel, HardwareAccelerator

from reportgen.formats.tflite.targets.native import native_output

_BROWSER_FOLDERS = (Path("/usr/lib/chromium"), Path("/opt/google/chrome"))
_DRIVER, _LOADER = "vk_swiftshader_icd.json", "libvulkan.so.1"
_REFUSALS = re.compile(
    r"not supported by GPU delegate:\n(.*?)^(?:No|\d+) operations will run", re.DOTALL | re.MULTILINE
)
_ADAPTER = re.compile(r"Selected adapter: ([^,\n]+)")
# LiteRT speaks of dynamic-sized tensors only once in a process, so those words would depend on the order of the models.
_COMPLAINT = re.compile(
    r"(?m)^(?:ERROR|WARNING): (?!.*(?:_registry\.cc|InitGoogle|Following operations|dynamic-sized tensors))(.*)"
)
_NO_DRIVER = re.compile("No adapters found|Failed to initialize WebGPU|GPU accelerator could not be loaded")


@dataclass(frozen=True)
class Compilation:
    log: str
    error: str | None = None
    is_whole: bool = False
    delegated: int = 0
    """How many ops."""

    @property
    def lacks_driver(self) -> bool:
        return bool(_NO_DRIVER.search(self.log))

    @property
    def adapter(self) -> str | None:
        return match[1] if (match := _ADAPTER.search(self.log)) else None

    @property
    def complaints(self) -> str:
        return "\n".join(_COMPLAINT.findall(self.log)) or self.error or ""

    @property
    def refusals(self) -> dict[str, list[str]]:
        """The accelerator's reasons, by the name of the op. It does not say which of those ops it means."""
        reasons: dict[str, list[str]] = {}
        for line in dict.fromkeys(line for block in _REFUSALS.findall(self.log) for line in block.splitlines()):
            op, _, reason = line.removeprefix("CUSTOM ").partition(":")
            reasons.setdefault(op, []).append(reason.strip())
        return reasons


class Accelerator:
    def __init__(self) -> None:
        _offer_software_driver()
        self._environment: Any = None

    def compile(self, content: bytes) -> Compilation:
        with native_output() as printed:
            try:
                model = CompiledModel.from_buffer(
                    content, HardwareAccelerator.GPU | HardwareAccelerator.CPU, self._environment
                )
            except (RuntimeError, ValueError) as error:
                return Compilation(printed(), str(error))
            self._environment = model.environment
            shares = model.get_delegation_metrics()["accelerators"]
            on_gpu = (share for share in shares if share["hardware_type"] == HardwareAccelerator.GPU)
            delegated = sum(share["delegated_node_count"] for share in on_gpu)
            return Compilation(printed(), None, model.is_non_cpu_fully_accelerated(), delegated)


def _offer_software_driver() -> None:
    """A real GPU is still preferred, and a driver that the user chose with VK_DRIVER_FILES is the only one."""
    for folder in _BROWSER_FOLDERS:
        if (folder / _DRIVER).is_file():
            os.environ.setdefault("VK_ADD_DRIVER_FILES", str(folder / _DRIVER))
            try:
                ctypes.CDLL(_LOADER)
            except OSError:
                ctypes.CDLL(str(folder / _LOADER))
            return
