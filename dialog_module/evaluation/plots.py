"""Line plots of percentages, as inline SVG. Colours come from the page's style sheet."""

import math
from collections.abc import Mapping, Sequence
from html import escape

Point = tuple[float, float]

_WIDTH, _HEIGHT = 420, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 400, 10, 205
_MAX_MARKERS = 16


def plot(series: Mapping[str, Sequence[Point]], ticks: Mapping[float, str], x_name: str) -> str:
    """Each series is (x, share) points. `ticks` label the x axis and set its range."""
    shares = [100 * share for points in series.values() for _, share in points]
    step = next(step for step in (1, 2, 5, 10, 20) if max(shares) - min(shares) <= 5 * step)
    low = min(step * math.floor(min(shares) / step), 100 - step)
    high = max(step * math.ceil(max(shares) / step), low + step)
    first, span = min(ticks), max(ticks) - min(ticks) or 1

    def across(x: float) -> float:
        return round(_LEFT + (x - first) / span * (_RIGHT - _LEFT), 1)

    def down(percent: float) -> float:
        return round(_BOTTOM - (percent - low) / (high - low) * (_BOTTOM - _TOP), 1)

    shapes = [f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_HEIGHT - 6}">{escape(x_name)}</text>']
    shapes += [f'<text x="{across(x)}" y="{_BOTTOM + 18}">{escape(label)}</text>' for x, label in ticks.items()]
    for level in range(low, high + 1, step):
        shapes.append(f'<path class="grid" d="M{_LEFT} {down(level)}H{_RIGHT}"/>')
        shapes.append(f'<text class="level" x="{_LEFT - 8}" y="{down(level) + 4}">{level}%</text>')
    legend = []
    for number, (name, points) in enumerate(series.items()):
        line = " ".join(f"{across(x)},{down(100 * share)}" for x, share in points)
        shapes.append(f'<polyline class="series{number}" points="{line}"/>')
        shapes += [
            f'<circle class="series{number}" cx="{across(x)}" cy="{down(100 * share)}" r="3.5">'
            f"<title>{escape(name)}: {share:.1%}</title></circle>"
            for x, share in points
            if len(points) <= _MAX_MARKERS
        ]
        sample = f'<svg viewBox="0 0 24 8"><polyline class="series{number}" points="0,4 24,4"/></svg>'
        legend.append(f"<span>{sample}{escape(name)}</span>")
    label = escape(f"{', '.join(series)}, by {x_name.lower()}")
    drawing = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{"".join(shapes)}</svg>'
    return f'<p class="legend">{"".join(legend)}</p>{drawing}'
