"""Models in C and C++ source, against what a compiler makes of the same text."""

import random
import shutil
import subprocess

import pytest

from reportgen import ModelError, UsageError, model_bytes, read_model
from tests.builders.tflite import convolutions
from tests.containers.finding import found_in, sha256, unpacked_by_pasted_code
from tests.containers.making import as_xxd, write
from tests.support import codes

MODEL, OTHER = (content + bytes(-len(content) % 8) for content in (convolutions(2).bytes(), convolutions(1).bytes()))
NOISE = [
    " ",
    "\n",
    "\r\n\t",
    " /* 0x12, }; \" ' */ ",
    " // {0x54, 0x46}; don't\n",
    "\n#line 7\n",
    "\n  # define STEP 12\n",
    "\n#if 0\n 1, 2, 3,\n#endif\n",
    "\n#ifdef UNUSED /* 7, */\n#endif\n",
    " \\\n",
]


def signed(value, width=1):
    return value - (value >> (8 * width - 1) << 8 * width)


def character(value):
    return f"'{chr(value)}'" if 32 <= value < 127 and chr(value) not in "'\\" else f"'\\x{value:x}'"


def escaped(content, chance):
    """Each escape is as short as what follows it allows."""
    parts = []
    for value, following in zip(content, [*content[1:], 32], strict=True):
        is_free = chr(following) not in "0123456789abcdefABCDEF"
        forms = [f"\\{value:03o}", *([f"\\x{value:x}", f"\\{value:o}"] if is_free else [])]
        if 32 <= value < 127 or value in (9, 10):
            forms.append({9: "\\t", 10: "\\n", 34: '\\"', 63: "\\?", 92: "\\\\"}.get(value, chr(value)))
        parts.append(chance.choice(forms))
    return '"' + "".join(parts) + '"'


LISTS = {
    "hex": ("alignas(8) const unsigned char {}[] =", 1, "0x{:02x}".format),
    "short_hex": ('const uint8_t {}[] __attribute__((aligned(16), section(".rodata"))) =', 1, "0X{:X}u".format),
    "decimal": ("static const uint8_t PROGMEM {}[COUNT] =", 1, str),
    "octal": ("[[maybe_unused]] unsigned char {}[]", 1, "0{:o}".format),
    "binary": ("const uint8_t {}[] PROGMEM =", 1, lambda value: f"0b{value >> 4:04b}'{value & 15:04b}"),
    "negative": ("const int8_t {}[] =", 1, lambda value: str(signed(value))),
    "cast": ("const char {}[] =", 1, "(char) 0x{:02x}".format),
    "static_casts": ("const char {}[] =", 1, "static_cast<char>({})".format),
    "characters": ("const char {}[] =", 1, character),
    "std_byte": ("constexpr std::byte {}[] =", 1, "std::byte{{{}}}".format),
    "std_array": ("const std::array<uint8_t, COUNT> {} PROGMEM =", 1, hex),
    "halves": ("const uint16_t {}[] =", 2, "0x{:04x}".format),
    "words": ("static uint32_t {}[] =", 4, "0x{:08x}UL".format),
    "signed_words": ("const int {}[] =", 4, lambda value: str(signed(value, 4))),
    "long_words": ("const uint64_t {}[] =", 8, "UINT64_C({})".format),
}
STRINGS = {"text": "const char {}[] =", "pointer": "const char* const {} =", "sized": "unsigned char {}[COUNT + 1] ="}


def spelled(name, chance, noise):
    if name in STRINGS:
        rows = (escaped(MODEL[start : start + 5], chance) for start in range(0, len(MODEL), 5))
        return f"{STRINGS[name].format(name)} {''.join(row + chance.choice(noise[:5]) for row in rows)};\n"
    declaration, width, spell = LISTS[name]
    values = (int.from_bytes(MODEL[start : start + width], "little") for start in range(0, len(MODEL), width))
    body = "".join(f"{chance.choice(noise)}{spell(value)}," for value in values)
    body = f"{{{body}}}" if name == "std_array" else body[: chance.choice([-1, None])]
    return f"{declaration.format(name)} {{{body}\n}};\n"


@pytest.mark.parametrize("name", [*LISTS, *STRINGS])
@pytest.mark.parametrize("noise", [[" "], NOISE], ids=["clean", "noisy"])
def test_every_form_alone_in_a_folder(tmp_path, name, noise):
    path = write(tmp_path / "model.h", spelled(name, random.Random(name), noise).encode())
    assert found_in(tmp_path) == ({f"model.h/{name}": sha256(MODEL)}, {}, {})
    assert unpacked_by_pasted_code(path) == {f"model.h/{name}": MODEL}


@pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler")
def test_all_forms_in_one_file_are_what_the_compiler_gets(tmp_path):
    names, chance = [*LISTS, *STRINGS], random.Random(1)
    start = f"#include <array>\n#include <cstdint>\n#include <cstdio>\n#define PROGMEM\n#define COUNT {len(MODEL)}\n"
    dump = "".join(f"fwrite(&{name}[0], 1, COUNT, stdout);" for name in names)
    text = start + "".join(spelled(name, chance, NOISE) for name in names) + f"int main() {{ {dump} }}"
    source = write(tmp_path / "all.cpp", text.encode())
    subprocess.run(["g++", "-std=c++17", "-w", source, "-o", tmp_path / "all", "-fmax-errors=3"], check=True)
    assert subprocess.run([tmp_path / "all"], capture_output=True).stdout == MODEL * len(names)
    assert found_in(source) == ({f"all.cpp/{name}": sha256(MODEL) for name in sorted(names)}, {}, {})


def numbers(content):
    return ", ".join(map(str, content))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"#if A\nchar a[] SECTION(x) = {{\n#else\nchar a[] = {{\n#endif\n{numbers(MODEL)}}};", {"a": MODEL}),
        (
            f"#if A\nchar a[] = {{{numbers(MODEL)}}};\n#else\nchar a[] = {{{numbers(OTHER)}}};\n#endif",
            {"a": MODEL, "a-2": OTHER},
        ),
        (f"#if 0\nchar a[] = {{{numbers(MODEL)}}};\n#else\nchar a[] = {{{numbers(OTHER)}}};\n#endif", {"a": OTHER}),
        (f"/* char a[] = {{{numbers(MODEL)}}}; */\nchar a[] = {{{numbers(OTHER)}}};", {"a": OTHER}),
        (f"int t[] = {{{numbers(range(99))}}};\nnamespace n {{ char b[] = {{{numbers(MODEL)}}}; }}", {"b": MODEL}),
        (f"char a[{len(MODEL) + 8}] = {{{numbers(MODEL)}}};", {"a": MODEL + bytes(8)}),
        (f"char a[9999] = {{{numbers(MODEL)}}};\n#define A_SIZE {len(MODEL)}\n", {"a": MODEL}),
        (f"char a[] = {{{numbers(MODEL)}, 0}};\nconst int a_len = {len(MODEL)};", {"a": MODEL}),
        (f"#define DATA {{ \\\n{numbers(MODEL)} \\\n}}\n", {"DATA": MODEL}),
        (f"// To be included\n{numbers(MODEL)}\n", {"array": MODEL}),
        (f"std::vector<unsigned char> kModel{{{numbers(MODEL)}}};", {"kModel": MODEL}),
    ],
    ids=range(11),
)
def test_declarations(tmp_path, text, expected):
    path = write(tmp_path / "m.inc", text.encode())
    assert unpacked_by_pasted_code(path) == {f"m.inc/{name}": content for name, content in expected.items()}
    assert found_in(tmp_path)[0] == {f"m.inc/{name}": sha256(content) for name, content in expected.items()}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_as_editors_save_it(tmp_path, encoding, line_end):
    path = write(tmp_path / "M.CPP", ("// é\n" + as_xxd(MODEL).decode()).replace("\n", line_end).encode(encoding))
    assert found_in(tmp_path)[0] == {"M.CPP/g_model": sha256(MODEL)}
    assert unpacked_by_pasted_code(path) == {"M.CPP/g_model": MODEL}


def test_large_array_under_any_name_if_named(tmp_path):
    large = MODEL + random.Random(0).randbytes(400_000)
    assert model_bytes(write(tmp_path / "model.txt", as_xxd(large))) == large


def test_plain_array_needs_no_reportgen_to_open(tmp_path):
    assert "reportgen" not in read_model(write(tmp_path / "m.cc", as_xxd(MODEL))).snippets["python"]


def test_guesses_and_wrong_lengths_are_said(tmp_path):
    first, rest = numbers(MODEL[:40]), numbers(MODEL[40:])
    text = (
        f"#define B 1\nchar a[] = {{{first},\n#ifdef A\n1, 2\n#elif B\n{rest}\n#else\n3\n#endif\n}};\nint a_len = 77;"
    )
    report = read_model(write(tmp_path / "m.c", text.encode()))
    assert (report.sha256, codes(report)) == (sha256(MODEL), ["array-conditional", "array-length"])


def test_what_is_no_whole_model(tmp_path):
    sources = {
        "cut.c": as_xxd(MODEL)[:2000],
        "macro.c": as_xxd(MODEL).replace(b"\n}", b", PADDING}"),
        "shift.c": as_xxd(MODEL).replace(b"\n}", b", (1 << 2)}"),
        "wide.c": as_xxd(MODEL).replace(b"\n}", b", 256}"),
        "included.c": as_xxd(MODEL).replace(b"\n}", b',\n#include "rest.txt"\n}'),
        "placeholder.h": as_xxd(MODEL[:8]).replace(b"[]", b"[4096]"),
        "ordinary.c": b'const char* mark = "TFL3"; int table[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};',
        "empty.h": b"",
    }
    for name, content in sources.items():
        write(tmp_path / name, content)
    (tmp_path / "dangling.h").symlink_to("gone")
    models, failed, skipped = found_in(tmp_path)
    assert (models, list(failed)) == ({}, ["cut.c/g_model"])
    assert [source.partition(".")[0] for source in skipped] == ["included", "macro", "placeholder", "shift", "wide"]
    with pytest.raises(ModelError, match="placeholder of only 8 bytes"):
        read_model(tmp_path / "placeholder.h")
    with pytest.raises(UsageError, match="no array that holds"):
        read_model(tmp_path / "ordinary.c")
