#!/usr/bin/env python3
"""Sums 2^28 floats along either axis of every split, and times scatters into very few and very many bins."""

import tempfile
from pathlib import Path

from common import ask, print_table, settings, spec_of, tool_argument

LOG2 = 28
HEAD = "inputs: {x: {type: f32, shape: [rows, cols]}}\noutputs: [y]\n"
SCATTERS = {
    "1 bin, counts": "{scatter: 1, at: i32(x), bins: 256, into: y}",
    "1 bin, f32 sums": "{scatter: x, at: i32(x), bins: 256, into: y}",
    "256 bins, f32 sums": "{scatter: x, at: i32(x * 256), bins: 256, into: y}",
    "2^22 bins, counts": "{scatter: 1, at: i32(x * 4194304), bins: 4194304, type: i32, into: y}",
    "1 of 2^22 bins, counts": "{scatter: 1, at: i32(x), bins: 4194304, type: i32, into: y}",
}


def time_step(tool: Path, step: str, rows_log2: int, folder: Path) -> float:
    spec = folder / "spec.yaml"
    spec.write_text(f"{HEAD}steps: [{step}]\n")
    return float(ask(tool, "bench", spec, *settings(rows=1 << rows_log2, cols=1 << LOG2 - rows_log2))["ms"])


def main() -> None:
    tool = tool_argument(__doc__)
    whole = ask(tool, "bench", spec_of("sum"))["ms"]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for log2 in range(1, LOG2):
            row = [f"2^{log2} x 2^{LOG2 - log2}"]
            for axis, results_log2 in enumerate((LOG2 - log2, log2)):
                ms = time_step(tool, f"{{reduce: x, axis: {axis}, into: y}}", log2, Path(scratch))
                writing = whole * 2 ** (results_log2 - LOG2)
                row += [f"{ms:.3f}", f"{(ms - writing) / whole:.2f}"]
            rows.append(row)
        scatters = [[name, f"{time_step(tool, step, 14, Path(scratch)):.3f}"] for name, step in SCATTERS.items()]
    print(f"The whole sum takes {whole:.3f} ms. Ratios are to that, less the time to write the result at its rate.\n")
    print_table(["Shape", "Axis 0, ms", "Ratio", "Axis 1, ms", "Ratio"], rows)
    print()
    print_table(["Scatter", "ms"], scatters)


if __name__ == "__main__":
    main()
