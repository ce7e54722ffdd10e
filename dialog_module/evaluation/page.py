"""A report as one HTML page that needs no other file and runs no script. Every label is escaped."""

import math
from collections.abc import Iterator
from html import escape
from importlib.resources import files

import numpy as np

from dialog_module.evaluation import tables
from dialog_module.evaluation.plots import plot
from dialog_module.evaluation.report import Report

_MATRIX_ACTS = 15
_SHARES = {share: f"{share:.0%}" for share in (0, 0.25, 0.5, 0.75, 1)}


def as_page(report: Report, title: str) -> str:
    style = (files(__package__) / "page.css").read_text(encoding="utf-8")
    sections = (f"<section><h2>{name}</h2><p>{note}</p>{body}</section>\n" for name, note, body in _sections(report))
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n"
        f"<h1>{escape(title)}</h1><p>{escape(tables.description(report))}</p>\n"
        f"<main>\n{''.join(sections)}</main></html>\n"
    )


def _sections(report: Report) -> Iterator[tuple[str, str, str]]:
    yield "Figures", "Intervals come from resampling whole dialogues.", _table(tables.figures(report))
    n_best = {facet.capitalize(): shares for facet, shares in report.n_best.items()}
    yield "N best", "How often the truth is among the first N readings.", _ranked(n_best, "Extraction")
    rates = {"From words": report.next_from_words, "From true history": report.next_from_true_history}
    hits = {name: [figure.value for figure in figures] for name, figures in rates.items()}
    yield "Next act", "How often the coming act is among the predictions.", _ranked(hits, "Predictions")
    calibration = {
        "Accuracy": [(group.confidence, group.accuracy) for group in report.calibration],
        "Ideal": [(0.0, 0.0), (1.0, 1.0)],
    }
    yield "Calibration", "How often a reading is right, by its confidence.", plot(calibration, _SHARES, "Confidence")
    yield "Spread", "Each dialogue's own figure, from the worst to the best.", _spread(report)
    if report.learning_curve:
        yield "Learning curve", "Models trained on part of the training corpus.", _learning_curve(report)
    if report.confusions:
        yield "Most frequent confusions", "Of acts, whatever the concept.", _table(tables.confusions(report))
        note = "The most frequent true acts (rows), and the percentage of each that was taken for each column's act."
        yield "Confusion matrix", note, _matrix(report)
    yield "Acts", "In percent, the most frequent first.", _table(tables.acts(report))


def _table(table: tables.ReportTable) -> str:
    def row(tag: str, cells: list[str]) -> str:
        openings = (f'{tag} class="label"' if column < table.labels else tag for column in range(len(cells)))
        return "<tr>" + "".join(f"<{o}>{escape(cell)}</{tag}>" for o, cell in zip(openings, cells, strict=True))

    return f"<table>{row('th', table.heading)}{''.join(row('td', cells) for cells in table.rows)}</table>"


def _ranked(shares: dict[str, list[float]], x_name: str) -> str:
    series = {name: list(enumerate(own, 1)) for name, own in shares.items()}
    return plot(series, {n: str(n) for points in series.values() for n, _ in points}, x_name)


def _spread(report: Report) -> str:
    places = np.linspace(0, 1, 101).tolist()
    series = {
        name: list(zip(places, np.quantile(shares, places, method="inverted_cdf").tolist(), strict=True))
        for name, shares in tables.by_dialogue(report).items()
    }
    return plot(series, _SHARES, "Share of dialogues")


def _learning_curve(report: Report) -> str:
    points = {math.log(point.dialogues): point for point in report.learning_curve}
    series = {
        tables.accuracy_name(report): [(x, point.accuracy.value) for x, point in points.items()],
        tables.HIT_RATE_NAME: [(x, point.next.value) for x, point in points.items()],
    }
    return plot(series, {x: f"{point.dialogues:,}" for x, point in points.items()}, "Training dialogues")


def _matrix(report: Report) -> str:
    acts = report.acts[:_MATRIX_ACTS]
    mistakes = {(confusion.true, confusion.found): confusion.units for confusion in report.confusions}
    rows = ["<tr><th></th>" + "".join(f'<th title="{escape(a.act)}">{n}</th>' for n, a in enumerate(acts, 1))]
    for number, true in enumerate(acts, 1):
        shares = (true.recall if a is true else mistakes.get((true.act, a.act), 0) / true.units for a in acts)
        cells = "".join(f'<td style="--share:{share:.2f}">{round(100 * share) or ""}</td>' for share in shares)
        rows.append(f'<tr><th class="label">{number}. {escape(true.act)}</th>{cells}')
    return f'<table class="matrix">{"".join(rows)}</table>'
