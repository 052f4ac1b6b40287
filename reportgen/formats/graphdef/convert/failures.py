"""What the converter's long errors come down to: the node, and the cause."""

import re
from collections.abc import Container
from typing import NamedTuple

# The first that matches gives the cause.
_CAUSES = (r"error: (?:loc\(.*?\): )?(?!failed while converting)(\S.*)", r"error: (.+)", r"(\S.*)")
_QUOTED = re.compile(r"""\{\{node (\S+?)\}\}|"([^"\s@]+)[@"]|'([^'\s]+)'""")
_LONGEST_CAUSE = 300


class Failure(NamedTuple):
    node: str | None
    cause: str


def read_failure(error: Exception, nodes: Container[str]) -> Failure:
    text = str(getattr(error, "message", None) or error)
    cause = next((match[1] for pattern in _CAUSES if (match := re.search(pattern, text))), type(error).__name__)
    names = ("".join(groups) for groups in _QUOTED.findall(text[max(text.find("error: "), 0) :]))
    node = next((name for name in names if name in nodes), None)
    cause = re.sub(r"\{\{(?:node|function_node) (\S+?)\}\}", r"\1", cause).rstrip(". ")
    return Failure(node, cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:_LONGEST_CAUSE]}…")
