#!/usr/bin/env python3
"""Measures what lib/exec/strategy.c assumes: how much a cooperative kernel saves, and up to what length of pass.

A loop of two kernels is timed both ways at several sizes, with and without a condition. The saving of a pass falls as
the pass grows, since a member has no launch sizes of its own, and a line through the savings tells where it ends.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from common import ask, print_table, settings

PASSES = 200
KERNELS_A_PASS = 2
SPEC = """
params: {n: 1, passes: 1}
inputs: {x: {type: f32, shape: [n], sample: [1, 2]}}
steps:
  - repeat: passes
    UNTIL
    steps: [{reduce: x, op: max, into: top}, {map: x / top + 1, into: x}]
outputs: [x]
"""


def time_passes(tool: Path, spec: Path) -> list[tuple[float, float]]:
    """The microseconds of a pass from the host and in one kernel, for each size that the library runs both ways."""
    times = []
    for log2 in range(12, 29, 2):
        flags = settings(n=1 << log2, passes=PASSES)
        if ask(tool, "explain", spec, *flags)["loops"][0]["runs_as"] != "cooperative":
            break
        from_host = ask(tool, "bench", spec, *flags, "--host-loops")["ms"]
        in_one_kernel = ask(tool, "bench", spec, *flags)["ms"]
        times.append((1000 * from_host / PASSES, 1000 * in_one_kernel / PASSES))
    return times


def row_for(label: str, times: list[tuple[float, float]]) -> list[str]:
    lengths = [from_host for from_host, _ in times]
    savings = [from_host - in_one_kernel for from_host, in_one_kernel in times]
    slope, intercept = statistics.linear_regression(lengths, savings)
    end = f"{-intercept / slope:.0f}" if slope < 0 else "none"
    return [label, f"{savings[0] / KERNELS_A_PASS:.1f}", f"{lengths[-1]:.0f}", f"{savings[-1]:.1f}", end]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    tool = parser.parse_args().tool
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder) / "loop.yaml"
        for label, until in ("Counted", ""), ("With a condition", "until: top < 0"):
            spec.write_text(SPEC.replace("UNTIL", until))
            rows.append(row_for(label, time_passes(tool, spec)))
    header = ["Loop", "Saved for each small kernel, µs", "Longest pass, µs", "Saved there, µs", "End of the saving, µs"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
