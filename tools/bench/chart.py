#!/usr/bin/env python3
"""Draws the README's chart from the tables of docs/performance.md, and prints their means. Needs Matplotlib."""

import re
from statistics import geometric_mean
from typing import Any, NamedTuple

from matplotlib import pyplot

from common import HERE

DOCS = HERE.parents[1] / "docs"
FASTER, SLOWER, GREY = "#2b6cb0", "#c53030", "#555555"
COLUMNS = [["NPBench"], ["Applications", "Other fields", "Our own workloads"]]
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16]


class Row(NamedTuple):
    ratio: float
    name: str


def rows_of(heading: str) -> list[Row]:
    """Those with a peer that was measured, the slowest first."""
    section = (DOCS / "performance.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    header, _, *lines = (line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("|"))
    table = [dict(zip(header, cells, strict=True)) for cells in lines]
    return sorted(
        Row(float(row["Ratio"]), row[header[0]])
        for row in table
        if not re.search("stated|Ourselves", row["Best peer, ms"])
    )


def draw(axes: Any, heading: str, rows: list[Row]) -> None:
    colours = [FASTER if row.ratio >= 1 else SLOWER for row in rows]
    bars = axes.barh([row.name for row in rows], [row.ratio - 1 for row in rows], left=1, color=colours)
    axes.bar_label(bars, [f"{row.ratio:.2f}" for row in rows], padding=3, color=GREY)
    title = f"{heading}: {geometric_mean(row.ratio for row in rows):.2f} over {len(rows)}"
    print(title)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.axvline(1, color=GREY, linewidth=0.8)
    axes.set(xscale="log", xlim=(TICKS[0] / 2, TICKS[-1] * 1.6), ylim=(-0.7, len(rows) - 0.3))
    axes.set_xticks(TICKS, labels=[f"{tick:g}" for tick in TICKS])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    pyplot.rcParams.update({"font.size": 8, "axes.titlesize": 9})
    figure = pyplot.figure(figsize=(9.6, 8.6), layout="constrained")
    for part, headings in zip(figure.subfigures(1, len(COLUMNS)), COLUMNS, strict=True):
        tables = [rows_of(heading) for heading in headings]
        panels = part.subplots(len(tables), squeeze=False, height_ratios=[len(rows) for rows in tables])
        for axes, heading, rows in zip(panels.flat, headings, tables, strict=True):
            draw(axes, heading, rows)
    figure.supxlabel("The best peer's time over ours, on an H100; more is better. Each title has the geometric mean")
    figure.savefig(DOCS / "pictures" / "speed.png", dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
