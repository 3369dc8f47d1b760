#!/usr/bin/env python3
"""Looks for cliffs away from the benchmark's sizes: other counts, types and alignments, and a last axis of 3.

Each cell is our time over the faster of PyTorch's and CuPy's, on the same memory. Exits with 1 if a result is wrong.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy
import torch

from common import print_table
from library import Library
from tensors import Run

LARGE = 2**26


@dataclass(frozen=True)
class Operation:
    steps: str
    torch: Callable[[Any], Any]
    cupy: Callable[[Any], Any]


@dataclass(frozen=True)
class Data:
    shape: tuple[int, ...]
    dtype: Any = torch.float32
    offset: int = 0  # elements

    def make(self) -> Any:
        count = math.prod(self.shape) + self.offset
        values = torch.randint(256, (count,), device="cuda").to(self.dtype)
        return values[self.offset :].view(self.shape)


def softmax(x: Any) -> Any:
    e = cupy.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def peaks(x: Any, roll: Any) -> Any:
    return (x > roll(x, 1, 0)) & (x > roll(x, -1, 0))


PEAKS = "{stencil: 'u8(x > x[-1%s] && x > x[1%s])', over: x, border: wrap, into: y}"
SOFTMAX = """{reduce: x, op: max, axis: -1, keepdims: true, into: m}, {map: exp(x - m), into: e},
    {reduce: e, axis: -1, keepdims: true, into: s}, {map: e / s, into: y}"""

OF_VECTORS = {
    "map": Operation("{map: 'min(x, 100)', into: y}", lambda x: x.clamp(max=100), lambda x: cupy.minimum(x, 100)),
    "sum": Operation("{reduce: x, into: y}", torch.sum, cupy.sum),
    "argmax": Operation("{reduce: x, op: argmax, into: y}", torch.argmax, cupy.argmax),
    "scan": Operation("{scan: x, into: y}", lambda x: x.cumsum(0), cupy.cumsum),
    "select": Operation("{select: x, where: x > 127, into: y}", lambda x: x[x > 127], lambda x: x[x > 127]),
    "histogram": Operation(
        "{scatter: 1, at: i32(x), bins: 256, into: y}",
        lambda x: x.histc(256, 0, 256),
        lambda x: cupy.histogram(x, 256, (0, 256)),
    ),
    "sort": Operation("{sort: x, into: y}", lambda x: x.sort().values, cupy.sort),
    "stencil": Operation(PEAKS % ("", ""), lambda x: peaks(x, torch.roll), lambda x: peaks(x, cupy.roll)),
}
VECTORS = {
    "1,000": Data((1000,)),
    "10^6": Data((10**6,)),
    "2^26 + 13": Data((LARGE + 13,)),
    "unaligned": Data((LARGE,), offset=1),
    "u8": Data((LARGE,), torch.uint8),
    "u8, unaligned": Data((LARGE,), torch.uint8, 1),
    "i64": Data((LARGE,), torch.int64),
    "f64": Data((LARGE,), torch.float64),
}
OF_TABLES = {
    "row sums": Operation("{reduce: x, axis: 1, into: y}", lambda x: x.sum(1), lambda x: x.sum(1)),
    "column sums": Operation("{reduce: x, axis: 0, into: y}", lambda x: x.sum(0), lambda x: x.sum(0)),
    "row argmax": Operation("{reduce: x, op: argmax, axis: 1, into: y}", lambda x: x.argmax(1), lambda x: x.argmax(1)),
    "softmax": Operation(SOFTMAX, lambda x: x.softmax(-1), softmax),
    "row scans": Operation("{scan: x, into: y}", lambda x: x.cumsum(1), lambda x: x.cumsum(1)),
    "column scans": Operation("{scan: x, axis: 0, into: y}", lambda x: x.cumsum(0), lambda x: x.cumsum(0)),
    "row sorts": Operation("{sort: x, into: y}", lambda x: x.sort().values, cupy.sort),
    "times a row": Operation("{map: 'x * x[0, j]', index: [i, j], into: y}", lambda x: x * x[0], lambda x: x * x[0]),
    "transpose": Operation(
        "{map: 'x[j, i]', shape: [n1, n0], index: [i, j], into: y}", lambda x: x.T.contiguous(), lambda x: x.T.copy()
    ),
    "stencil": Operation(PEAKS % (", 0", ", 0"), lambda x: peaks(x, torch.roll), lambda x: peaks(x, cupy.roll)),
}
TABLES = {
    "333 x 3": Data((333, 3)),
    "1,001 x 999": Data((1001, 999)),
    "2^22 x 3": Data((2**22, 3)),
    "3 x 2^22": Data((3, 2**22)),
    "500,001 x 37": Data((500_001, 37)),
    "100,003 x 300": Data((100_003, 300)),
    "4,099 x 8,191": Data((4099, 8191)),
    "the same, f64": Data((4099, 8191), torch.float64),
}


def median_us(work: Callable[[], Any], wait: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 2 or (len(times) < 200 and sum(times[1:]) < 0.03):
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:])


def compare(ikra: Library, operation: Operation, x: Any, verbose: bool) -> str:
    wait, shared = cupy.cuda.runtime.deviceSynchronize, cupy.asarray(x)
    peers = median_us(lambda: operation.torch(x), wait), median_us(lambda: operation.cupy(shared), wait)
    run = Run(ikra, operation.steps, x)
    ours = median_us(run.execute, lambda: None)
    right = torch.allclose(run.result().double(), operation.torch(x.double()).flatten().double(), 1e-5, 1e-6)
    run.free()
    times = f" ({ours:.0f} / {min(peers):.0f} us)" if verbose else ""
    return f"{ours / min(peers):.2f}{times}" if right else "WRONG"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the libikra.so to measure")
    parser.add_argument("operations", nargs="*", default=[*OF_VECTORS, *OF_TABLES])
    parser.add_argument("--verbose", action="store_true", help="add the times")
    options = parser.parse_intermixed_args()
    ikra, wrong = Library(options.library.resolve()), False
    for operations, inputs in ((OF_VECTORS, VECTORS), (OF_TABLES, TABLES)):
        arrays = [data.make() for data in inputs.values()]
        rows = [
            [name, *(compare(ikra, operation, x, options.verbose) for x in arrays)]
            for name, operation in operations.items()
            if name in options.operations
        ]
        print_table(["", *inputs], rows)
        print()
        wrong |= any("WRONG" in row for row in rows)
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
