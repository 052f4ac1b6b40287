"""Ops that need more than a kernel: an accelerator, or scratch memory."""

from typing import NamedTuple


class Accelerator(NamedTuple):
    name: str
    needs: str


EDGE_TPU_OP, ETHOS_U_OP = "edgetpu-custom-op", "ethos-u"
PRECOMPILED = {
    EDGE_TPU_OP: Accelerator("Edge TPU", "a Coral Edge TPU and its delegate (libedgetpu)"),
    ETHOS_U_OP: Accelerator("Ethos-U", "an Arm Ethos-U NPU, and TFLite Micro built with its driver and AddEthosU()"),
    "DISPATCH_OP": Accelerator("NPU", "the NPU that it was compiled for and its LiteRT dispatch library"),
}

NEEDS_SCRATCH = frozenset(
    """LSTM UNIDIRECTIONAL_SEQUENCE_LSTM SVDF TRANSPOSE_CONV MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_ALL MIRROR_PAD
    ADD_N""".split()  # noqa: SIM905
)
"""In TFLite Micro's reference kernels."""
