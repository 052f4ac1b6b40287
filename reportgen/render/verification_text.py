"""A verification for the terminal, and as Markdown."""

from collections.abc import Iterator, Sequence

from reportgen.core.record.verification import Verification
from reportgen.render.facts.verification import Rows, describe
from reportgen.render.markdown import code, plain, table
from reportgen.render.terminal import columns


def verification_lines(verification: Verification) -> Iterator[str]:
    facts = describe(verification)
    yield f"{facts.model}: {facts.headline}"
    yield from (f"  {shortfall}" for shortfall in facts.shortfalls)
    yield from ("", *columns(facts.outputs.headings, facts.outputs.cells))
    if facts.suspects:
        yield from ("", facts.suspects_title)
    for number, suspect in enumerate(facts.suspects, 1):
        yield f"  {number}. {suspect.place}  {suspect.name}"
        yield f"     {suspect.reason} {suspect.effect}".rstrip()
        yield f"     Try: {suspect.advice}"
    if facts.notes:
        yield from ("", *facts.notes)


def verification_markdown(verification: Verification) -> str:
    facts = describe(verification)
    lines = [f"## {plain(facts.model)}: {facts.brief}", "", plain(facts.headline), ""]
    lines += [*_bullets(facts.shortfalls), *_table(facts.outputs)]
    if facts.suspects:
        lines += [f"### {facts.suspects_title}", ""]
    for number, suspect in enumerate(facts.suspects, 1):
        explanation = plain(f"{suspect.reason} {suspect.effect}".rstrip())
        lines += [f"{number}. {plain(suspect.place)} {code(suspect.name)}: {explanation} **Try:** {suspect.advice}", ""]
    if facts.layers.cells:
        lines += [f"### {facts.layers_title}", "", *_table(facts.layers)]
    return "\n".join([*lines, *_bullets(facts.notes)])


def _bullets(items: Sequence[str]) -> list[str]:
    return [*(f"- {plain(item)}" for item in items), ""] if items else []


def _table(rows: Rows) -> list[str]:
    return table(rows.headings, ([code(name), *map(plain, rest)] for name, *rest in rows.cells))
