"""Readers turn a file into a `Model`. Flatbuffer and protobuf objects never leave them."""
