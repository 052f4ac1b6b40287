"""Results on standard output."""

import json
import sys
from collections.abc import Iterable

import msgspec

from reportgen.core.text import printable


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def print_json(value: object) -> None:
    # ASCII only, so that it is inert on a terminal and survives any console encoding.
    print(json.dumps(json.loads(msgspec.json.encode(value))))
