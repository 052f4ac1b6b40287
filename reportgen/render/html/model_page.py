"""All files of one model's page."""

from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from reportgen.core.record.report import Report
from reportgen.core.serial import record_json
from reportgen.draw.drawing import Drawing
from reportgen.render.facts.nodes import option_pairs
from reportgen.render.html.cards import Card
from reportgen.render.html.environment import render
from reportgen.render.html.first_screen import first_screen
from reportgen.render.html.picture import picture_file
from reportgen.render.html.search_data import names_script
from reportgen.render.html.sections import Page, fill_sections
from reportgen.render.html.tables import node_table, tensor_table
from reportgen.render.html.viewer import make_viewer, svg_file
from reportgen.render.html.viewer_data import model_data
from reportgen.site.addresses import DATA_FILE, INDEX_PAGE, PAGE_TO_TOP, PICTURE_FILE, RECORD_FILE, model_folder
from reportgen.site.embedding import as_script
from reportgen.site.theme import Theme

_PACKER = ThreadPoolExecutor(1)


def model_files(
    report: Report, drawings: list[Drawing], theme: Theme, card: Card | None, download: str | None
) -> dict[str, bytes]:
    """By path in the site."""
    folder = model_folder(report.source)
    report = _with_drawings(report, folder, {drawing.index for drawing in drawings})
    viewer = make_viewer(report, drawings)
    del drawings  # a huge model's tables take their place in memory
    options = [[option_pairs(node, report.graphs) for node in graph.nodes] for graph in report.graphs]
    nodes, tensors = node_table(report, options), tensor_table(report)

    # zlib lets other threads run, so a free core packs the data meanwhile.
    data = _PACKER.submit(as_script, model_data(report, viewer.drawn, nodes, tensors, options))
    files = dict(viewer.files)
    if report.architecture and (picture := picture_file(report)):
        files[PICTURE_FILE] = picture
        report = replace(report, architecture=replace(report.architecture, svg=f"{folder}/{PICTURE_FILE}"))
    opening = first_screen(report, card, download)
    files[INDEX_PAGE] = render(
        theme,
        "model.html",
        root=PAGE_TO_TOP,
        report=report,
        page=f"{folder}/{INDEX_PAGE}",
        first_screen=opening,
        sections=fill_sections(Page(report, opening, viewer.facts, card, nodes, tensors)),
    )
    if nodes.is_long or tensors.is_long:
        files["listing.html"] = render(
            theme, "listing.html", root=PAGE_TO_TOP, report=report, nodes=nodes, tensors=tensors
        )
    files["names.js"] = names_script(report)
    del options, nodes, tensors
    files[RECORD_FILE], files[DATA_FILE] = record_json(report), data.result()
    return {f"{folder}/{name}": content for name, content in files.items()} | (card.images if card else {})


def _with_drawings(report: Report, folder: str, drawn: Container[int]) -> Report:
    """A copy whose graphs name their SVG files."""
    graphs = [
        replace(graph, svg=f"{folder}/{svg_file(at)}") if at in drawn else graph
        for at, graph in enumerate(report.graphs)
    ]
    return replace(report, graphs=graphs)
