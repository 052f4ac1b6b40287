"""How TFLite models are shown."""

from reportgen.formats.traits import Traits

TFLITE = Traits(
    title="TFLite",
    family="TFLite",
    subgraph_noun="Subgraph",
    graphs_heading="Subgraphs",
    tensors_go_by_index=True,
    nodes_have_names=False,
    stores_shapes=True,
    stores_scales=True,
)
