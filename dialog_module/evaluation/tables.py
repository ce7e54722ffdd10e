"""A report's figures as tables, for the terminal and for the page alike."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dialog_module.evaluation.measures import Figure
from dialog_module.evaluation.report import Report

HIT_RATE_NAME = "Next act in top 3"
_OTHERS = {
    "given": "with the others' acts given",
    "heard": "with the others heard",
    "spotted": "with the others heard through a keyword spotter",
    "unheard": "with the others unheard",
}
_CONFUSIONS = 8


class ReportTable(NamedTuple):
    """The first `labels` columns hold text, and the rest numbers."""

    heading: list[str]
    rows: list[list[str]]
    labels: int = 1


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _interval(figure: Figure) -> str:
    return "" if figure.low is None or figure.high is None else f"{percent(figure.low)} to {percent(figure.high)}"


def accuracy_name(report: Report) -> str:
    return "Act and concept" if report.both else "Act"


def description(report: Report) -> str:
    """What was scored, and under which conditions."""
    conditions = report.conditions
    notes = {
        f"Only {', '.join(conditions.speakers)} scored, {_OTHERS[conditions.others]}": conditions.speakers,
        f"Not scored: {', '.join(conditions.ignored)}": conditions.ignored,
        "Lower case, no punctuation": conditions.plain,
        "Transcripts in place of the recognizer's output": conditions.transcripts,
        "Parses left out": not conditions.parses,
        "Habits learned while running": conditions.update,
        f"Units whose act the model does not know: {report.unknown_acts:,}": report.unknown_acts,
    }
    size = f"Units: {report.units:,}. Dialogues: {report.dialogues:,}"
    return ". ".join([size, *(note for note, applies in notes.items() if applies)]) + "."


def figures(report: Report) -> ReportTable:
    named = {
        "Act": report.act,
        "Concept": report.concept,
        "Act and concept": report.both,
        "Macro F1 of acts": report.macro_f1,
        "Argument F1": report.argument_f1,
        "Calibration error": report.calibration_error,
        "Flagged uncertain": report.uncertain,
        "Flow resets": report.resets,
    }
    for source, rates in ("words", report.next_from_words), ("true history", report.next_from_true_history):
        named |= {f"Next act in top {n}, from {source}": rate for n, rate in enumerate(rates, 1)}
    rows = [[name, percent(figure.value), _interval(figure)] for name, figure in named.items() if figure]
    return ReportTable(["Measure", "%", "95% interval"], rows)


def n_best(report: Report) -> ReportTable:
    rows = [[facet.capitalize(), *map(percent, shares)] for facet, shares in report.n_best.items()]
    return ReportTable(["Among the N best readings", *map(str, range(1, len(rows[0])))], rows)


def by_dialogue(report: Report) -> dict[str, list[float]]:
    return {accuracy_name(report): [d.accuracy for d in report.spread], HIT_RATE_NAME: [d.next for d in report.spread]}


def spread(report: Report) -> ReportTable:
    shares = by_dialogue(report)
    rows = [[name, *map(percent, np.quantile(own, (0, 0.25, 0.5, 0.75, 1)))] for name, own in shares.items()]
    return ReportTable(["Spread over dialogues", "worst", "25%", "median", "75%", "best"], rows)


def confusions(report: Report) -> ReportTable:
    rows = [[confusion.true, confusion.found, f"{confusion.units:,}"] for confusion in report.confusions[:_CONFUSIONS]]
    return ReportTable(["True act", "Mistaken for", "Units"], rows, labels=2)


def learning_curve(report: Report) -> ReportTable:
    rows = [[f"{s.dialogues:,}", percent(s.accuracy.value), percent(s.next.value)] for s in report.learning_curve]
    return ReportTable(["Training dialogues", accuracy_name(report), HIT_RATE_NAME], rows, labels=0)


def acts(report: Report) -> ReportTable:
    rows = [[a.act, f"{a.units:,}", *map(percent, (a.precision, a.recall, a.f1))] for a in report.acts]
    return ReportTable(["Act", "Units", "Precision", "Recall", "F1"], rows)


def as_text(report: Report) -> str:
    tables = (table(report) for table in (figures, n_best, spread, confusions, learning_curve))
    return "\n\n".join([_printable(description(report)), *("\n".join(_lines(table)) for table in tables if table.rows)])


def _printable(text: str) -> str:
    """Labels come from a file, and must not steer the terminal."""
    return text if text.isprintable() else repr(text)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)


def _lines(table: ReportTable) -> Iterator[str]:
    rows = [list(map(_printable, row)) for row in (table.heading, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows[0], ["-" * width for width in widths], *rows[1:]:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (row[i] + gap if i < table.labels else gap + row[i] for i, gap in enumerate(gaps))
        yield "  ".join(cells).rstrip()
