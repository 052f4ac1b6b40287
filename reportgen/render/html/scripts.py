"""Data that a page loads on demand. Browsers refuse `fetch` on file://, but they run script tags."""

from typing import Any

import msgspec

from reportgen.site.embedding import as_script


def data_script(value: Any) -> bytes:
    """`reportgen.core.load` gives the value back."""
    return as_script(msgspec.json.encode(value))
