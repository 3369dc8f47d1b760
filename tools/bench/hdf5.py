#!/usr/bin/env python3
"""Times reading a contiguous HDF5 dataset of 1 GiB from the page cache, beside h5py."""

import resource
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from common import print_table, tool_argument
from tables import fastest

ROWS = 2**14
COLUMNS = 2**13


def read_with_h5py(path: Path) -> object:
    with h5py.File(path) as file:
        return file["x"][...]


def main() -> None:
    tool = tool_argument(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        spec, path = Path(scratch) / "spec.yaml", Path(scratch) / "data.h5"
        spec.write_text("inputs: {x: {file: data.h5}}\noutputs: [x]")
        with h5py.File(path, "w") as file:
            dataset = file.create_dataset("x", (ROWS, COLUMNS), "f8")
            for row in range(ROWS):  # so that this process stays small, since a child inherits its peak
                dataset[row] = np.full(COLUMNS, row)
        size = path.stat().st_size / 1e6
        ours = fastest(partial(subprocess.run, [tool, "check", spec], check=True, capture_output=True))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        theirs = fastest(partial(read_with_h5py, path))
    print_table(
        ["Ours, MB/s", "h5py, MB/s", "Our peak, MiB"], [[f"{size / ours:.0f}", f"{size / theirs:.0f}", f"{peak:.0f}"]]
    )


if __name__ == "__main__":
    main()
