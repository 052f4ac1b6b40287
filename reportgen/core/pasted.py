"""Code to paste is written for a file in the working folder. These suit it to a copy, or to a container's member."""

import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from msgspec.structs import replace

from reportgen.core.record.report import Report
from reportgen.core.source import Packing

_HEADING = re.compile(r"(?P<notes>(?:#.*\n)*)(?P<imports>(?:(?:import |from ).*\n|\n)*)")
_PROGRAM_END = "\nmain()\n"
_SAVING = re.compile(r"""^( +save_new\(.*, )('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\)$""", re.M)
_LOADING_FOLDER = re.compile(r'^( +\S+\.load\(.*, )"\."', re.M)


def for_member(report: Report, file_name: str, packing: Packing) -> Report:
    """With code that unpacks the model first."""
    report = _with_snippets(report, partial(_unpacking_first, file_name=file_name, packing=packing))
    conversion = report.conversion
    if conversion:
        words = shlex.split(conversion.convert_command or "")
        path = f"./{packing.path}" if packing.path.startswith("-") else packing.path
        conversion = replace(
            conversion,
            python=_unpacking_first(conversion.python, file_name, packing),
            command=None,  # which opens no container
            convert_command=shlex.join([*words[:2], path, *words[3:]]) if words and path.isprintable() else None,
        )
    return replace(report, conversion=conversion, container=packing.container)


def _with_snippets(report: Report, rewrite: Callable[[str], str]) -> Report:
    def rewritten(snippets: dict[str, str]) -> dict[str, str]:
        return {name: rewrite(code) for name, code in snippets.items()}

    uses = [replace(use, snippets=rewritten(use.snippets)) for use in report.signature_uses]
    return replace(report, snippets=rewritten(report.snippets), signature_uses=uses)


def _unpacking_first(code: str, file_name: str, packing: Packing) -> str:
    imports = packing.imports
    if code.endswith(_PROGRAM_END):
        # A whole program runs beside the model's files, and saves where it was started.
        imports = ["import contextlib", *imports]
        moved = _SAVING.sub(r"\1str(started_in / \2))", code).removesuffix(_PROGRAM_END)
        moved += "\nstarted_in = Path.cwd()\nwith contextlib.chdir(unpacked):\n    main()\n"
    elif _LOADING_FOLDER.search(code):
        moved = _LOADING_FOLDER.sub(r"\1str(unpacked)", code, count=1)
    elif repr(file_name) in code:
        moved = code.replace(repr(file_name), f"str(unpacked / {file_name!r})", 1)
    else:
        return code
    heading = _HEADING.match(moved)
    assert heading
    own = heading["imports"].strip()
    added = "\n".join(line for line in imports if line not in own.splitlines())
    gap = "\n" * max(heading["imports"].count("\n") - own.count("\n") - 1, 1)
    return f"{heading['notes']}{added}\n\n{own}\n\n{packing.unpacking}{gap}{moved[heading.end() :]}"


def stand_in_name(sha256: str) -> str:
    """A file name that the model with this hash cannot hold."""
    return f"m{sha256[:16]}.e{sha256[16:24]}"


def can_take_the_place_of_stand_in(file_name: str) -> bool:
    """Code spells some names in ways of their own."""
    return file_name.isprintable() and not file_name.startswith("-") and set(file_name).isdisjoint("'\"\\")


def renamed(report: Report, file_name: str) -> Report:
    """From a record that was made under `stand_in_name`."""
    stand_in = stand_in_name(report.sha256)
    stand_in_stem, stem = PurePath(stand_in).stem, PurePath(file_name).stem

    def in_python(code: str) -> str:
        return code.replace(stand_in, file_name).replace(stand_in_stem, stem)

    def in_shell(command: str | None) -> str | None:
        return command and re.sub(rf"\S*{stand_in_stem}\S*", lambda word: shlex.quote(in_python(word[0])), command)

    conversion = report.conversion and replace(
        report.conversion,
        python=in_python(report.conversion.python),
        command=in_shell(report.conversion.command),
        convert_command=in_shell(report.conversion.convert_command),
    )
    return replace(_with_snippets(report, in_python), conversion=conversion)
