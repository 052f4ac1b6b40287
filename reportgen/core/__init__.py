"""What every other part speaks in: the model, the record, ops, graph walks and text."""
