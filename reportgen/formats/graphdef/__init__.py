"""GraphDefs, MetaGraphs and SavedModels. Only `read` imports TensorFlow."""
