"""What reportgen publishes and stores. Each new field needs a default, so that older records still open."""
