"""How soon pages can be used, and how quickly they answer."""

import statistics
from pathlib import Path

from benchmarks.inputs import generated
from benchmarks.measure import median, reportgen
from benchmarks.rows import faster, row, timed
from tests.support import CORPUS, index_of, page_of

# Each is an action in JavaScript, and the condition that shows that it is done.
_VIEWER_STEPS = {
    "Opening a group there": (
        "location.hash = 'block=' + $('.canvas .group:not(.open)').dataset.target.split('=')[1]",
        "$('.crumbs').children.length > 1",
    ),
    "Opening a panel there": ("location.hash = 'node-0-10000'", "!$('.panel').hidden"),
}
_TABLE_STEPS = {
    "Filtering 50,000 rows": (
        "$('#nodes input').value = 'softmax'; $('#nodes input').oninput()",
        "$('#nodes [role=status]').textContent.includes('2,500')",
    ),
    "Sorting 50,000 rows by name": (
        "window.first = $('#nodes tbody tr'); $('#nodes input').value = ''; $('#nodes th:nth-child(2) button').click()",
        "$('#nodes tbody tr') !== window.first",
    ),
}


def pages(browser, scratch):
    site = scratch / "corpus"
    reportgen("build", CORPUS, "-o", site)
    ours = {entry["source"]: browser.usable(site / entry["page"]) for entry in index_of(site)["models"]}
    slowest = max(ours, key=ours.get)
    timed(f"Slowest corpus page, `{Path(slowest).name}`", ours[slowest], "0.5 s")
    peers = {source: browser.netron(CORPUS / source) for source in ours if _is_one_model(source)}
    ratios = {source: theirs / ours[source] for source, theirs in peers.items() if theirs}
    worst = min(ratios, key=ratios.get)
    faster(f"Page with the least lead, `{Path(worst).name}`", ours[worst], "Netron", peers[worst], "2×")
    middle, lead = statistics.median(ours.values()), statistics.median(ratios.values())
    row(f"Median of {len(ratios)} pages", f"{middle:.2f} s", "Netron", f"{lead:.1f}× as fast", "2×")


def _is_one_model(source):
    return (CORPUS / source).exists() and ".task" not in source


def large_pages(browser, scratch):
    folder, site = generated("scaling"), scratch / "large"
    reportgen("build", folder / "20000.tflite", folder / "50000.tflite", "-o", site)
    page = page_of(site, "20000.tflite")
    timed("20,000-op page", median(browser.usable, page), "1 s")
    for name, elapsed in browser.reactions(page, _VIEWER_STEPS).items():
        row(name, f"{elapsed * 1000:.0f} ms", target="100 ms")
    for name, elapsed in browser.reactions(page_of(site, "50000.tflite"), _TABLE_STEPS).items():
        row(name, f"{elapsed * 1000:.0f} ms")
