#!/usr/bin/env python3
"""Times reading CSVs of 10 and 100 MB on one core, beside pandas."""

import resource
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas

from common import print_table, tool_argument

FORMS = {"Six decimals": "%.6f", "17 digits": "%.17g", "Integers": "%d"}


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def fastest(work: Callable[[], object]) -> float:
    """In seconds of processor time."""
    times = []
    for _ in range(5):
        start = processor_seconds()
        work()
        times.append(processor_seconds() - start)
    return min(times)


def main() -> None:
    tool = tool_argument(__doc__)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        spec, table = Path(scratch) / "spec.yaml", Path(scratch) / "table.csv"
        spec.write_text("inputs: {x: {file: table.csv}}\noutputs: [x]")
        for name, form in FORMS.items():
            np.savetxt(table, 1e4 * np.random.default_rng(1).normal(size=(10000, 10)), form, ",")
            piece = table.read_bytes()
            for megabytes in (10, 100):
                size = table.write_bytes(piece * round(megabytes * 1e6 / len(piece))) / 1e6
                ours = fastest(partial(subprocess.run, [tool, "check", spec], check=True, capture_output=True))
                theirs = fastest(partial(pandas.read_csv, table, header=None))
                rows.append([f"{name}, {megabytes} MB", f"{size / ours:.0f}", f"{size / theirs:.0f}"])
    print_table(["Table", "Ours, MB/s", "pandas, MB/s"], rows)


if __name__ == "__main__":
    main()
