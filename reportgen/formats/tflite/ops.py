"""Custom ops that reportgen knows by name."""

PRECOMPILED = {
    "edgetpu-custom-op": "a Coral Edge TPU and its delegate (libedgetpu)",
    "ethos-u": "an Arm Ethos-U NPU and its driver",
    "DISPATCH_OP": "the NPU that it was compiled for and its LiteRT dispatch library",
}

DETECTION_OP = "TFLite_Detection_PostProcess"
