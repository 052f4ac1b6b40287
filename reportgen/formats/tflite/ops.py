"""Custom ops that stand for a network compiled for an accelerator, and what each needs."""

PRECOMPILED = {
    "edgetpu-custom-op": "a Coral Edge TPU and its delegate (libedgetpu)",
    "ethos-u": "an Arm Ethos-U NPU and its driver",
    "DISPATCH_OP": "the NPU that it was compiled for and its LiteRT dispatch library",
}
