#!/usr/bin/env python3
"""Measures what the choice of a cooperative kernel assumes.

The first table is for lib/exec/cooperation.c. A loop of two kernels is timed from the host and on the whole GPU, with
and without a condition. The saving of a pass falls as the pass grows, since a member has no launch sizes of its own,
and a line through the savings tells where it ends.

The second is for lib/schedule/gpu/crew.c. Loops of one kind of step run at sizes that get each crew. A crew's first row
shows its wait for that kind, and the rest show its rate.
"""

import statistics
import tempfile
from pathlib import Path

from common import ask, print_table, settings, tool_argument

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

PROBE = """
params: {n: 1, passes: 1}
inputs: {x: {type: f32, shape: SHAPE, sample: [1, 2]}}
steps: [{repeat: passes, counter: r, steps: [STEPS]}]
outputs: [x]
"""
SIDES = [16, 32, 64, 128, 256, 512, 4096]
PROBES = {
    "Stencil": (
        "[n, n]",
        "{stencil: '(x[-1, 0] + x[1, 0] + x[0, -1] + x[0, 1]) / 4', over: x, border: clamp, into: x}",
    ),
    "Fold and map": ("[n, n]", "{reduce: x, op: max, into: top}, {map: x / top + 1, into: x}"),
    "Columns and map": ("[n, n]", "{reduce: x, op: max, axis: 0, into: top}, {map: x / top + 1, into: x}"),
    "Scan": ("[n, n]", "{scan: x / n, into: x}"),
    "Row of a large array": ("[4096, n]", "{map: 'x[r, ::-1] + 1', into: 'x[r + 1, :]'}"),
}


def time_passes(tool: Path, spec: Path) -> list[tuple[float, float]]:
    """The microseconds of a pass from the host and in one kernel, for each size that can take the whole GPU."""
    times = []
    for log2 in range(16, 29, 2):
        flags = settings(n=1 << log2, passes=PASSES)
        if ask(tool, "explain", spec, *flags)["loops"][0].get("runs_on") != "grid":
            continue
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


def rows_for_crews(tool: Path, spec: Path, label: str) -> list[list[str]]:
    rows = []
    for side in SIDES:
        flags = [*settings(n=side, passes=10 * PASSES), "--passes-per-trip", "1"]
        [loop] = ask(tool, "explain", spec, *flags)["loops"]
        if loop["runs_as"] != "cooperative":
            continue
        measured = 1000 * ask(tool, "bench", spec, *flags)["ms"] / (10 * PASSES)
        home = "shared" if loop["arrays_on_chip"] else "device"
        rows.append([label, str(side), loop["runs_on"], home, f"{loop['model_us']:.2f}", f"{measured:.2f}"])
    return rows


def main() -> None:
    tool = tool_argument(__doc__)
    rows = []
    crews = []
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder) / "loop.yaml"
        for label, until in ("Counted", ""), ("With a condition", "until: top < 0"):
            spec.write_text(SPEC.replace("UNTIL", until))
            rows.append(row_for(label, time_passes(tool, spec)))
        for label, (shape, steps) in PROBES.items():
            spec.write_text(PROBE.replace("SHAPE", shape).replace("STEPS", steps))
            crews += rows_for_crews(tool, spec, label)
    header = ["Loop", "Saved for each small kernel, µs", "Longest pass, µs", "Saved there, µs", "End of the saving, µs"]
    print_table(header, rows)
    print()
    print_table(["Steps", "n", "Crew", "Memory", "Model, µs", "Measured, µs"], crews)


if __name__ == "__main__":
    main()
