"""Whether a model gives its reference's answers, worded once for the terminal, Markdown and pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reportgen.core.model import Finding
from reportgen.core.ratios import db_text, share_text, worst_first
from reportgen.core.record.index import VerdictLine
from reportgen.core.record.report import Report
from reportgen.core.record.verification import LayerError, OutputCheck, Suspect, Verification
from reportgen.core.text import plural, shorten
from reportgen.render.facts.parts import node_fragment

DISAGREES, UNCHECKED = "outputs-disagree", "verification-failed"
_MOST_LAYERS = 10
_SAMPLE_NOUNS = {"arrays": "sample", "pictures": "picture", "random": "random sample"}
_OUTPUT_HEADINGS = (
    "Output",
    "Agrees",
    "Signal to noise",
    "Needed",
    "Largest error",
    "Top-1 agreement",
    "Equal",
    "Accuracy",
    "Reference's accuracy",
)


Tone = Literal["good", "neutral", "warning", "bad"]


class _Outcome(NamedTuple):
    brief: str
    verb: str
    tone: Tone


@dataclass(frozen=True)
class Rows:
    """The first cell of each row says what it is about. No column is empty."""

    headings: Sequence[str] = ()
    cells: Sequence[list[str]] = ()


@dataclass(frozen=True)
class SuspectFacts:
    place: str
    name: str
    fragment: str
    reason: str
    effect: str
    advice: str


@dataclass(frozen=True)
class VerificationFacts:
    model: str
    brief: str
    tone: Tone
    headline: str
    shortfalls: Sequence[str] = ()
    outputs: Rows = field(default_factory=Rows)
    suspects_title: str = ""
    suspects: Sequence[SuspectFacts] = ()
    layers_title: str = ""
    layers: Rows = field(default_factory=Rows)
    """Those that add most error."""
    notes: Sequence[str] = ()


def describe(verification: Verification) -> VerificationFacts:
    is_random = verification.sample_kind == "random"
    proviso = ", on random input" if is_random else ", on a guessed scale" if verification.fitted_to_model else ""
    layers = sorted(verification.layers, key=lambda layer: worst_first(layer.added_db))[:_MOST_LAYERS]
    measured = f"{plural(len(verification.layers), 'layer')} measured on {plural(verification.layer_samples, 'sample')}"
    of_outputs = (f"{_label(output)}: {text}" for output in verification.outputs for text in output.shortfalls)
    outcome = _outcome(verification)
    return VerificationFacts(
        model=verification.model,
        brief=outcome.brief + proviso,
        tone="neutral" if verification.agrees and proviso else outcome.tone,
        headline=_headline(verification),
        shortfalls=[*verification.shortfalls, *of_outputs],
        outputs=_without_empty_columns(list(_OUTPUT_HEADINGS), [_output_row(one) for one in verification.outputs]),
        suspects_title="Layers that lose much, all the same" if verification.agrees else "Where the error comes in",
        suspects=[_suspect(suspect) for suspect in verification.suspects],
        layers_title=f"Most error added, of {measured}",
        layers=Rows(["Node", "Added here", "In all", "Name"], [_layer_row(one) for one in layers]),
        notes=[*verification.notes, *_caveats(verification)],
    )


def verification_facts(report: Report) -> VerificationFacts | None:
    if report.verification:
        return describe(report.verification)
    failures = [finding.message for finding in report.findings if finding.code == UNCHECKED]
    return VerificationFacts(report.source, "unchecked", "warning", failures[0]) if failures else None


def verdicts(report: Report) -> Iterator[VerdictLine]:
    if facts := verification_facts(report):
        text = (
            " ".join([facts.headline, *_first_suspect(report.verification)]) if report.verification else "Not checked."
        )
        yield VerdictLine("verification", "Answers", facts.tone, facts.brief, text, "verification")


def disagreement(verification: Verification) -> list[Finding]:
    if verification.agrees:
        return []
    if verification.is_in_doubt:
        message = f"Its outputs differ from those of {verification.reference}, but perhaps only in their order."
        return [Finding(DISAGREES, "warning", message)]
    causes = [f"{place(one)}, {shorten(one.name, 60)}: {one.reason}" for one in verification.suspects[:1]]
    message = " ".join([f"Its outputs differ from those of {verification.reference}.", *map(_capital, causes)])
    return [Finding(DISAGREES, "error", message)]


def place(layer: LayerError | Suspect) -> str:
    return f"node {layer.node} ({layer.op})" + (f" of graph {layer.graph}" if layer.graph else "")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _outcome(verification: Verification) -> _Outcome:
    if verification.is_in_doubt:
        return _Outcome("unconfirmed", "Cannot be shown to agree", "warning")
    return _Outcome("agrees", "Agrees", "good") if verification.agrees else _Outcome("differs", "Does not agree", "bad")


def _headline(verification: Verification) -> str:
    verb = _outcome(verification).verb
    samples = plural(verification.samples, _SAMPLE_NOUNS[verification.sample_kind])
    worst = min(verification.outputs, key=lambda output: (output.agrees, worst_first(output.sqnr_db)))
    figures = ", ".join(_figures(worst))
    which = f" at its worst output, {_label(worst)}" if len(verification.outputs) > 1 else ""
    caveat = _proviso(verification)
    return f"{verb} with {verification.reference} on {samples}{f': {figures}{which}' if figures else ''}.{caveat}"


def _proviso(verification: Verification) -> str:
    if verification.sample_kind == "random":
        return " Random samples cannot judge a calibration."
    if verification.fitted_to_model:
        return " Their scale is a guess from the input's quantized range, which may itself be wrong."
    return ""


def _figures(output: OutputCheck) -> Iterator[str]:
    if output.sqnr_db is not None and output.kind != "exact":
        yield db_text(output.sqnr_db)
    if output.agreement is not None:
        yield f"{share_text(output.agreement)} {'equal' if output.kind == 'exact' else 'top-1 agreement'}"
    if output.accuracy is not None and output.reference_accuracy is not None:
        yield f"accuracy {share_text(output.accuracy)} against {share_text(output.reference_accuracy)}"


def _first_suspect(verification: Verification) -> list[str]:
    return [f"The error comes in at {place(one)}." for one in verification.suspects[:1] if not verification.agrees]


def _label(output: OutputCheck) -> str:
    return shorten(output.key or output.name or output.reference_name or "the output", 60)


def _output_row(output: OutputCheck) -> list[str]:
    agreement, accuracy, reference_accuracy = (
        "" if share is None else share_text(share)
        for share in (output.agreement, output.accuracy, output.reference_accuracy)
    )
    is_exact = output.kind == "exact"
    return [
        _label(output),
        "yes" if output.agrees else "no",
        "" if is_exact else db_text(output.sqnr_db),
        "" if output.min_sqnr_db is None else f"{output.min_sqnr_db:g} dB",
        "" if output.max_error is None else f"{output.max_error:g}",
        *(["", agreement] if is_exact else [agreement, ""]),
        accuracy,
        reference_accuracy,
    ]


def _without_empty_columns(headings: list[str], rows: list[list[str]]) -> Rows:
    kept = [at for at in range(len(headings)) if any(row[at] for row in rows)]
    return Rows([headings[at] for at in kept], [[row[at] for at in kept] for row in rows])


def _layer_row(layer: LayerError) -> list[str]:
    where = place(layer).removeprefix("node ")
    return [where, db_text(layer.added_db), db_text(layer.sqnr_db), shorten(layer.name, 60)]


def _suspect(suspect: Suspect) -> SuspectFacts:
    effect = f"Its error alone leaves {db_text(suspect.alone_db)} at the outputs."
    return SuspectFacts(
        place=_capital(place(suspect)),
        name=shorten(suspect.name, 80),
        fragment=node_fragment(suspect.graph, suspect.node),
        reason=suspect.reason,
        effect="" if suspect.alone_db is None else effect,
        advice=suspect.advice,
    )


def _caveats(verification: Verification) -> Iterator[str]:
    for output in verification.outputs:
        if output.paired_by == "values":
            yield f"{_label(output)} was paired with the reference's {output.reference_name or 'output'} by its values."
        if output.agrees and output.agreement is not None and output.agreement < (output.min_agreement or 0):
            yield f"The changes in {_label(output)} are near ties, or too few to tell. --min-agreement counts each one."
        if output.kind == "scores" and output.accuracy is None:
            yield f"That {_label(output)} holds class scores is a guess."
