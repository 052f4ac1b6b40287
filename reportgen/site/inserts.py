"""A slot in a model's page for what depends on other models.

It is filled once all are known, and digests pass over it. So a new model costs its relatives no drawing or rendering.
"""

SLOT_START, SLOT_END = b"<!--variants-->", b"<!--/variants-->"


def with_insert(page: bytes, insert: bytes) -> bytes:
    """Text from models and cards is escaped, so only a template can make the slot."""
    before, _, rest = page.partition(SLOT_START)
    _, end, after = rest.partition(SLOT_END)
    return before + SLOT_START + insert + end + after if end else page
