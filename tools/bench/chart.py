#!/usr/bin/env python3
"""Draws the README's chart from the table of workloads in docs/performance.md. Needs Matplotlib."""

from matplotlib import pyplot

from common import HERE

DOCS = HERE.parents[1] / "docs"
OURS, GREY = "#2b6cb0", "#555555"


def ratios() -> list[tuple[float, str, str]]:
    section = (DOCS / "performance.md").read_text().split("## Workloads")[1].split("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("|")][2:]
    found = [(float(ratio), name, peer.split(",")[0]) for name, _, peer, ratio, *_ in rows]
    return sorted(row for row in found if row[2] != "One pass a trip")


def main() -> None:
    rows = ratios()
    figure, axes = pyplot.subplots(figsize=(7.2, 5.2), layout="constrained")
    bars = axes.barh([name for _, name, _ in rows], [ratio for ratio, _, _ in rows], color=OURS)
    axes.bar_label(bars, [f"{ratio:.2f}  {peer}" for ratio, _, peer in rows], padding=6, color=GREY)
    axes.axvline(1, color=GREY, linewidth=0.8)
    axes.set_xlabel("The best peer's time over ours, on an H100; more is better")
    axes.margins(x=0.16, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "pictures" / "speed.png", dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
