#!/usr/bin/env python3
"""Looks for cliffs beside the programs of catalog.py: odd sizes, a tenth and ten times the work, the other float, and
the other order of axes, for which the folder `turned` has specs.

It times only us. Each cell is the time for a unit of work, over that of the program as it stands, so a cliff is a
figure well above 1; but a tenth of a short program is mostly launches, and `f64` moves twice the bytes of `f32`.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from catalog import Program, programs_named
from common import print_row, print_table, settings

# The sizes that vary together, and the power of them with which the work grows. Programs whose inputs have to be
# prepared, or whose sizes depend on one another, are not here.
GROWTH = {
    "n": {
        1: "arc_distance azimint_hist azimint_naive conv2d_bias crc16 gmm_em jacobi_1d lenet logistic resnet softmax",
        2: "durbin gemver gesummv go_fast jacobi_2d jacobi_large mvt nbody seidel_2d shallow_water trisolv adi"
        " wave2d_receiver",
        3: "cholesky floyd_warshall heat_3d lu ludcmp min_plus nussinov product_f32 product_f64 yee lbm3d",
    },
    "m n": {2: "atax bicg compute sinkhorn", 3: "correlation covariance gramschmidt symm syr2k syrk trmm"},
    "ni nj": {2: "gemm hdiff vadv"},
    "nx ny": {2: "fdtd_2d"},
    "xn yn": {2: "mandelbrot1 mandelbrot2"},
    "w h": {2: "deriche"},
    "height width": {2: "spheres"},
    "nr nq": {2: "doitgen"},
    "nodes edges": {1: "pagerank"},
    "frequencies": {1: "lomb_scargle"},
    "options": {1: "binomial"},
    "reads": {1: "kmers"},
    "samples": {1: "welch"},
    "angles": {1: "backprojection"},
    "rows": {1: "sales"},
    "pairs": {1: "smith_waterman"},
    "batch": {1: "viterbi"},
}
SCALES = {
    name: (sizes.split(), power)
    for sizes, powers in GROWTH.items()
    for power, names in powers.items()
    for name in names.split()
}
FACTORS = {"odd": 1, "tenth": 0.1, "tenfold": 10}
KINDS = [*FACTORS, "float", "axes"]
TURNED = Path(__file__).parent / "turned"


@dataclass(frozen=True)
class Variant:
    text: str
    sizes: dict[str, int]
    work: float  # relative to the program as it stands


def with_other_float(program: Program) -> str:
    text = re.sub(r"^float: .*\n", "", program.spec_file.read_text(), flags=re.M)
    if program.has_doubles:
        return re.sub(r"\bf64\b", "f32", text)
    return "float: f64\n" + re.sub(r"\bf32\b", "f64", text)


def variant_of(program: Program, kind: str) -> Variant | None:
    if kind == "axes":
        turned = TURNED / program.spec_file.name
        return Variant(turned.read_text(), program.full, 1) if turned.exists() else None
    if program.name not in SCALES:
        return None
    if kind == "float":
        return Variant(with_other_float(program), program.full, 1)
    names, power = SCALES[program.name]
    usual = program.params(small=False)
    sizes = {name: max(1, round(usual[name] * FACTORS[kind] ** (1 / power))) for name in names}
    if kind == "odd":
        sizes = {name: size + 1 + size % 2 for name, size in sizes.items()}
    return Variant(program.spec_file.read_text(), program.full | sizes, (sizes[names[0]] / usual[names[0]]) ** power)


def time_of(variant: Variant, options: argparse.Namespace) -> float | str:
    """For a unit of work, in ms; or why there is none."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as spec:
        print(variant.text, file=spec, flush=True)
        command = [options.tool, "bench", spec.name, "--json", "--device", options.device, *settings(**variant.sizes)]
        try:
            done = subprocess.run(command, text=True, stdout=subprocess.PIPE, timeout=options.cap)
        except subprocess.TimeoutExpired:
            return f"over {options.cap:g} s"
    return "fails" if done.returncode else float(json.loads(done.stdout)["ms"]) / variant.work


def row_of(program: Program, variants: list[Variant | None], options: argparse.Namespace) -> list[str]:
    usual = time_of(Variant(program.spec_file.read_text(), program.full, 1), options)
    if isinstance(usual, str):
        return [program.name, usual, *[""] * len(options.kinds)]
    times = [time_of(variant, options) if variant else "" for variant in variants]
    return [program.name, f"{usual:.4g}", *(ms if isinstance(ms, str) else f"{ms / usual:.2f}" for ms in times)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("names", nargs="*", help="programs, groups or folders, as for programs.py; by default all")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--cap", type=float, default=60, help="seconds after which a timing is given up")
    options = parser.parse_intermixed_args()
    print_table(["Program", "ms", *options.kinds], [])
    for program in programs_named(options.names):
        variants = [variant_of(program, kind) for kind in options.kinds]
        if any(variants):
            print_row(row_of(program, variants, options))
    return 0


if __name__ == "__main__":
    sys.exit(main())
