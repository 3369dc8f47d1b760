#!/usr/bin/env python3
"""Holds the cost model of trips against this machine's GPU, and fits the costs in lib/schedule/gpu/trip_costs.c again.

It times each loop of stencil_loops.py as the model has it, and in the tilings that options can force. The first table
has the model's choice beside the best of those. Then it asks `explain` for the terms of each tiling, and minimises the
squared logarithm of the model's time over the measured one, above all among a loop's good tilings, and what is lost by
choosing a wrong one. The model is the library's own, compiled by itself. A weak pull towards the present costs keeps
those that the samples say little about.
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
PULL = 0.3
REGRET = 20  # the weight of what a loop loses by the choice that the model is likely to make
NEAR_TIE = 0.03  # of the logarithm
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
        self.samples = [timing for timing in timings if timing.terms and timing.streams == (form == "Stream")]
        self.terms = [np.array(sample.terms) for sample in self.samples]
        self.measured = np.array([sample.trip_cycles for sample in self.samples])

    def errors(self, costs: Numbers) -> Numbers:
        return np.log(np.array([self.function(costs.ctypes, terms.ctypes) for terms in self.terms]) / self.measured)

    def print_costs(self, costs: Numbers) -> None:
        before, after = (np.sqrt(np.mean(self.errors(some) ** 2)) for some in (self.present, costs))
        print(f"\n// Over {len(self.terms)} tilings, the logarithm of the error has a root mean square of {after:.3f}.")
        print(f"// With the present costs that is {before:.3f}.")
        print(f"const {self.form}Costs {self.form.upper()}_COSTS = {{")
        for cost, value in zip(self.names, costs, strict=True):
            print(f"    .{cost} = {float(f'{value:.3g}'):g},")
        print("};")


def fit(models: list[Model]) -> list[Numbers]:
    """All forms at once, since what matters is which of a loop's good tilings comes out best."""
    samples = [sample for model in models for sample in model.samples]
    _, loops = np.unique([sample.loop for sample in samples], return_inverse=True)
    times = np.log([sample.pass_us for sample in samples])
    losses = times - np.array([times[loops == loop].min() for loop in loops])
    weights = np.exp(-2 * losses)
    present = np.concatenate([model.present for model in models])

    def costs_at(log_factors: Numbers) -> list[Numbers]:
        return list(np.split(present * np.exp(log_factors), np.cumsum([len(model.names) for model in models])[:-1]))

    def residuals(log_factors: Numbers) -> Numbers:
        errors = np.concatenate(
            [model.errors(costs) for model, costs in zip(models, costs_at(log_factors), strict=True)]
        )
        within_loop = errors - (np.bincount(loops, weights * errors) / np.bincount(loops, weights))[loops]
        chances = np.exp(-(losses + within_loop) / NEAR_TIE)
        regrets = np.bincount(loops, chances * losses) / np.bincount(loops, chances)
        return np.concatenate([errors / 2, 1.5 * weights * within_loop, REGRET * regrets**2, PULL * log_factors])

    return costs_at(least_squares(residuals, np.zeros_like(present), loss="soft_l1", f_scale=OUTLIER, max_nfev=40).x)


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
        compiled = Path(folder) / "model.so"
        output_of("cc", "-shared", "-fPIC", "-O2", f"-I{LIB}", MODEL.with_suffix(".c"), "-lm", "-o", compiled)
        models = [Model(ctypes.CDLL(str(compiled)), form, timings) for form in ("Trip", "Stream")]
        for model, costs in zip(models, fit(models), strict=True):
            model.print_costs(costs)


if __name__ == "__main__":
    main()
