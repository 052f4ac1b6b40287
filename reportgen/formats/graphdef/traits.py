"""How TensorFlow graphs are shown."""

from dataclasses import replace

from reportgen.formats.traits import Traits

GRAPHDEF = Traits("GraphDef", tensors_go_by_index=False, nodes_have_names=True)
METAGRAPH = replace(GRAPHDEF, title="MetaGraph")
SAVED_MODEL = replace(GRAPHDEF, title="SavedModel")
