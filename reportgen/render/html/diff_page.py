"""A diff as one page."""

from reportgen.core.record.changes import Diff
from reportgen.render.facts import changes
from reportgen.render.html.environment import render_alone
from reportgen.site.theme import Theme


def diff_page(diff: Diff, theme: Theme) -> bytes:
    models = [changes.change_facts(model) for model in changes.breaking_first(diff.models)]
    return render_alone(theme, "diff.html", diff=diff, headline=changes.headline(diff.models), models=models)
