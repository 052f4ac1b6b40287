"""Custom ops that stand for a network compiled for an accelerator, and what each needs."""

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
