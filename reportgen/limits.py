"""Sizes past which input is refused. docs/reliability.md lists them for users."""

from reportgen.errors import ModelError

MIB = 1 << 20
GIB = 1 << 30

NODES = 500_000
TENSORS = 2_000_000
GRAPHS = 20_000
RANK = 64
OPERANDS = 100_000
UNKNOWN_OP_OUTPUTS = 64
SHARED_USES = 2_000_000
CALL_DEPTH = 100
MESSAGE_DEPTH = 100
MODEL_BYTES = 256 * GIB
BINARY_GRAPH_BYTES = 2 * GIB - 1  # protobuf's own limit
TEXT_GRAPH_BYTES = 512 * MIB
BUNDLE_MEMBERS = 1_000
BUNDLE_DEPTH = 4
ARCHIVE_MEMBERS = 500_000
ARCHIVE_MODELS = 10_000
ZIP_DIRECTORY_BYTES = 128 * MIB
HEADER_BYTES = 4 * MIB
SOURCE_CODE_BYTES = 2 * GIB
UNPACKED_BYTES = 4 * GIB
PACKING_RATIO = 200
LABEL_FILE_BYTES = 16 * MIB
RECORD_BYTES = 1 * GIB
CARD_BYTES = 1 * MIB
CARD_IMAGE_BYTES = 20 * MIB


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ModelError(f"It has {count:,} {what}, over reportgen's limit of {limit:,}.")
