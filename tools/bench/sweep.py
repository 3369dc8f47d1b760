#!/usr/bin/env python3
"""Holds the untuned launch sizes against a full sweep, a block of 256, and the driver's suggestion."""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import Any

from common import HERE, ask, print_table, settings, spec_of

SIZES = {"2^12": 12, "2^20": 20, "full": 0}


def without_loops() -> list[str]:
    return sorted(path.stem for path in (HERE / "specs").iterdir() if "repeat:" not in path.read_text())


def sized(workload: str, log2: int) -> list[str]:
    if not log2:
        return []
    side = 1 << log2 // 2
    if workload in ("column_sum", "softmax"):
        return settings(rows=side, cols=side)
    return settings(n=side if workload == "mandelbrot" else 1 << log2)


def time_with_block(kernel: Any, block: int) -> float:
    """With the nearest block that the kernel can have, and the nearest to the untuned count of items."""
    items = kernel["untuned"]["items"]
    nearest = min(kernel["candidates"], key=lambda trial: (abs(trial["block"] - block), abs(trial["items"] - items)))
    return float(nearest["ms"])


def row_for(workload: str, label: str, kernels: list[Any]) -> list[str]:
    untuned = 1000 * sum(kernel["untuned"]["ms"] for kernel in kernels)
    best = 1000 * sum(min(trial["ms"] for trial in kernel["candidates"]) for kernel in kernels)
    fixed = 1000 * sum(time_with_block(kernel, 256) for kernel in kernels)
    driver = 1000 * sum(time_with_block(kernel, kernel["driver_block"]) for kernel in kernels)
    verdict = "yes" if untuned <= max(1.05 * best, best + 1) else "no"
    return [workload, label, *(f"{us:.1f}" for us in (untuned, best, fixed, driver)), verdict]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("workloads", nargs="*", default=without_loops())
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--save", type=Path, help="gets every measurement, as JSON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor() as pool:

        def tune(workload: str, label: str) -> Any:
            flags = sized(workload, SIZES[label])
            return ask(options.tool, "tune", spec_of(workload), *flags, IKRA_CACHE_DIR=cache, CUDA_CACHE_PATH=cache)

        list(pool.map(tune, options.workloads, repeat("2^20")))  # compiles side by side; these times are not used
        results = {
            (workload, label): tune(workload, label) for workload in options.workloads for label in options.sizes
        }
    if options.save:
        options.save.write_text(json.dumps({" ".join(key): result for key, result in results.items()}))
    header = ["Workload", "Size", "Untuned, µs", "Best", "Block of 256", "Driver's block", "Within 5% or 1 µs"]
    print_table(header, [row_for(*key, result["kernels"]) for key, result in results.items()])


if __name__ == "__main__":
    main()
