"""Where the error comes in: pair the inner tensors of two models, measure each layer, and name the cause."""
