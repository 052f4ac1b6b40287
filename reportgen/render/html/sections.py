"""The sections of a model's page. A new one is a row in `SECTIONS` and the template `model/<name>.html`."""

from collections.abc import Callable

from msgspec import Struct

from reportgen.core.record.report import Report
from reportgen.render.facts import (
    budgets,
    changes,
    container,
    conversion,
    cost,
    deployment,
    file,
    memory,
    probing,
    quantization,
    targets,
    usage,
)
from reportgen.render.facts.verification import verification_facts
from reportgen.render.html import bars, charts
from reportgen.render.html.cards import Card
from reportgen.render.html.first_screen import FirstScreen
from reportgen.render.html.tables import Table
from reportgen.render.html.verification import error_charts
from reportgen.render.html.viewer import ViewerFacts


class Page(Struct, frozen=True):
    """What a model's page is made from."""

    report: Report
    first_screen: FirstScreen
    viewer: ViewerFacts
    card: Card | None
    nodes: Table
    tensors: Table


class Section(Struct, frozen=True):
    name: str
    """Its template's name and its id on the page."""
    label: str
    """In the navigation."""
    block: str
    """The block of `model.html` that holds it."""
    facts: Callable[[Page], object]
    """Its template's `facts`. None leaves the section out."""
    charts: Callable[[Report], object] | None = None
    """Its template's `charts`."""


class FilledSection(Struct, frozen=True):
    name: str
    label: str
    block: str
    facts: object
    charts: object


def from_record(facts: Callable[[Report], object]) -> Callable[[Page], object]:
    return lambda page: facts(page.report)


SECTIONS = [
    Section("changes", "Changes", "changes", from_record(changes.baseline_facts)),
    Section("card", "Card", "card", lambda page: page.card),
    Section("ports", "Ports", "ports", lambda page: page.first_screen.has_more_on_ports or None),
    Section("usage", "Using it", "usage", from_record(usage.usage_facts)),
    Section("conversion", "Conversion", "usage", from_record(conversion.conversion_facts)),
    Section("graph", "Graph", "graph", lambda page: page.viewer),
    Section("verification", "Answers", "analyses", from_record(verification_facts), error_charts),
    Section("targets", "Where it runs", "analyses", from_record(targets.target_facts)),
    Section("budget", "Budget", "analyses", from_record(budgets.budget_rows)),
    Section("deployment", "Deployment", "analyses", from_record(deployment.deployment_facts)),
    Section("quantization", "Quantization", "analyses", from_record(quantization.quantization_facts), charts.scales),
    Section("cost", "Cost", "analyses", from_record(cost.cost_facts), bars.cost_bars),
    Section("memory", "Memory", "analyses", from_record(memory.memory_facts), charts.arena),
    Section("inner", "Inner tensors", "analyses", from_record(probing.probe_examples)),
    Section("ops", "Ops", "ops", from_record(cost.op_facts), bars.op_bars),
    Section("container", "Container", "file", from_record(container.container_facts)),
    Section("file", "File", "file", from_record(file.file_facts)),
    Section("nodes", "Nodes", "tables", lambda page: page.nodes),
    Section("tensors", "Tensors", "tables", lambda page: page.tensors),
]
"""In the order of the page."""


def fill_sections(page: Page) -> list[FilledSection]:
    filled = []
    for section in SECTIONS:
        if (facts := section.facts(page)) is not None:
            drawn = section.charts(page.report) if section.charts else None
            filled.append(FilledSection(section.name, section.label, section.block, facts, drawn))
    return filled
