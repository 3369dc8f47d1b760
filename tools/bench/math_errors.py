#!/usr/bin/env python3
"""Measures the worst error of every math function on a device, in ulp, and checks its special values.

The reference is the C library in long double. Arguments are drawn from all bit patterns, from each function's own
ranges, and from around the places where it is hard. The status is 1 if a function exceeds its limit or gets a special
value wrong. On a GPU, IKRA_LIBDEVICE chooses the functions, as it does for any run.
"""

import argparse
import ctypes
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from common import print_table

Array = Any
Ranges = list[tuple[float, float]]
TYPES = {"f32": np.float32, "f64": np.float64}
USUAL_LIMIT = 4
EXPONENTS: Ranges = [(-1, 1), (-20, 20), (-105, 90), (-746, 710)]
ANGLES: Ranges = [(-1, 1), (-10, 10), (-1e3, 1e3), (-3e5, 3e5), (-2e12, 2e12)]
# The nearest that an f32 and an f64 come to a multiple of pi / 2, and some multiples.
QUARTER_TURNS = [16367173 * 2.0**72, 6381956970095103 * 2.0**797, *(np.pi / 2 * np.r_[1:200, 83000:83100])]
WHOLE_NUMBERS = list(range(-190, 175))
NEAR_ONE: Ranges = [(0.5, 2), (0, 100)]


class LongDouble(ctypes.c_longdouble):
    """ctypes rounds a result of the plain type to a double."""


def of_c_library(name: str) -> Callable[[Array], Array]:
    function = getattr(ctypes.CDLL("libm.so.6"), name)
    function.argtypes = [ctypes.c_longdouble]
    function.restype = LongDouble
    return lambda x: np.frombuffer(b"".join(map(bytes, map(function, x.astype(float).tolist()))), np.longdouble)


def scaled(x: Array, exponent: Array) -> Array:
    return np.ldexp(x, np.nan_to_num(exponent).clip(-9999, 9999).astype(np.int32))


@dataclass
class Function:
    reference: Callable[..., Array]
    ranges: Ranges
    hard_places: list[Any] = field(default_factory=list)
    second_ranges: Ranges | None = None
    limits: tuple[float, float] = (USUAL_LIMIT, USUAL_LIMIT)  # in f32 and f64; CUDA's own, where that is higher


FUNCTIONS = {
    "rsqrt": Function(lambda x: 1 / np.sqrt(x), NEAR_ONE),
    "cbrt": Function(np.cbrt, [(-30, 30)]),
    "exp": Function(np.exp, EXPONENTS, [88.72284, -87.33654, -103.97208, 709.782712893384, -708.3964185, -745.1332191]),
    "exp2": Function(np.exp2, [(-1, 1), (-151, 129), (-1076, 1025)], [128, -126, -150, 1024, -1022, -1075]),
    "expm1": Function(np.expm1, EXPONENTS, [0.34657, -0.34657, 88.72284, 709.782712893384]),
    "log": Function(np.log, NEAR_ONE, [1, 0.5**0.5, 2**0.5]),
    "log2": Function(np.log2, NEAR_ONE, [1, 0.5**0.5, 2**0.5]),
    "log10": Function(np.log10, NEAR_ONE, [1, 0.5**0.5, 2**0.5, 10]),
    "log1p": Function(np.log1p, [(-1, 1), (0, 100)], [-1, 0.5**0.5 - 1, 2**0.5 - 1]),
    "pow": Function(np.power, [(0.6, 1.5), (-9, 9)], [1, 0.5**0.5, 2**0.5], [(-3, 3), (-300, 300), (-2100, 2100)]),
    "hypot": Function(np.hypot, [(-2, 2)], [], [(-2, 2)]),
    "sin": Function(np.sin, ANGLES, QUARTER_TURNS),
    "cos": Function(np.cos, ANGLES, QUARTER_TURNS),
    "tan": Function(np.tan, ANGLES, QUARTER_TURNS),
    "asin": Function(np.arcsin, [(-1, 1)], [-1, -0.5, 0.5, 1]),
    "acos": Function(np.arccos, [(-1, 1)], [-1, -0.5, 0.5, 1]),
    "atan": Function(np.arctan, [(-2, 2), (-50, 50)], [1]),
    "atan2": Function(np.arctan2, [(-2, 2)], [], [(-2, 2)]),
    "sinh": Function(np.sinh, [(-2, 2), *EXPONENTS], [1, 89.415985, 710.4758600739439]),
    "cosh": Function(np.cosh, [(-2, 2), *EXPONENTS], [89.415985, 710.4758600739439]),
    "tanh": Function(np.tanh, [(-1, 1), (-25, 25)], [0.625]),
    "asinh": Function(np.arcsinh, [(-1, 1), (-100, 100)]),
    "acosh": Function(np.arccosh, [(1, 2), (0, 100)], [1]),
    "atanh": Function(np.arctanh, [(-1, 1)], [-1, 1]),
    "erf": Function(of_c_library("erfl"), [(-2, 2), (-7, 7)], [1]),
    "erfc": Function(of_c_library("erfcl"), [(-1, 1), (-7, 11), (0, 28)], limits=(4, 5)),
    "gamma": Function(of_c_library("tgammal"), [(-3, 3), (-45, 37), (-190, 175)], WHOLE_NUMBERS, limits=(5, 10)),
    "lgamma": Function(of_c_library("lgammal"), [(-3, 4), (-40, 40), (0, 1e4)], [*range(-40, 9), 1, 2], limits=(6, 4)),
    "remainder": Function(np.fmod, [(-9, 9), (-1e8, 1e8), (-1e17, 1e17)], [3, 6], [(-9, 9)], (0, 0)),
    "ldexp": Function(scaled, [(-2, 2)], [], [(-300, 300), (-2200, 2200)], (0.5, 0.5)),
}
# Under fast math, in f32: a function's range, and what its error may be there, in ulp of the result or else of 1.
FAST = {"exp": (-10, 10, 14), "log": (0, 1e30, 4), "log2": (0, 1e30, 4), "log10": (0, 1e30, 4)}
FAST |= {"sin": (-3, 3, 4), "cos": (-3, 3, 4), "tan": (-1, 1, 16)}


def quiet_nans(kind: Any) -> Array:
    """A GPU's has all its bits set, and others have a payload. Arithmetic on a float's bits must not lose any."""
    plain = np.array([np.nan], kind).view(f"u{np.dtype(kind).itemsize}")
    every_bit = ~np.zeros_like(plain)
    return np.concatenate([plain, every_bit, every_bit >> 1, plain | 1954, plain | 0x3FFFFE]).view(kind)


def special_values(kind: Any) -> Array:
    info = np.finfo(kind)
    sizes = [0, info.smallest_subnormal, info.tiny / 3, info.tiny, 0.5, 1, 1.5, 2, 3, 1 / info.eps + 1, 4 / info.eps]
    sizes += [info.max, np.inf]
    return np.concatenate([np.array([*sizes, *(-size for size in sizes)], kind), quiet_nans(kind)])


def draw(random: Any, kind: Any, count: int, ranges: Ranges, hard_places: list[Any]) -> Array:
    """Each range has the share of all bit patterns, and of the hard places together."""
    share = count // (len(ranges) + 2) + 1
    patterns = np.frombuffer(random.bytes(share * np.dtype(kind).itemsize), kind)
    distances = random.choice([-1, 0, 1], share) * np.finfo(kind).eps ** random.random(share)
    near = random.choice(hard_places or [1e-3], share) * (1 + distances)
    values = np.concatenate([patterns, near, *(random.uniform(low, high, share) for low, high in ranges)], dtype=kind)
    values[np.isnan(values)] = np.nan  # none that signals
    return random.permutation(values)[:count]


def arguments_of(name: str, kind: Any, count: int) -> list[Array]:
    """The special values come first, in every pairing."""
    function = FUNCTIONS[name]
    random = np.random.default_rng(1)
    drawn = [draw(random, kind, count, function.ranges, function.hard_places)]
    if function.second_ranges:
        drawn.append(draw(random, kind, count, function.second_ranges, []))
        drawn[1][::4] = np.round(drawn[1][::4])
    if name == "pow":  # results near the ends of the range, where the logarithm's error counts most
        drawn[1][1::4] = random.uniform(-1, 1, count)[1::4] * np.finfo(kind).maxexp / np.log2(np.abs(drawn[0][1::4]))
    specials = np.array(list(itertools.product(special_values(kind), repeat=len(drawn))), kind)
    return [np.concatenate([special, rest]) for special, rest in zip(specials.T, drawn, strict=True)]


def compute(command: list[str], arguments: dict[str, list[Array]]) -> dict[str, Array]:
    """Runs each function as a kernel of its own."""
    with tempfile.TemporaryDirectory() as folder:
        spec: dict[str, Any] = {"inputs": {}, "steps": [], "outputs": {}}
        for name, operands in arguments.items():
            names = [f"{name}_{i}" for i in range(len(operands))]
            for input_name, operand in zip(names, operands, strict=True):
                np.save(f"{folder}/{input_name}.npy", operand)
                spec["inputs"][input_name] = {"file": f"{input_name}.npy"}
            spec["steps"].append({"map": f"{name}({', '.join(names)})", "into": f"{name}_result"})
            spec["outputs"][f"{name}_result"] = {"file": f"{name}.npy"}
        Path(folder, "spec.yaml").write_text(json.dumps(spec))
        subprocess.run([*command, "spec.yaml", "--no-fuse"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return {name: np.load(f"{folder}/{name}.npy") for name in arguments}


def errors_in_ulp(got: Array, exact: Array, least_size: Array = 0) -> Array:
    """An infinity counts as the float after the greatest."""
    info = np.finfo(got.dtype)
    beyond = np.ldexp(np.longdouble(1), info.maxexp)
    size = np.maximum(np.abs(exact), least_size).clip(info.tiny, info.max)
    ulp = np.ldexp(np.longdouble(info.eps), np.frexp(size)[1] - 1)
    errors = np.abs(got.astype(np.longdouble).clip(-beyond, beyond) - exact.clip(-beyond, beyond)) / ulp
    return np.where(np.isnan(got) & np.isnan(exact), 0, np.nan_to_num(errors, nan=np.inf))


def wrong_specials(operands: list[Array], got: Array, exact: Array) -> Array:
    """Where a sign is wrong, or a result that C defines exactly."""
    rounded = exact.astype(got.dtype)
    is_special = [(values == 0) | ~np.isfinite(values) for values in (exact, *operands)]
    must_be_exact = np.any(is_special, axis=0) & (rounded == exact)
    differs = (np.signbit(got) != np.signbit(exact)) | (must_be_exact & (got != rounded))
    return np.where(np.isnan(exact), ~np.isnan(got), differs)


@dataclass
class Finding:
    function: str
    type: str
    error: float
    limit: float
    worst: str
    wrong: list[str]


def judge(name: str, type_name: str, operands: list[Array], got: Array, fast_limit: float | None = None) -> Finding:
    def call_at(i: Any) -> str:
        return f"{name}({', '.join(repr(float(operand[i])) for operand in operands)}) = {float(got[i])!r}"

    exact = FUNCTIONS[name].reference(*(operand.astype(np.longdouble) for operand in operands))
    is_absolute = (name == "lgamma") & (operands[0] < -2) | (fast_limit is not None and name != "exp")
    errors = errors_in_ulp(got, exact, is_absolute)
    limit = fast_limit or FUNCTIONS[name].limits[type_name == "f64"]
    is_checked = ~is_absolute | (np.abs(exact) > 1e-3) | np.isnan(exact)  # an absolute error may change a sign
    wrong = np.flatnonzero(wrong_specials(operands, got, exact) & is_checked)
    return Finding(name, type_name, float(errors.max()), limit, call_at(errors.argmax()), [*map(call_at, wrong[:3])])


@np.errstate(all="ignore")
def measure(tool: Path, device: str, names: list[str], count: int) -> list[Finding]:
    command = [str(tool.resolve()), "run", "--device", device]
    findings = []
    for type_name, kind in TYPES.items():
        arguments = {name: arguments_of(name, kind, count) for name in names}
        results = compute(command, arguments)
        findings += [judge(name, type_name, arguments[name], results[name]) for name in names]
    arguments = {}
    for name in FAST.keys() & names:
        low, high, _ = FAST[name]
        spread = np.linspace(low, high, count) if low else np.geomspace(1 / high, high, count)
        arguments[name] = [np.array([*spread, np.nan, np.inf, -np.inf], np.float32)]
    if arguments:
        results = compute([*command, "--math", "fast"], arguments)
        findings += [judge(name, "fast f32", arguments[name], results[name], FAST[name][2]) for name in arguments]
    return findings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="ikra-jit")
    parser.add_argument("functions", nargs="*", default=list(FUNCTIONS))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--count", type=int, default=1 << 18, help="arguments for each function and type")
    parser.add_argument("--worst", action="store_true", help="also print the call with each function's worst error")
    options = parser.parse_args()
    findings = measure(options.tool, options.device, options.functions, options.count)
    columns = [*TYPES, "fast f32"]
    cells = {(found.function, found.type): f"{found.error:.2f}" for found in findings}
    rows = [[f"`{name}`", *(cells.get((name, column), "") for column in columns)] for name in options.functions]
    print_table(["Function", *columns], rows)
    for found in findings:
        if options.worst or found.error > found.limit:
            verdict = "TOO FAR" if found.error > found.limit else "worst"
            print(f"{verdict}: {found.type} {found.worst} is off by {found.error:.3g} ulp, of {found.limit} allowed")
        for call in found.wrong:
            print(f"WRONG: {found.type} {call}")
    return any(found.error > found.limit or found.wrong for found in findings)


if __name__ == "__main__":
    sys.exit(int(main()))
