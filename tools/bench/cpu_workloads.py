"""The workloads at the sizes for a CPU: their inputs, their outputs, and how their peers are called."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import cpu_numpy as peer

N = 1 << 24
GRID = (2048, 2048)
CUBE = (256, 256, 256)
LARGE_GRID = (8192, 8192)
LARGE_CUBE = (512, 512, 512)
IKRA = (20, 320, 320, 2)
PAIRS = 2048
HIMENO = (129, 65, 65)


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]
    type: str = "float32"
    low: float = 0  # an input is drawn from this range
    high: float = 1

    @property
    def bytes(self) -> int:
        return int(np.prod(self.shape) * np.dtype(self.type).itemsize)


@dataclass(frozen=True)
class Workload:
    in_numpy: Callable[..., list[Any]]
    sizes: dict[str, int]  # params of the spec, in the order that the C function takes them
    inputs: dict[str, Array]
    outputs: dict[str, Array]
    spares: list[Array] = field(default_factory=list)  # zeros, which the C function takes after the outputs
    tolerance: float = 0  # relative to the largest expected value
    may_differ: float = 0  # the share of elements that rounding may send another way
    numpy_target: float = 1
    c_target: float = 0.9
    program: str = ""  # the spec and the C function, if they are not called what the workload is


VECTOR, SINGLE, PRICES = Array((N,)), Array(()), Array((N,), low=1, high=2)
INTEGERS, CELLS, IKRAS = Array((N,), "int32"), Array(GRID, "uint8", high=2), Array(IKRA, "int32")
PLANE, SQUARE, SMALL = Array(GRID), Array((4096, 4096)), Array((512, 512))
LENGTH, SIDES, SQUARE_SIDES = {"n": N}, {"rows": GRID[0], "cols": GRID[1]}, {"rows": 4096, "cols": 4096}

WORKLOADS = {
    "triad": Workload(peer.triad, LENGTH, {"a": VECTOR, "b": VECTOR}, {"c": VECTOR}, tolerance=1e-7),
    "black_scholes": Workload(
        peer.black_scholes,
        LENGTH,
        {"price": PRICES, "strike": PRICES, "years": PRICES},
        {"call": VECTOR, "put": VECTOR},
        tolerance=1e-6,
    ),
    "sum": Workload(peer.total, LENGTH, {"x": VECTOR}, {"total": SINGLE}, tolerance=2e-7),
    "dot": Workload(peer.dot, LENGTH, {"x": VECTOR, "y": VECTOR}, {"dot": SINGLE}, tolerance=2e-7),
    "mandelbrot": Workload(
        peer.mandelbrot, {"n": GRID[0], "limit": 256}, {}, {"counts": Array(GRID, "int32")}, may_differ=0.002
    ),
    "argmax": Workload(peer.argmax, LENGTH, {"x": VECTOR}, {"best": Array((), "int64")}),
    "column_sum": Workload(peer.column_sum, SQUARE_SIDES, {"x": SQUARE}, {"totals": Array((4096,))}, tolerance=2e-7),
    "softmax": Workload(peer.softmax, SQUARE_SIDES, {"x": SQUARE}, {"y": SQUARE}, tolerance=1e-6),
    "scan": Workload(peer.scan, LENGTH, {"x": Array((N,), "int32", high=4)}, {"running": INTEGERS}),
    "select": Workload(peer.select, LENGTH, {"x": VECTOR}, {"large": VECTOR}, [Array((), "int64")]),
    "histogram": Workload(
        peer.histogram, LENGTH, {"x": Array((N,), "int32", high=256)}, {"counts": Array((256,), "int32")}
    ),
    "sort": Workload(
        peer.sort, LENGTH, {"x": Array((N,), "int32", high=2**31)}, {"sorted": INTEGERS}, [INTEGERS], numpy_target=0.5
    ),
    "drawdown": Workload(peer.drawdown, LENGTH, {"price": VECTOR}, {"worst": SINGLE}),
    "heat2d": Workload(peer.heat2d, SIDES | {"passes": 40}, {"u": PLANE}, {"u": PLANE}, [PLANE, PLANE], 1e-5),
    "heat3d": Workload(
        peer.heat3d, {"n": CUBE[0], "passes": 10}, {"u": Array(CUBE)}, {"u": Array(CUBE)}, [Array(CUBE), SMALL], 1e-5
    ),
    "heat2d_large": Workload(
        peer.heat2d,
        {"rows": LARGE_GRID[0], "cols": LARGE_GRID[1], "passes": 20},
        {"u": Array(LARGE_GRID)},
        {"u": Array(LARGE_GRID)},
        [Array(LARGE_GRID), SMALL],
        1e-5,
        c_target=1.5,
        program="heat2d",
    ),
    "heat3d_large": Workload(
        peer.heat3d,
        {"n": LARGE_CUBE[0], "passes": 10},
        {"u": Array(LARGE_CUBE)},
        {"u": Array(LARGE_CUBE)},
        [Array(LARGE_CUBE), SMALL],
        1e-5,
        c_target=1.5,
        program="heat3d",
    ),
    "life": Workload(peer.life, SIDES | {"passes": 100}, {"cell": CELLS}, {"cell": CELLS}, [CELLS, CELLS]),
    "jacobi": Workload(peer.jacobi, {"n": 512, "passes": 500}, {"f": SMALL}, {"u": SMALL}, [SMALL, SMALL], 1e-5),
    "iterative_map": Workload(peer.iterative_map, {"side": IKRA[1], "passes": 20}, {}, {"y": IKRAS}),
    "branching_map": Workload(peer.branching_map, {"side": IKRA[1], "passes": 30}, {}, {"y": IKRAS}),
    "iterative_stencil": Workload(peer.iterative_stencil, {"side": IKRA[1], "passes": 20}, {}, {"y": IKRAS}, [IKRAS]),
    "himeno": Workload(
        peer.himeno,
        dict(zip(("ni", "nj", "nk"), HIMENO, strict=True)) | {"passes": 50},
        {
            "a": Array((*HIMENO, 4), low=0.1, high=0.2),
            "b": Array((*HIMENO, 3), high=0.01),
            "c": Array((*HIMENO, 3)),
            "source": Array(HIMENO),
            "mask": Array(HIMENO),
        },
        {"p": Array(HIMENO)},
        [Array(HIMENO)],
        1e-5,
    ),
    "smith_waterman": Workload(
        peer.smith_waterman,
        {"pairs": PAIRS, "m": 150, "n": 256},
        {"read": Array((PAIRS, 150), "uint8", high=4), "ref": Array((PAIRS, 256), "uint8", high=4)},
        {"score": Array((PAIRS,), "int32")},
        c_target=1,
        program="fields/smith_waterman",
    ),
}


def agrees(got: Any, expected: Any, tolerance: float, may_differ: float) -> bool:
    if np.shape(got) != np.shape(expected):
        return False
    close = np.abs(np.subtract(got, expected, dtype=np.float64)) <= tolerance * float(np.abs(expected).max())
    return bool(np.count_nonzero(~close) <= may_differ * close.size)
