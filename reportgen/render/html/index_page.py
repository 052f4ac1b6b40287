"""The files that a site has once: the index, its data, the schemas and the assets."""

import msgspec
from markupsafe import Markup, escape
from msgspec.structs import replace

from reportgen.core.record.index import Entry, Index
from reportgen.core.record.report import Report
from reportgen.core.serial import to_json
from reportgen.core.text import printable
from reportgen.render.html import charts
from reportgen.render.html.cards import Card
from reportgen.render.html.environment import render
from reportgen.render.html.viewer_data import data_script
from reportgen.site.addresses import INDEX_DATA, INDEX_PAGE, INDEX_SCHEMA, NO_JEKYLL, RECORD_SCHEMA
from reportgen.site.theme import Theme


def index_files(index: Index, theme: Theme, card: Card | None) -> dict[str, bytes]:
    """`index.files` lists the models' files. The published index lists these too."""
    files = {name: content for name, content in theme.files().items() if name.startswith("assets/")}
    files |= card.images if card else {}
    files[NO_JEKYLL] = b""
    files |= {INDEX_SCHEMA: _json_schema(Index), RECORD_SCHEMA: _json_schema(Report)}
    twins: dict[str, list[Entry]] = {}
    users: dict[str, list[tuple[Entry, int]]] = {}
    for entry in index.models:
        twins.setdefault(entry.sha256, []).append(entry)
        for op, count in entry.op_counts.items():
            users.setdefault(op, []).append((entry, count))
    files[INDEX_PAGE] = render(
        theme,
        "index.html",
        root="",
        index=index,
        card=card,
        twins=twins,
        user_links=_user_links,
        op_users=sorted(users.items(), key=lambda item: (-len(item[1]), item[0])),
        scatter=charts.size_against_macs(index.models),
        diffs=index.diffs,
    )
    files["assets/models.js"] = data_script(
        [(entry.source, entry.page, list(entry.op_counts)) for entry in index.models]
    )
    files[INDEX_DATA] = to_json(replace(index, files=sorted({*index.files, *files, INDEX_DATA})))
    return files


def _user_links(users: list[tuple[Entry, int]]) -> Markup:
    """Written here because there is one for each op of each model."""
    return Markup(
        ", ".join(f'<a href="{entry.page}">{escape(printable(entry.source))}</a> ×{count}' for entry, count in users)
    )


def _json_schema(kind: type) -> bytes:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(kind)}
    return msgspec.json.format(to_json(schema), indent=1) + b"\n"
