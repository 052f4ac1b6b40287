"""TFLite's embedded metadata, for which no dependency has bindings. Fields go by their place in metadata_schema.fbs."""

import flatbuffers
import numpy as np


def _write(builder, value):
    """A dict is a table, a list a vector of tables, an int a one-byte enum, and a numpy scalar itself."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        offsets = [_write(builder, item) for item in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    offsets = {place: _write(builder, item) for place, item in value.items() if not isinstance(item, int | np.generic)}
    builder.StartObject(max(value) + 1)
    for place, item in value.items():
        if place in offsets:
            builder.PrependUOffsetTRelativeSlot(place, offsets[place], 0)
        elif isinstance(item, np.generic):
            getattr(builder, f"Prepend{item.dtype.name.capitalize()}Slot")(place, item.item(), 0)
        else:
            builder.PrependUint8Slot(place, item, 0)
    return builder.EndObject()


def image_model_metadata(name, author, mean, std, label_file):
    """For one RGB input and one output with labels."""
    rgb_content = {0: 2, 1: {0: 1}}
    normalization = {0: 1, 1: {0: np.float32([mean]), 1: np.float32([std])}}
    image = {0: "image", 3: rgb_content, 4: [normalization]}
    scores = {0: "scores", 6: [{0: label_file, 2: 2}]}
    return metadata(image, scores, {0: name, 4: author})


def union(kind, *fields):
    return {0: kind, 1: dict(enumerate(fields))}


def port(content=None, steps=()):
    return {0: "name", 4: list(steps)} | ({3: content} if content else {})


def metadata(given=None, returned=None, credits=None):
    builder = flatbuffers.Builder()
    subgraph = {2: [given or port()], 3: [returned or port()]}
    builder.Finish(_write(builder, {3: [subgraph]} | (credits or {})), file_identifier=b"M001")
    return bytes(builder.Output())
