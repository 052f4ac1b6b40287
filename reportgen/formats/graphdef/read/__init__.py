"""GraphDefs, MetaGraphs and SavedModels. Importing a module of this package imports TensorFlow."""
