"""The files that a site has once: the index, its data, the schemas and the assets."""

import msgspec
from msgspec.structs import replace

from reportgen.core.record.index import Index
from reportgen.core.record.report import Report
from reportgen.core.serial import to_json
from reportgen.render.facts import changes
from reportgen.render.html.cards import Card
from reportgen.render.html.catalogue import catalogue, op_rows
from reportgen.render.html.environment import render
from reportgen.render.html.search_data import models_script
from reportgen.site.addresses import INDEX_DATA, INDEX_PAGE, INDEX_SCHEMA, NO_JEKYLL, RECORD_SCHEMA
from reportgen.site.theme import Theme


def index_files(index: Index, theme: Theme, card: Card | None) -> dict[str, bytes]:
    """`index.files` lists the models' files. The published index lists these too."""
    files = theme.assets()
    files |= card.images if card else {}
    files[NO_JEKYLL] = b""
    files |= {INDEX_SCHEMA: _json_schema(Index), RECORD_SCHEMA: _json_schema(Report)}
    files[INDEX_PAGE] = render(
        theme,
        "index.html",
        root="",
        index=index,
        card=card,
        total_bytes=sum(entry.bytes for entry in index.models),
        changes=changes.index_changes(index) if index.diffs else None,
        catalogue=catalogue(index),
        op_rows=op_rows(index.models),
    )
    files["assets/models.js"] = models_script(index.models)
    files[INDEX_DATA] = to_json(replace(index, files=sorted({*index.files, *files, INDEX_DATA})))
    return files


def _json_schema(kind: type) -> bytes:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(kind)}
    return msgspec.json.format(to_json(schema), indent=1) + b"\n"
