"""The programs that programs.py measures: their targets, their sizes and their inputs.

A program called NAME has a spec in FOLDER/specs/NAME.yaml, a NumPy model of that name in FOLDER/models.py, and peers
in FOLDER/peers.py; or one function for both in FOLDER/portable.py. Models and peers take the inputs, params and sizes
that they name, and give the spec's outputs in their order.
"""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from common import HERE

Array = Any
Values = dict[str, Any]

TYPES = {"f16": "float16", "f32": "float32", "f64": "float64", "c128": "complex128"}
TYPES |= {"i32": "int32", "i64": "int64", "u8": "uint8", "u32": "uint32"}


def call_by_name(function: Callable[..., Any], values: Values) -> Any:
    return function(**{name: values[name] for name in inspect.signature(function).parameters})


@dataclass(frozen=True)
class Program:
    path: str  # FOLDER/NAME
    target: float | None  # the best peer's time over ours, on an H100
    small: dict[str, int]  # sizes at which the model is quick
    full: dict[str, int] = field(default_factory=dict)  # the sizes to time that the spec leaves open
    stated: tuple[str, float] | None = None  # a baseline and its ms on an H100; peers then only check the result
    tolerance: float | None = None  # relative to the largest expected value; by default that of the output's type
    may_differ: float = 0  # the share of elements that rounding may send another way
    predictable: int | None = None  # how much of a chaotic history can be checked, before rounding errors take over

    @property
    def folder(self) -> str:
        return self.path.split("/")[0]

    @property
    def name(self) -> str:
        return self.path.split("/")[1]

    @property
    def spec_file(self) -> Path:
        return HERE / self.folder / "specs" / f"{self.name}.yaml"

    @cached_property
    def spec(self) -> Any:
        return yaml.safe_load(self.spec_file.read_text())

    def module(self, name: str) -> Any:
        return importlib.import_module(f"{self.folder}.{name}")

    def has_module(self, name: str) -> bool:
        return (HERE / self.folder / f"{name}.py").exists()

    @property
    def has_doubles(self) -> bool:
        return any(name in self.spec_file.read_text() for name in ("type: i64, shape", "f64", "c128"))

    def sizes(self, small: bool) -> dict[str, int]:
        return self.full | self.small if small else self.full

    def params(self, small: bool) -> Values:
        declared = self.spec.get("params", {})
        defaults = {name: entry["value"] if isinstance(entry, dict) else entry for name, entry in declared.items()}
        return defaults | self.sizes(small)

    def inputs(self, small: bool) -> Values:
        """Drawn from each one's `sample`, unless the models have a function `draw_NAME` for them."""
        random = np.random.default_rng(7)
        params = self.params(small)
        draw = getattr(self.module("models"), f"draw_{self.name}", None)
        if draw:
            return dict(call_by_name(draw, params | {"random": random}))
        return {name: sample(random, declared, params) for name, declared in self.spec.get("inputs", {}).items()}


def sample(random: Any, declared: Values, params: Values) -> Array:
    shape = [sum(int(params.get(term, term)) for term in str(size).split(" + ")) for size in declared["shape"]]
    kind = TYPES[declared["type"]]
    if kind.startswith("complex"):
        return (random.random(shape) + 1j * random.random(shape)).astype(kind)
    if kind.startswith("float"):
        low, high = declared.get("sample", (0, 1))
        return (low + (high - low) * random.random(shape, np.promote_types(kind, "float32"))).astype(kind, copy=False)
    return random.integers(*(params.get(bound, bound) for bound in declared.get("sample", (0, 256))), shape, kind)


GROUPS = {
    "whole": [
        Program("probes/row_update", 2, {"n": 70, "steps": 50}),
        Program("probes/wave2d_sources", 1.0, {"n": 132, "steps": 30}),
        Program("apps/cg_csr", 1.3, {"n": 3000, "steps": 12}, {"n": 1 << 20}),
        Program("npbench/spmv", 2, {"m": 200, "n": 150, "nnz": 400}),
        Program("npbench/vadv", 2.5, {"ni": 4, "nj": 5, "nk": 12}),
        Program("apps/lbm3d", 1.0, {"n": 24, "steps": 10}),
        Program("apps/pic", 0.9, {"n": 20000, "g": 16, "steps": 5}, {"n": 1 << 24}),
        Program("npbench/floyd_warshall", 0.4, {"n": 33}),
    ],
    "contractions": [
        Program("probes/product_f32", 0.95, {"n": 45}),
        Program("probes/product_f64", 0.75, {"n": 45}),
        Program("probes/product_f16", 0.5, {"n": 45}),
        Program("probes/min_plus", 0.9, {"n": 45}, stated=("A plain tiled kernel", 5.84)),
        Program("probes/argmax_u8", 0.85, {}, stated=("Reading 1 GiB", 0.353)),
        Program("npbench/gemm", 0.65, {"ni": 37, "nj": 41, "nk": 53}),
        Program("npbench/k2mm", 0.65, {"ni": 17, "nj": 21, "nk": 33, "nl": 19}),
        Program("npbench/covariance", 0.6, {"m": 21, "n": 37}),
        Program("npbench/syrk", 0.7, {"m": 23, "n": 35}),
        Program("npbench/doitgen", 0.6, {"nr": 5, "nq": 7, "np": 19}),
        Program("npbench/mlp", 0.8, {"s0": 70, "s1": 50, "s2": 30}),
        Program("npbench/conv2d_bias", 0.7, {"n": 2, "h": 12, "w": 14, "cout": 4, "k": 3}),
        Program("npbench/resnet", 0.5, {"n": 4, "h": 6, "w": 5, "c1": 8, "c2": 4}),
        Program("npbench/atax", 1.3, {"m": 70, "n": 90}),
        # The peers divide by a reciprocal, which can bring the outermost point into the last ring.
        Program("npbench/azimint_naive", 1.0, {"n": 2000, "npt": 16}, may_differ=0.001),
        Program("npbench/softmax", 0.97, {"n": 2, "h": 3, "sm": 20}),
        Program("apps/attention", 0.5, {"heads": 2, "n": 48}, {"heads": 16, "n": 2048, "dims": 64}),
        Program("apps/knn", 1.3, {"m": 20, "n": 500}, {"m": 2048, "n": 1 << 17, "dims": 32}, may_differ=0.002),
    ],
    "stencils": [
        Program("probes/star3d", 1.2, {"n": 14, "passes": 5}, stated=("EBISU", 10.5)),
        Program("probes/box3d", 1.0, {"n": 14, "passes": 5}, stated=("EBISU", 18.8)),
        Program("apps/wave3d", 1.1, {"n": 32, "layer": 6, "steps": 50}),
        Program("probes/wave2d_receiver", 5.5, {"n": 64, "steps": 40}),
        Program("probes/jacobi_large", 2.5, {"n": 40, "passes": 20}, stated=("One trip a pass", 53.7)),
        Program("apps/harris", 0.9, {"rows": 128, "cols": 128}, {"rows": 8192, "cols": 8192}, may_differ=0.0001),
        Program("npbench/hdiff", 0.9, {"ni": 9, "nj": 11, "nk": 6}),
        Program("npbench/heat_3d", 1.4, {"tsteps": 4, "n": 13}),
        Program("npbench/jacobi_2d", 6, {"tsteps": 6, "n": 45}),
        # Ten cycles in f32 are off from those in f64 by up to 3e-3, whoever makes them.
        Program("apps/multigrid", 1.8, {"n": 2047, "steps": 1}, {"n": 4095}, tolerance=1e-2),
        Program("npbench/cavity_flow", 1.5, {"ny": 13, "nx": 17, "nt": 6, "nit": 4}),
        Program("npbench/durbin", 1.8, {"n": 40}),
        Program("npbench/nbody", 1.5, {"n": 20, "nt": 10}, predictable=200),
        Program("npbench/seidel_2d", 1.5, {"tsteps": 4, "n": 14}),
    ],
    "solvers": [
        Program("npbench/stockham_fft", 0.7, {"stages": 4, "n": 256}),
        Program("apps/spectral", 1.1, {"n": 64, "steps": 5}),
        Program("npbench/lu", 0.25, {"n": 24}),
        Program("npbench/cholesky", 0.3, {"n": 24}),
        Program("npbench/trisolv", 0.25, {"n": 40}),
        Program("npbench/contour_integral", 0.3, {"nr": 9, "nm": 13, "points": 6}),
    ],
    "elements": [
        Program("fields/smith_waterman", 4, {"pairs": 5, "m": 21, "n": 33}),
        Program("fields/gmm_em", 0.9, {"n": 3000, "k": 5, "passes": 3}),
        Program("fields/viterbi", 2.5, {"batch": 7, "len": 50, "states": 13}),
    ],
    "kernels": [
        Program("npbench/adi", None, {"tsteps": 4, "n": 14}),
        Program("npbench/arc_distance", None, {"n": 1000}),
        Program("npbench/azimint_hist", None, {"n": 2000, "npt": 16}),
        Program("npbench/bicg", None, {"m": 70, "n": 90}),
        Program("npbench/channel_flow", None, {"ny": 13, "nx": 17, "nit": 4}),
        Program("npbench/compute", None, {"m": 21, "n": 37}),
        Program("npbench/correlation", None, {"m": 21, "n": 37}),
        Program("npbench/crc16", None, {"n": 300}),
        Program("npbench/deriche", None, {"w": 37, "h": 21}),
        Program("npbench/fdtd_2d", None, {"tmax": 9, "nx": 21, "ny": 37}),
        Program("npbench/gemver", None, {"n": 70}),
        Program("npbench/gesummv", None, {"n": 70}),
        Program("npbench/go_fast", None, {"n": 70}),
        Program("npbench/gramschmidt", None, {"m": 23, "n": 17}),
        Program("npbench/jacobi_1d", None, {"tsteps": 9, "n": 70}),
        Program("npbench/k3mm", None, {"ni": 17, "nj": 21, "nk": 33, "nl": 19, "nm": 23}),
        Program("npbench/lenet", None, {"n": 2, "h": 28, "side": 4}),
        Program("npbench/ludcmp", None, {"n": 40}),
        Program("npbench/mandelbrot1", None, {"xn": 37, "yn": 22, "maxiter": 30}, may_differ=0.001),
        Program("npbench/mandelbrot2", None, {"xn": 37, "yn": 22, "maxiter": 30}, may_differ=0.001),
        Program("npbench/mvt", None, {"n": 70}),
        Program("npbench/nussinov", None, {"n": 30}),
        Program("npbench/scattering_self_energies", None, {"nkz": 2, "ne": 4, "na": 5}),
        Program("npbench/symm", None, {"m": 23, "n": 35}),
        Program("npbench/syr2k", None, {"m": 23, "n": 35}),
        Program("npbench/trmm", None, {"m": 23, "n": 35}),
    ],
    "sciences": [
        Program("fields/binomial", None, {"options": 40, "levels": 30}, tolerance=1e-3),
        Program("fields/kmers", None, {"reads": 50, "length": 30, "k": 4}),
        Program("fields/lomb_scargle", None, {"n": 70, "frequencies": 90}),
        # A pair at the cut-off may round to either side of it.
        Program("fields/lennard_jones", None, {"side": 5, "n": 125, "steps": 4}, tolerance=5e-3),
        Program("fields/backprojection", None, {"angles": 12, "detectors": 48, "n": 30}, tolerance=1e-3),
        Program("fields/pagerank", None, {"nodes": 200, "edges": 600, "passes": 5}),
        Program("fields/welch", None, {"channels": 3, "samples": 900, "taps": 8, "window": 64}),
        Program("fields/logistic", None, {"n": 500, "d": 7, "passes": 3}),
        Program("fields/shallow_water", None, {"n": 37, "steps": 9}),
        Program("fields/yee", None, {"n": 13, "steps": 5}),
        Program("fields/sinkhorn", None, {"n": 70, "m": 50, "passes": 4}),
        Program("fields/spheres", None, {"height": 30, "width": 40, "count": 50}, tolerance=1e-2, may_differ=0.002),
        Program("fields/sales", None, {"rows": 3000, "customers": 90}),
    ],
}
PROGRAMS = {program.name: program for group in GROUPS.values() for program in group}
FOLDERS = dict.fromkeys(program.folder for program in PROGRAMS.values())
SETS = GROUPS | {folder: [program for program in PROGRAMS.values() if program.folder == folder] for folder in FOLDERS}


def programs_named(names: list[str]) -> list[Program]:
    """Each name is that of a program, a group or a folder. No names stand for all programs."""
    chosen = [program for name in names or GROUPS for program in SETS.get(name) or [PROGRAMS[name]]]
    return list({program.name: program for program in chosen}.values())
