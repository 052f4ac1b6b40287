"""Blocks by GitHub's rules.

`markdown` splits a document at blank lines and wants four spaces for each level. GitHub goes line by line. So this
finds the blocks, and leaves tables, link definitions and all that is inside a line to `markdown`.
"""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, ElementTree, SubElement

from markdown import Markdown
from markdown.blockparser import BlockParser
from markdown.blockprocessors import ParagraphProcessor, ReferenceProcessor
from markdown.extensions.tables import TableProcessor
from markdown.util import AtomicString, code_escape

from reportgen.render.cards import lines as scan

TABLE_PIPE = "\uf8f0"
"""Stands for an escaped pipe in a table, which GitHub unescapes even inside code."""

_DEEPEST = 20
_UNDERLINE = re.compile(r" {0,3}(=+|-+) *$")
_TABLE_RULE = re.compile(r"(?=.*[|:]) {0,3}(\| *)?:?-+:? *(\| *:?-+:? *)*(\| *)?$")
_ALERT = re.compile(r"\[!(note|tip|important|warning|caution)\] *$", re.IGNORECASE)
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class GithubBlocks(BlockParser):
    """Each reader gives the line after its block, or None if no such block starts at this one."""

    def __init__(self, md: Markdown) -> None:
        super().__init__(md)
        self.blockprocessors.register(ReferenceProcessor(self), "reference", 15)
        self.blockprocessors.register(ParagraphProcessor(self), "paragraph", 10)
        self._tables = TableProcessor(self, {"use_align_attribute": True})
        self._depth = 0

    def parseDocument(self, lines: Iterable[str]) -> "ElementTree[Element | None]":
        self.root = Element(self.md.doc_tag)
        self._read(self.root, list(lines))
        return ElementTree(self.root)

    def _read(self, parent: Element, lines: list[str]) -> bool:
        """Says whether a blank line lies between two of the blocks."""
        readers = [self._indented_code, self._fenced_code, self._heading, self._rule, self._html]
        if self._depth < _DEEPEST:
            readers += [self._quote, self._list]
        readers += [self._table, self._paragraph]
        self._depth += 1
        at, has_gap = 0, False
        while at < len(lines):
            if scan.is_blank(lines[at]):
                at += 1
                continue
            has_gap = has_gap or (len(parent) > 0 and scan.is_blank(lines[at - 1]))
            at = next(end for read in readers if (end := read(parent, lines, at)))
        self._depth -= 1
        return has_gap

    def _indented_code(self, parent: Element, lines: list[str], start: int) -> int | None:
        end = start
        while end < len(lines) and (scan.is_blank(lines[end]) or scan.indent_of(lines[end]) >= scan.CODE_INDENT):
            end += 1
        if end == start:
            return None
        _add_code(parent, "\n".join(line[scan.CODE_INDENT :] for line in lines[start:end]).rstrip())
        return end

    def _fenced_code(self, parent: Element, lines: list[str], start: int) -> int | None:
        if not (fence := scan.FENCE.match(lines[start])):
            return None
        closing = re.compile(rf" {{0,3}}{fence[2]}+ *$")
        end = next((at for at in range(start + 1, len(lines)) if closing.match(lines[at])), len(lines))
        code = (line[min(len(fence[1]), scan.indent_of(line)) :] for line in lines[start + 1 : end])
        _add_code(parent, "\n".join(code))
        return end + 1

    def _heading(self, parent: Element, lines: list[str], start: int) -> int | None:
        if not (hashes := scan.HEADING.match(lines[start])):
            return None
        text = lines[start][hashes.end(1) :].rstrip()
        unclosed = text.rstrip("#")
        SubElement(parent, f"h{len(hashes[1])}").text = (unclosed if unclosed.endswith(" ") else text).strip()
        return start + 1

    def _rule(self, parent: Element, lines: list[str], start: int) -> int | None:
        if not scan.RULE.match(lines[start]):
            return None
        SubElement(parent, "hr")
        return start + 1

    def _html(self, parent: Element, lines: list[str], start: int) -> int | None:
        if end := scan.html_end(lines, start):
            # Its tags may open here and close some blocks later, so no element of ours can hold it.
            placeholder = self.md.htmlStash.store("\n".join(lines[start:end]))
            if len(parent):
                parent[-1].tail = (parent[-1].tail or "") + placeholder
            else:
                parent.text = (parent.text or "") + placeholder
        return end

    def _quote(self, parent: Element, lines: list[str], start: int) -> int | None:
        if not scan.QUOTE.match(lines[start]):
            return None
        inside = scan.quote_lines(lines, start)
        end = start + len(inside)
        quote = SubElement(parent, "blockquote")
        if alert := _ALERT.match(inside[0]):
            quote.set("class", f"alert-{alert[1].lower()}")
            inside[:1] = [f"**{alert[1].capitalize()}**", ""]
        self._read(quote, inside)
        return end

    def _list(self, parent: Element, lines: list[str], start: int) -> int | None:
        if not (first := scan.marker_of(lines[start])):
            return None
        items = SubElement(parent, "ul" if first.number is None else "ol")
        if first.number not in (None, 1):
            items.set("start", str(first.number))
        at, is_loose = start, False
        while at < len(lines) and (marker := scan.marker_of(lines[at])) and marker.sign == first.sign:
            follows_gap = at > start and scan.is_blank(lines[at - 1])
            inside = scan.item_lines(lines, at, marker)
            at += len(inside)
            inside[0] = _TASKS.get(inside[0][:4], inside[0][:4]) + inside[0][4:]
            has_gap = self._read(SubElement(items, "li"), inside)
            is_loose = is_loose or follows_gap or has_gap
        for paragraph in () if is_loose else items.findall("li/p"):
            paragraph.tag = "span"
        return at

    def _starts_table(self, parent: Element, lines: list[str], at: int) -> bool:
        if at + 1 >= len(lines) or not _TABLE_RULE.match(lines[at + 1]):
            return False
        return self._tables.test(parent, "\n".join(map(_table_row, lines[at : at + 2])))

    def _table(self, parent: Element, lines: list[str], start: int) -> int | None:
        if not self._starts_table(parent, lines, start):
            return None
        end = next((at for at in range(start + 2, len(lines)) if scan.ends_text(lines[at])), len(lines))
        self._tables.run(parent, ["\n".join(map(_table_row, lines[start:end]))])
        return end

    def _paragraph(self, parent: Element, lines: list[str], start: int) -> int:
        end = start + 1
        while end < len(lines):
            if underline := _UNDERLINE.match(lines[end]):
                SubElement(parent, "h1" if "=" in underline[1] else "h2").text = _joined(lines[start:end])
                return end + 1
            if scan.interrupts_paragraph(lines[end]) or self._starts_table(parent, lines, end):
                break
            end += 1
        self.parseBlocks(parent, [_joined(lines[start:end])])
        return end


def _joined(lines: list[str]) -> str:
    # A backslash at the end of a line breaks it, as two spaces do.
    return "\n".join(line.lstrip(" ") for line in lines).rstrip().replace("\\\n", "  \n")


def _table_row(line: str) -> str:
    """With both outer pipes, which GitHub lets each row choose for itself."""
    cells = line.strip().replace("\\|", TABLE_PIPE).removeprefix("|").removesuffix("|")
    return f"|{cells}|"


def _add_code(parent: Element, code: str) -> None:
    SubElement(SubElement(parent, "pre"), "code").text = AtomicString(code_escape(f"{code}\n"))
