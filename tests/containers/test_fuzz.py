"""Seeded damage to each container's own structure. These parsers run in the parent process, so none may ever raise."""

import os
import random
import tarfile

import pytest

from reportgen import Settings
from reportgen.containers.language import read_either, read_metadata
from reportgen.core.serial import to_json
from reportgen.discover.walk import search
from tests.containers import test_arrays, test_language_models
from tests.containers.making import PACKERS, as_xxd, bundled, gzipped, litertlm, tarred, zipped
from tests.mutating import mutate_bytes

CASES = int(os.environ.get("REPORTGEN_FUZZ_CASES", "300"))
SEED = os.environ.get("REPORTGEN_FUZZ_SEED", "0")
MODEL = test_arrays.OTHER
METADATA = test_language_models.METADATA
GRAPH = b"\n\x06\n\x01a\x12\x01B"
FILES = {
    "a.tflite": MODEL,
    "labels.txt": b"cat",
    "é" * 60 + "/saved_model.pb": b"\x08\x01\x12\x0a\x12\x08" + GRAPH,
    "é" * 60 + "/variables/variables.index": b".",
    "w.tflite": test_language_models.with_external_weights("labels.txt"),
    "b.task": bundled({"b": MODEL}),
}
FRAGMENTS = [
    *[
        "{",
        "}",
        ";",
        ",",
        '"',
        "'",
        "\\",
        "/*",
        "*/",
        "//",
        "(",
        ")",
        "[",
        "]",
        "=",
        "-",
        "0x",
        "0b",
        "09",
        "u8",
        'R"(',
        "\\x",
        "\\777",
        "\x00",
        "ÿ",
    ],
    *(
        f"\n#{line}\n"
        for line in ("if 0", "if 1", "if A", "ifndef", "elif B", "else", "endif", "define A", "include <a>", "")
    ),
    "9" * 5000,
    "\n#define A " + "1, " * 99,
]


def mutate_text(text, chance):
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(chance.choice([120, len(text)]))
        at = chance.choice([at, max(len(text) - at, 0)])
        text = text[:at] + chance.choice(FRAGMENTS).encode("latin-1") + text[at + chance.choice([0, 0, 1, 9]) :]
    return text


def mutate_tar(raw, chance):
    """With the header's checksum mended, so that tarfile believes it."""
    raw = bytearray(raw)
    start = chance.choice([at for at in range(0, len(raw), tarfile.BLOCKSIZE) if raw[at + 257 : at + 262] == b"ustar"])
    at, value = chance.choice(
        [
            (156, chance.choice([*"012345x7gLKS"]).encode()),
            (124, chance.choice([b"\xff" * 12, b"\x80" + b"\x7f" * 11, b"%011o\0" % chance.randrange(9999)])),
            (chance.randrange(1024), chance.randbytes(2)),
            (0, chance.choice([b"\0", b"../", b"/", b"\xff"])),
        ]
    )
    raw[start + at : start + at + len(value)] = value
    raw[start + 148 : start + 156] = b" " * 8
    raw[start + 148 : start + 155] = b"%06o\0" % sum(raw[start : start + tarfile.BLOCKSIZE])
    return bytes(raw)


def mutate_start(raw, chance):
    return mutate_bytes(raw[:700], chance) + raw[700:]


def mutate_end(raw, chance):
    return raw[:-700] + mutate_bytes(raw[-700:], chance)


def originals():
    spellings = [
        test_arrays.spelled(name, random.Random(0), test_arrays.NOISE) for name in ("words", "characters", "text")
    ]
    return {
        "zip": [
            (name, PACKERS[name](FILES), mutate) for name in list(PACKERS)[:4] for mutate in (mutate_bytes, mutate_end)
        ],
        "tar": [
            ("a.tar", tarred(FILES), mutate_tar),
            ("a.tar", tarred(FILES, tarfile.GNU_FORMAT), mutate_tar),
            ("a.tgz", tarred(FILES), lambda raw, chance: gzipped(mutate_tar(raw, chance))),
            ("a.tgz", gzipped(tarred(FILES)), mutate_bytes),
        ],
        "gzip": [
            ("a.gz", gzipped(MODEL), mutate_bytes),
            ("a.zip.gz", zipped(FILES), lambda *given: gzipped(mutate_end(*given))),
        ],
        "litertlm": [
            ("a.litertlm", litertlm({"EMBEDDER": MODEL}, METADATA, b"words", layers=3, rate=0.5), mutate_start)
        ],
        "bundle": [("a.task", bundled({"A": MODEL, "METADATA": METADATA.SerializeToString()}), mutate_end)],
        "arrays": [("a.inc", text, mutate_text) for text in (as_xxd(MODEL), *map(str.encode, spellings))],
    }


@pytest.mark.parametrize("kind", ["zip", "tar", "gzip", "litertlm", "bundle", "arrays"])
def test_no_damage_raises(tmp_path, kind):
    seeds, outcomes = originals()[kind], set()
    for case in range(CASES):
        name, original, mutate = seeds[case % len(seeds)]
        (tmp_path / name).write_bytes(mutate(original, random.Random(f"{SEED} {case}")))
        found = search([tmp_path / name], Settings())
        assert found.files or found.failed or found.skipped, case
        for file in found.files:
            assert ".." not in file.source.split("/")
            assert to_json(file.member or file.source)
            assert [source.extent.size for source in file.models()] <= [file.bytes]
        outcomes.add(bool(found.failed))
    assert outcomes == {True, False}


def test_no_damage_to_metadata_raises():
    messages = [
        mutate_bytes(METADATA.SerializeToString(), random.Random(f"{SEED} {case}")) for case in range(5 * CASES)
    ]
    records = {to_json([read_either(bytes(message)), read_metadata(bytes(message))]) for message in messages}
    assert len(records) > 50
