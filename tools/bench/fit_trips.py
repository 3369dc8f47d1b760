#!/usr/bin/env python3
"""Holds the cost model of trips against this machine's GPU, and fits the costs in lib/schedule/gpu/trip_costs.c again.

It times each loop of stencil_loops.py as the model has it, and in the tilings that options can force. The first table
has the model's choice beside the best of those. Then it asks `explain` for the terms of each tiling, and minimises the
squared logarithm of the model's time over the measured one. The model is the library's own, compiled by itself. A weak
pull towards the present costs keeps those that the samples say little about.
"""

import argparse
import ctypes
import json
import re
import tempfile
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from common import HERE, output_of, print_table
from time_trips import Timing, time_loops

LIB = HERE.parents[1] / "lib"
MODEL = LIB / "schedule" / "gpu" / "trip_costs"
PULL = 0.1
OUTLIER = 0.3  # of the logarithm, past which an error counts for less

Numbers: TypeAlias = NDArray[np.float64]


class Model:
    """Of one form: Trip or Stream."""

    def __init__(self, library: ctypes.CDLL, form: str, timings: list[Timing]) -> None:
        self.form = form
        self.function = getattr(library, f"{form.lower()}_cycles")
        self.function.restype = ctypes.c_double
        members = re.findall(rf"\{{([^{{}}]*)\}} {form}Costs;", MODEL.with_suffix(".h").read_text())[0]
        self.names: list[str] = re.findall(r"double (\w+);", members)
        self.present = np.array((ctypes.c_double * len(self.names)).in_dll(library, f"{form.upper()}_COSTS"))
        samples = [timing for timing in timings if timing.terms and timing.streams == (form == "Stream")]
        self.terms = [np.array(sample.terms) for sample in samples]
        self.measured = np.array([sample.trip_cycles for sample in samples])

    def errors(self, costs: Numbers) -> Numbers:
        return np.log(np.array([self.function(costs.ctypes, terms.ctypes) for terms in self.terms]) / self.measured)

    def fit(self) -> Numbers:
        def residuals(log_factors: Numbers) -> Numbers:
            return np.concatenate([self.errors(self.present * np.exp(log_factors)), PULL * log_factors])

        found = least_squares(residuals, np.zeros_like(self.present), loss="soft_l1", f_scale=OUTLIER)
        return np.asarray(self.present * np.exp(found.x))

    def print_fit(self) -> None:
        fitted = self.fit()
        before, after = (np.sqrt(np.mean(self.errors(costs) ** 2)) for costs in (self.present, fitted))
        print(f"\n// Over {len(self.terms)} tilings, the logarithm of the error has a root mean square of {after:.3f}.")
        print(f"// With the present costs that is {before:.3f}.")
        print(f"const {self.form}Costs {self.form.upper()}_COSTS = {{")
        for cost, value in zip(self.names, fitted, strict=True):
            print(f"    .{cost} = {float(f'{value:.3g}'):g},")
        print("};")


def print_choices(timings: list[Timing]) -> None:
    rows, ratios = [], []
    for chosen in (timing for timing in timings if not timing.is_forced):
        best = min((timing for timing in timings if timing.loop == chosen.loop), key=lambda timing: timing.pass_us)
        ratios.append(chosen.pass_us / best.pass_us)
        rows.append(
            [chosen.loop, chosen.way, f"{chosen.pass_us:.1f}", best.way, f"{best.pass_us:.1f}", f"{ratios[-1]:.2f}"]
        )
    print_table(["Loop", "The model's choice", "us a pass", "The best", "us a pass", "Ratio"], rows)
    print(f"\nThe greatest ratio is {max(ratios):.2f}, and the geometric mean {np.exp(np.mean(np.log(ratios))):.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the libikra.so to measure, built from this source")
    parser.add_argument("--timings", type=Path, help="a file that keeps the timings; if it exists, nothing is timed")
    args = parser.parse_args()
    if args.timings and args.timings.exists():
        timings = [Timing(**timing) for timing in json.loads(args.timings.read_text())]
    else:
        timings = time_loops(args.library)
    if args.timings:
        args.timings.write_text(json.dumps([vars(timing) for timing in timings]))
    print_choices(timings)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.so"
        output_of("cc", "-shared", "-fPIC", "-O2", f"-I{LIB}", MODEL.with_suffix(".c"), "-lm", "-o", model)
        for form in ("Trip", "Stream"):
            Model(ctypes.CDLL(str(model)), form, timings).print_fit()


if __name__ == "__main__":
    main()
