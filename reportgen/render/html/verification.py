"""The chart of error along a network, and a verification as a page of its own."""

import math
from collections.abc import Callable

from reportgen.core.ratios import db_text, worst_first
from reportgen.core.record.report import Report
from reportgen.core.record.verification import LayerError, Verification
from reportgen.core.text import shorten
from reportgen.render.facts.parts import node_fragment
from reportgen.render.facts.verification import describe, place
from reportgen.render.html.axes import Axis
from reportgen.render.html.charts import Chart
from reportgen.render.html.environment import render_alone
from reportgen.render.html.plot import Mark, plot
from reportgen.site.theme import Theme

_MOST_BARS = 300
_LOWEST_DB, _STEP_DB, _SHOWN_DB = -10, 20, 40


def error_charts(report: Report) -> list[Chart]:
    return _charts(report.verification) if report.verification else []


def verification_page(verification: Verification, theme: Theme) -> bytes:
    return render_alone(theme, "verification.html", facts=describe(verification), charts=_charts(verification))


def _charts(verification: Verification) -> list[Chart]:
    if not verification.layers:
        return []
    return [
        _chart(verification, lambda layer: layer.sqnr_db, "Error along the network, with all that is inherited."),
        _chart(verification, lambda layer: layer.added_db, "The error that each layer adds by itself."),
    ]


def _chart(verification: Verification, ratio: Callable[[LayerError], float | None], title: str) -> Chart:
    """A bar rises from a ratio too good to matter, so that more error is taller."""
    suspects = {(suspect.graph, suspect.node) for suspect in verification.suspects}
    worst = min(worst_first(layer.sqnr_db) for layer in verification.layers)
    floor = _STEP_DB * math.ceil(max(worst, 0) / _STEP_DB) + _SHOWN_DB

    def mark(position: int, layer: LayerError) -> Mark:
        height = max(floor - max(worst_first(ratio(layer)), _LOWEST_DB), 0)
        text = f"{place(layer)} {shorten(layer.name, 50)}: {db_text(ratio(layer))}"
        style = "peak" if (layer.graph, layer.node) in suspects else ""
        return Mark(
            (position + 0.1, position + 0.9), (0, height), text, f"#{node_fragment(layer.graph, layer.node)}", style
        )

    marks = [mark(position, layer) for position, layer in enumerate(verification.layers)]
    run = math.ceil(len(marks) / _MOST_BARS)
    shown = [max(marks[at : at + run], key=lambda one: (one.style, one.y)) for at in range(0, len(marks), run)]
    across = Axis("layers, in the order that they run", lambda value: f"{value:g}" if value == int(value) else "")
    up = Axis("signal to noise, dB", lambda height: f"{floor - height:g}")
    return Chart(
        plot(title, shown, across, up), f"{title} Taller is worse." + (" Orange: suspects." if suspects else "")
    )
