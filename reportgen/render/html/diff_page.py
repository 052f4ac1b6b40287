"""A diff as one page."""

from reportgen.core.record.changes import Diff
from reportgen.core.text import decode_document
from reportgen.render.facts import changes
from reportgen.render.html.environment import render
from reportgen.site.theme import Theme


def diff_page(diff: Diff, theme: Theme) -> bytes:
    styles = [decode_document(theme.files()[f"assets/{name}.css"]) for name in ("theme", "site", "custom")]
    models = [changes.change_facts(model) for model in changes.breaking_first(diff.models)]
    return render(theme, "diff.html", diff=diff, headline=changes.headline(diff.models), models=models, styles=styles)
