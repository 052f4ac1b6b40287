"""TFLITE_METADATA, for which no dependency has bindings."""

import flatbuffers


def table(*fields):
    """Fields in the schema's order. None is an absent one, and a pair is a scalar's type and its value."""

    def write(builder):
        offsets = [None if field is None or isinstance(field, tuple) else _offset(builder, field) for field in fields]
        builder.StartObject(len(fields))
        for slot, (field, offset) in enumerate(zip(fields, offsets, strict=True)):
            if isinstance(field, tuple):
                getattr(builder, f"Prepend{field[0]}Slot")(slot, field[1], 0)
            elif offset:
                builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        return builder.EndObject()

    return write


def _offset(builder, value):
    if isinstance(value, str):
        return builder.CreateString(value)
    if not isinstance(value, list):
        return value(builder)
    items = [item if isinstance(item, float) else item(builder) for item in value]
    builder.StartVector(4, len(items), 4)
    for item in reversed(items):
        (builder.PrependFloat32 if isinstance(item, float) else builder.PrependUOffsetTRelative)(item)
    return builder.EndVector()


def union(kind, *fields):
    return table(("Uint8", kind), table(*fields))


def port(content=None, steps=None):
    return table("name", None, None, content, steps)


def metadata(given=None, returned=None):
    builder = flatbuffers.Builder()
    subgraph = table(None, None, [given or port()], [returned or port()])
    builder.Finish(table("Net", None, None, [subgraph])(builder), b"M001")
    return bytes(builder.Output())
