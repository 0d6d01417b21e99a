"""Draws speed ratios as an SVG bar chart with a logarithmic axis."""

import math
from xml.sax.saxutils import escape

LEFT, WIDTH, RIGHT, TOP, ROW = 100, 480, 150, 50, 24


def bar_chart(title: str, bars: dict[str, tuple[float, str]]) -> str:
    """Returns a chart of ratios, each beside its peer's name. Bars grow right from 1 for a win, and left for a loss."""
    ratios = [ratio for ratio, _ in bars.values()]
    low = math.floor(math.log2(min(1.0, *ratios))) - 1
    high = math.ceil(math.log2(max(1.0, *ratios))) + 1
    bottom = TOP + ROW * len(ratios)

    def x(ratio: float) -> float:
        return LEFT + WIDTH * (math.log2(ratio) - low) / (high - low)

    def text(left: float, top: float, anchor: str, words: str) -> str:
        return f'<text x="{left:.1f}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>'

    size = f'width="{LEFT + WIDTH + RIGHT}" height="{bottom + 30}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="white"/>',
        text(20, 26, "start", title),
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        colour = "black" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick):.1f} {TOP - 6}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x(tick), bottom + 18, "middle", f"{tick:g}x"))
    for row, (name, (ratio, peer)) in enumerate(bars.items()):
        top, wins = TOP + ROW * row, round(ratio, 2) >= 1
        left, right = sorted((x(1), x(ratio)))
        colour = "#2a7ab0" if wins else "#d0702a"
        parts.append(f'<rect x="{left:.1f}" y="{top}" width="{right - left:.1f}" height="16" fill="{colour}"/>')
        parts.append(text(LEFT - 10, top + 13, "end", name))
        parts.append(text(LEFT + WIDTH + 20, top + 13, "start", peer))
        parts.append(text(right + 5 if wins else left - 5, top + 13, "start" if wins else "end", f"{ratio:.2f}"))
    return "\n".join([*parts, "</svg>", ""])
