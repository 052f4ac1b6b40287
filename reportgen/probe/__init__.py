"""`reportgen probe`: the true values of the tensors inside a TFLite model. Only this package runs a model."""
