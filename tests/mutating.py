"""Seeded damage to a file's bytes."""

import struct

EXTREMES = [0, 1, 2, 127, 255, 1000, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF]


def mutate_bytes(raw, chance):
    raw = bytearray(raw)
    if chance.random() < 0.1:
        return raw[: chance.randrange(8, len(raw))]
    for _ in range(chance.choice([1, 1, 2, 4, 16])):
        at = chance.randrange(len(raw) - 4)
        kind = chance.randrange(4)
        if kind == 0:
            raw[at] ^= 1 << chance.randrange(8)
        elif kind == 1:
            raw[at] = chance.randrange(256)
        else:
            struct.pack_into(
                "<I", raw, at - at % 4, chance.choice(EXTREMES) if kind == 2 else chance.randrange(len(raw))
            )
    return raw
