"""How TFLite models are shown."""

from reportgen.formats.traits import Traits

TFLITE = Traits("TFLite", tensors_go_by_index=True, nodes_have_names=False)
