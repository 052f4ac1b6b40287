"""Steps as Python source: the definitions that they use, taken from steps/, and the calls."""

import ast
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from reportgen.formats.graphdef.convert import steps
from reportgen.formats.graphdef.convert.recipe import Step

_WIDTH = 110
_SUBJECTS = ("graph", "meta", "converter")


@dataclass(frozen=True)
class _Definition:
    source: str
    uses: frozenset[str]
    subject: str | None
    """The script's variable that it takes first."""


@dataclass(frozen=True)
class _Library:
    definitions: dict[str, _Definition]
    imports: dict[str, ast.Import | ast.ImportFrom]


def subjects(step: Step) -> list[str]:
    subject = _library().definitions[step.name].subject
    return [subject] if subject else []


def call(step: Step) -> str:
    """Names and values enter a script only here, through repr."""
    arguments = [*subjects(step), *map(literal, step.arguments)]
    line = f"{step.name}({', '.join(arguments)})"
    if len(line) <= _WIDTH:
        return line
    return "".join([f"{step.name}(\n", *(f"    {argument},\n" for argument in arguments), ")"])


def literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(literal, value)) + ")"
    return f"float({repr(value)!r})" if isinstance(value, float) and not math.isfinite(value) else repr(value)


def imports_and_definitions(used: Iterable[Step], also: Iterable[str] = ()) -> tuple[str, str]:
    """`also` has the other names that the rest of the script uses."""
    library = _library()
    names = fresh = {*(step.name for step in used), *also}
    while fresh:
        fresh = {use for name in fresh & library.definitions.keys() for use in library.definitions[name].uses} - names
        names = names | fresh
    sources = [definition.source for name, definition in library.definitions.items() if name in names]
    return _import_lines(library, names), "\n\n\n".join(sources)


def _import_lines(library: _Library, names: set[str]) -> str:
    plain, by_module = set(), defaultdict(list)
    for name in sorted(names & library.imports.keys()):
        if isinstance(statement := library.imports[name], ast.Import):
            plain.add(ast.unparse(statement))
        else:
            by_module[statement.module].append(name)
    lines = [*sorted(plain), *sorted(f"from {module} import {', '.join(each)}" for module, each in by_module.items())]
    standard = [line for line in lines if line.split()[1].partition(".")[0] in sys.stdlib_module_names]
    groups = (standard, [line for line in lines if line not in standard])
    return "\n\n".join("\n".join(group) for group in groups if group)


@cache
def _library() -> _Library:
    library = _Library({}, {})
    for statement, lines in _statements():
        if isinstance(statement, ast.Import | ast.ImportFrom):
            if not (getattr(statement, "module", None) or "").startswith("reportgen"):
                library.imports.update({alias.asname or alias.name: statement for alias in statement.names})
        elif name := _defined_name(statement):
            first = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))
            source = "\n".join(lines[first - 1 : statement.end_lineno])
            library.definitions[name] = _Definition(source, _outer_names(statement), _subject(statement))
    return library


def _statements() -> Iterator[tuple[ast.stmt, list[str]]]:
    files = {file.name: file for file in resources.files(steps).iterdir() if file.name.endswith(".py")}
    # The others' annotations use its names.
    for name in sorted(files, key=lambda name: (name != "editing.py", name)):
        text = files[name].read_text("utf-8")
        lines = text.splitlines()
        yield from ((statement, lines) for statement in ast.parse(text).body)


def _defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def _subject(statement: ast.stmt) -> str | None:
    parameters = statement.args.args if isinstance(statement, ast.FunctionDef) else []
    return next((parameter.arg for parameter in parameters[:1] if parameter.arg in _SUBJECTS), None)


def _outer_names(statement: ast.stmt) -> frozenset[str]:
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    return frozenset({name.id for name in names} - {name.id for name in names if isinstance(name.ctx, ast.Store)})
