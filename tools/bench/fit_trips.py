#!/usr/bin/env python3
"""Fits the costs in lib/schedule/gpu/trip_costs.c to this machine's GPU, and prints them as C.

It times loops of stencils in many tilings, asks `explain` for the terms of each, and minimises the squared logarithm
of the model's time over the measured one. The model is the library's own, compiled by itself. A weak pull towards the
present costs keeps those that the samples say little about.
"""

import argparse
import ctypes
import itertools
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from common import HERE, ask, output_of, print_table, settings, spec_of

LIB = HERE.parents[1] / "lib"
MODEL = LIB / "schedule" / "gpu" / "trip_costs"
WORKLOADS = ["heat2d", "heat3d", "life", "gray_scott", "wave", "himeno", "iterative_stencil"]
BLOCKS = [128, 256, 512]
PASSES_A_TRIP = [2, 4, 8, 16]
TRIPS = 16
PULL = 0.05

Numbers: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Sample:
    label: str
    terms: Numbers
    cycles: float  # of one trip, as measured


class Model:
    def __init__(self, folder: Path) -> None:
        library = folder / "model.so"
        output_of("cc", "-shared", "-fPIC", "-O2", f"-I{LIB}", MODEL.with_suffix(".c"), "-lm", "-o", library)
        self.library = ctypes.CDLL(str(library))
        self.library.trip_cycles.restype = ctypes.c_double
        members = re.findall(r"\{([^{}]*)\} TripCosts;", MODEL.with_suffix(".h").read_text())[0]
        self.names: list[str] = re.findall(r"double (\w+);", members)
        self.present = np.array((ctypes.c_double * len(self.names)).in_dll(self.library, "TRIP_COSTS"))

    def cycles(self, costs: Numbers, terms: Numbers) -> float:
        return float(self.library.trip_cycles(costs.ctypes, terms.ctypes))

    def errors(self, costs: Numbers, samples: list[Sample]) -> Numbers:
        return np.log([self.cycles(costs, sample.terms) / sample.cycles for sample in samples])

    def fit(self, samples: list[Sample]) -> Numbers:
        def residuals(log_factors: Numbers) -> Numbers:
            return np.concatenate([self.errors(self.present * np.exp(log_factors), samples), PULL * log_factors])

        return np.asarray(self.present * np.exp(least_squares(residuals, np.zeros_like(self.present)).x))


def measure(tool: Path, workload: str, model: Model, folder: Path) -> Iterator[Sample]:
    spec, sizes = spec_of(workload), folder / "sizes.json"
    kernel = ask(tool, "explain", spec, "--passes-per-trip", "2")["loops"][0]["kernel"]
    for block, passes in itertools.product(BLOCKS, PASSES_A_TRIP):
        sizes.write_text(json.dumps({"ikra_sizes": 1, "entries": [{"kernel": kernel, "block": block}]}))
        flags = ["--sizes", str(sizes), "--passes-per-trip", str(passes), *settings(passes=TRIPS * passes)]
        loop = ask(tool, "explain", spec, *flags)["loops"][0]
        if loop["runs_as"] != "trips":
            continue
        terms = np.array(loop["model_terms"], dtype=np.float64)
        cycles_a_us = model.cycles(model.present, terms) / (loop["model_pass_us"] * passes)
        trip_us = 1000 * ask(tool, "bench", spec, *flags)["ms"] / TRIPS
        yield Sample(f"{workload}, block {block}, {passes} passes", terms, trip_us * cycles_a_us)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure, built from this source")
    parser.add_argument("workloads", nargs="*", default=WORKLOADS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        model = Model(Path(name))
        samples = [sample for workload in args.workloads for sample in measure(args.tool, workload, model, Path(name))]
    fitted = model.fit(samples)

    before, after = model.errors(model.present, samples), model.errors(fitted, samples)
    ratios = zip(samples, np.exp(before), np.exp(after), strict=True)
    rows = [[sample.label, f"{present:.2f}", f"{new:.2f}"] for sample, present, new in ratios]
    rows.append(["Root mean square of the logarithms", *(f"{np.sqrt(np.mean(e**2)):.3f}" for e in (before, after))])
    print_table(["The model's time over the measured", "Present costs", "Fitted costs"], rows)
    print("\nconst TripCosts TRIP_COSTS = {")
    for cost, value in zip(model.names, fitted, strict=True):
        print(f"    .{cost} = {float(f'{value:.3g}'):g},")
    print("};")


if __name__ == "__main__":
    main()
