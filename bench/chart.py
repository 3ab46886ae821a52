#!/usr/bin/env python3
"""Draws sizes and load times from what bench/sizes.py and bench/loading.py printed.

usage: bench/chart.py LOG... > docs/performance.svg
"""

import re
import sys
from html import escape
from pathlib import Path

from peers import MODES

ROW = re.compile(rf"(?P<set>\w+), (?P<what>.+), (?P<mode>{'|'.join(MODES)}) .* = (?P<ratio>[\d.]+)x")
COLOURS = dict(zip(MODES, ("#8fbcdf", "#3b82bd", "#123f66"), strict=True))
WIDTH, LEFT, PLOT, BAR, GAP = 750, 270, 420, 13, 10  # in pixels

Groups = dict[str, dict[str, float]]  # the ratio of each mode, by label


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def draw_panel(title: str, groups: Groups, top: float, shapes: list[str]) -> float:
    """Adds a group of bars for each label, and a line at the peer's 1. Returns where the panel ends."""
    scale = PLOT / max(1.0, *(ratio for ratios in groups.values() for ratio in ratios.values()))
    shapes.append(text(16, top, title, 'font-weight="bold" font-size="14"'))
    y = top + 24
    for label, ratios in groups.items():
        shapes.append(text(LEFT - 10, y + BAR * len(ratios) / 2 + 4, label, 'text-anchor="end"'))
        for mode, ratio in ratios.items():
            width = ratio * scale
            shapes.append(f'<rect x="{LEFT}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{COLOURS[mode]}"/>')
            ink = "#222" if mode == "fast" else "#fff"
            shapes.append(text(LEFT + width - 4, y + BAR - 3, f"{ratio:.2f}", f'font-size="10" text-anchor="end" fill="{ink}"'))
            y += BAR
        y += GAP
    x = LEFT + scale
    shapes.append(f'<path d="M{x:.0f} {top + 20:.0f}V{y - GAP + 4:.0f}" stroke="#c8501e" stroke-dasharray="4 3"/>')
    shapes.append(text(x, top + 15, "nvcc's fatbins", 'text-anchor="middle" fill="#c8501e"'))
    return y + 24


def main() -> None:
    sizes: Groups = {}
    times: Groups = {}
    lines = [line for log in sys.argv[1:] for line in Path(log).read_text().splitlines()]
    for row in filter(None, map(ROW.match, lines)):
        if row["what"] == "size":
            sizes.setdefault(row["set"], {})[row["mode"]] = float(row["ratio"])
        elif row["what"] != "processor time":
            times.setdefault(row["what"], {})[row["mode"]] = float(row["ratio"])
    if not sizes:
        sys.exit("the logs have no sizes, as bench/sizes.py prints them")

    shapes: list[str] = []
    bottom = draw_panel("Size, over the smaller of size mode and --concat", sizes, 28, shapes)
    if times:
        bottom = draw_panel("Load time, over size mode's", times, bottom, shapes)
    for number, mode in enumerate(MODES):
        x = LEFT + number * 150
        shapes.append(f'<rect x="{x}" y="{bottom - 20:.0f}" width="12" height="12" fill="{COLOURS[mode]}"/>')
        shapes.append(text(x + 17, bottom - 10, f"--compress {mode}"))
    size = f'width="{WIDTH}" height="{bottom + 6:.0f}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">')
    print(f'<rect {size} fill="#fff"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
