"""The rows of the table that the benchmark prints."""

HEADING = "| Work | reportgen | Beside | Ratio | Target |\n|---|---|---|---|---|"


def row(work, ours, reference="", ratio="", target=""):
    print(f"| {work} | {ours} | {reference} | {ratio} | {target} |", flush=True)


def timed(work, ours, target=""):
    row(work, f"{ours:.2f} s", target=target)


def faster(work, ours, peer, theirs, target=""):
    row(work, f"{ours:.2f} s", f"{peer} {theirs:.2f} s", f"{theirs / ours:.1f}× as fast", target)


def longer(work, ours, reference, theirs, target=""):
    if theirs is None:
        timed(work, ours, target)
    else:
        row(work, f"{ours:.2f} s", f"{reference} {theirs:.2f} s", f"{ours / theirs:.3g}× the time", target)


def larger(work, ours, reference, theirs, target=""):
    """In megabytes."""
    if theirs is None:
        row(work, f"{ours:,.0f} MB", target=target)
    else:
        row(work, f"{ours:,.0f} MB", f"{reference} {theirs:,.0f} MB", f"{ours / theirs:.2f}× as much", target)


def both_ways(work, by_command, by_api):
    row(work, f"{by_command:.2f} s", f"through the API {by_api:.2f} s")
