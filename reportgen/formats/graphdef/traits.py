"""How TensorFlow graphs are shown."""

from dataclasses import replace

from reportgen.formats.traits import Traits

GRAPHDEF = Traits(
    title="GraphDef",
    family="TensorFlow graphs",
    subgraph_noun="Function",
    graphs_heading="Main graph and functions",
    tensors_go_by_index=False,
    nodes_have_names=True,
    stores_shapes=False,
    stores_scales=False,
)
METAGRAPH = replace(GRAPHDEF, title="MetaGraph")
SAVED_MODEL = replace(GRAPHDEF, title="SavedModel", keeps_variables=True, counts_only_served_ops=True)
