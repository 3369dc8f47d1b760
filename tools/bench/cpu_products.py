#!/usr/bin/env python3
"""Times a matrix product on the CPU beside NumPy's BLAS, on all cores, and gives the errors of both.

Ours and theirs take turns, and a time is the least of the rounds' medians. An error is the worst of any element,
relative to the sum of its terms' magnitudes, against a product in f64.
"""

import argparse
import json
import statistics
import tempfile
import timeit
from pathlib import Path

import numpy as np

from catalog import TYPES
from common import HERE, output_of, print_table, settings

CASES = [("f64", "f64"), ("f32", "f64"), ("f32", "f32")]  # the type of the operands, and that of the sums
HEADER = ["Operands", "`accumulate`", "ms", "BLAS, ms", "Ratio", "Error", "BLAS's error"]
RUNS = 5


def measure(options: argparse.Namespace, kind: str, accumulate: str, folder: Path) -> list[str]:
    a, b = np.random.default_rng(7).random((2, options.size, options.size), TYPES[kind])
    spec = HERE / "probes" / "specs" / f"product_{kind}.yaml"
    flags = ["--device", "cpu", "--accumulate", accumulate, "--json", *settings(n=options.size)]
    for name, operand in ("a", a), ("b", b):
        np.save(folder / name, operand)
        flags.append(f"--in={name}={folder / name}.npy")

    ours, theirs = float("inf"), float("inf")
    for _ in range(options.rounds):
        ours = min(ours, json.loads(output_of(options.tool, "bench", spec, *flags))["ms"])
        theirs = min(theirs, 1000 * statistics.median(timeit.repeat(lambda: a @ b, number=1, repeat=RUNS)))

    output_of(options.tool, "run", spec, *flags, f"--out=c={folder}/c.npy")
    exact = a.astype(float) @ b.astype(float)  # and no term is negative
    errors = [(np.abs(got - exact) / exact).max() for got in (np.load(folder / "c.npy"), a @ b)]
    return [kind, accumulate, f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.2f}", *(f"{e:.1e}" for e in errors)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("--size", type=int, default=2048, help="of each side")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(HEADER, [measure(options, kind, accumulate, Path(folder)) for kind, accumulate in CASES])


if __name__ == "__main__":
    main()
